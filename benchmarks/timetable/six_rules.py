"""The six rules, beside Timefold on the JVM, in its default and an annealing configuration.

taskset -c 1 python -m benchmarks.timetable.six_rules ../shared/data/timetable/*.json
"""

import argparse
import json
from pathlib import Path

from benchmarks.timetable.measure import heading, measure, row
from benchmarks.timetable.timefold import run_timefold
from overnight.models.timetable.formats.json import read_school

CONFIGURATIONS = ("default", "annealing")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--peer-seconds", type=int, default=30)
    arguments = parser.parse_args()
    scores = ("Overnight", "Timefold, default", "Timefold, annealing")
    speeds = ("Moves per CPU second", "Timefold's faster", "Ratio", "Not turned down early")
    heading("File", *scores, "Timefold's best reached in", *speeds)
    for path in arguments.files:
        problem = json.loads(path.read_text())
        ours = measure(problem, arguments.seconds)
        school = read_school(problem)
        peers = [run_timefold(school, name, arguments.peer_seconds) for name in CONFIGURATIONS]
        best = max((-peer.score.unset, peer.score.hard, peer.score.soft) for peer in peers)
        # Any whole timetable beats one with lessons unplaced.
        reached = ours.reached(0) if best[0] else ours.reached(*best[1:])
        searching = peers
        if best[0]:
            # It never got past construction, so its search is timed from our timetable.
            start = read_school(ours.solution).given
            searching = [
                run_timefold(school, name, arguments.peer_seconds, start) for name in CONFIGURATIONS
            ]
        fastest = max(peer.moves_per_second for peer in searching)
        row(
            path.stem,
            ours.score,
            *(peer.score for peer in peers),
            "never" if reached is None else f"{reached:.2f} s",
            f"{ours.moves_per_second:,.0f}",
            f"{fastest:,.0f}",
            f"{ours.moves_per_second / fastest:.0f}",
            f"{ours.full_share:.0%}",
        )


if __name__ == "__main__":
    main()
