"""Other bells and sizes, and a slot's memory: generated schools, each through `overnight solve`.

taskset -c 1 python -m benchmarks.timetable.growth ../shared/data/timetable/gen5000.json
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.timetable.measure import heading, row
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.generate import six_rule_school
from overnight.models.timetable.solver.layout import lay_out
from overnight.models.timetable.solver.search.temperatures import Temperatures
from overnight.models.words import clock

# A period's minutes, and the pause after each but the last.
BELLS = {
    "no breaks": (45, [5] * 6),
    "pairs": (45, [0, 40, 0, 40, 0, 40]),
    "short, each leading into two": (25, [0, 0, 0, 60, 0, 0]),
}


def with_bells(problem, minutes, pauses):
    for number, slot in enumerate(problem["timeslots"]):
        period = number % (len(pauses) + 1)
        start = 8 * 60 + period * minutes + sum(pauses[:period])
        slot.update(startTime=clock(start * 60), endTime=clock((start + minutes) * 60))
    return problem


def solve(problem, seconds):
    """The score, and the most memory that any one of the command's processes held."""
    overnight = Path(sys.executable).with_name("overnight")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "school.json").write_text(json.dumps(problem))
        command = [overnight, "solve", "school.json", "--time", f"{seconds}s", "--out", "solved"]
        peak = 0
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as child:
            while child.poll() is None:
                with contextlib.suppress(psutil.NoSuchProcess):
                    family = psutil.Process(child.pid).children(recursive=True)
                    peak = max([peak, *(member.memory_info().rss for member in family)])
                time.sleep(0.1)
        return json.loads(Path(folder, "solved/school.json").read_text())["score"], peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    cases = [(path.stem, json.loads(path.read_text()), 5) for path in parser.parse_args().files]
    cases += [
        (f"1,000, {name}", with_bells(six_rule_school(1000, 1), *b), 5) for name, b in BELLS.items()
    ]
    cases += [
        (f"{n:,}", six_rule_school(n, 1), seconds) for n, seconds in ((5000, 5), (50_000, 30))
    ]
    solve(six_rule_school(1, 1), 1)  # Compiling takes more memory than a small school does.
    heading("School", "Seconds", "Score", "Upper bound", "Slot's memory")
    for name, problem, seconds in cases:
        school = read_school(problem)
        bound = -Temperatures.of(school, lay_out(school, 0)).floor
        score, peak = solve(problem, seconds)
        row(name, seconds, score, bound, f"{peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
