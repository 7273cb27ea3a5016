"""Real schools, beside `fet-cl`, with each side judging the other's timetable.

taskset -c 1 python -m benchmarks.timetable.fet ../shared/data/timetable/fet-schools.tsv
"""

import argparse
from pathlib import Path
from statistics import geometric_mean

import overnight
from benchmarks.timetable.measure import heading, measure, row
from overnight.models.timetable.formats.fet.reader import read_fet
from overnight.models.timetable.formats.fet.writer import write_fet
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.scoring import score
from tests.timetable.fet_cl import EXAMPLES, run_fet

# The kernel counts CPU time in ticks of 10 ms. Half a tick is the least that FET is charged.
LEAST_SECONDS = 0.005


def listed_files(table):
    names = dict.fromkeys(line.split("\t")[0] for line in table.read_text().splitlines()[1:])
    return [path for name in names for path in sorted(EXAMPLES.glob(f"FET-?-official/{name}"))]


def read(data):
    return read_fet(overnight.Source("school.fet", data))


def compare(path, seconds):
    """Our time and soft score, FET's, and whether either side rejected the other's timetable."""
    problem = read(path.read_bytes())
    school = read_school(problem)
    ours, theirs = measure(problem, seconds), run_fet(path.read_bytes(), seconds)
    our_time = our_soft = fet_time = fet_soft = None
    disputed = False
    if ours.score.feasible:
        our_time, our_soft = ours.reached(0), ours.score.soft
        disputed = not run_fet(write_fet(school, ours.solution).encode(), seconds).locked
    if theirs.locked:
        # Solving its own locked file takes FET all that is not search: reading, set-up, writing.
        overhead = run_fet(theirs.locked, seconds).cpu_seconds
        fet_time = max(theirs.cpu_seconds - overhead, LEAST_SECONDS)
        rescored = score(school, read_school(read(theirs.locked)).given)
        fet_soft, disputed = rescored.soft, disputed or not rescored.feasible
    return our_time, our_soft, fet_time, fet_soft, disputed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a header, then an example file's name a line")
    parser.add_argument("--seconds", type=float, default=20)
    arguments = parser.parse_args()
    heading("File", "Overnight, s", "Soft", "FET, s", "Soft", "Disputed")
    results = []
    for path in listed_files(arguments.table):
        results.append(found := compare(path, arguments.seconds))
        cells = ("-" if x is None else round(x, 3) for x in found[:4])
        row(path.stem, *cells, "yes" if found[4] else "no")
    both = [found for found in results if found[0] and found[2]]
    heading(f"Of {len(results)} files", "Overnight", "FET")
    row("Solved", *(sum(found[side] is not None for found in results) for side in (0, 2)))
    for title, files in ((f"the {len(both)} that both solve", both), ("all", results)):
        means = (geometric_mean(f[side] or arguments.seconds for f in files) for side in (0, 2))
        row(f"Geometric mean of seconds, on {title}", *(f"{mean:.3f}" for mean in means))
    row("Better soft score", sum(f[1] > f[3] for f in both), sum(f[1] < f[3] for f in both))
    print(f"\nTimetables that the other side rejected: {sum(found[4] for found in results)}")


if __name__ == "__main__":
    main()
