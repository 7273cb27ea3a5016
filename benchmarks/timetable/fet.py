"""Real schools, beside `fet-cl`, with each side judging the other's timetable.

python -m benchmarks.timetable.fet ../shared/data/timetable/fet-schools-more.tsv

Both sides get the same CPU time, and stop at their first timetable.
"""

import argparse
import json
import re
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import overnight
from benchmarks.timetable.measure import heading, measure, row
from overnight.models.timetable.formats.fet.reader import read_fet
from overnight.models.timetable.formats.fet.writer import write_fet
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.scoring import score
from tests.timetable.fet_cl import EXAMPLES, run_fet

# Linux counts a child's CPU time in ticks of 10 ms. Half a tick is the least that is charged.
LEAST_SECONDS = 0.005
ANY_TIMETABLE = f"0hard/{-(10**12)}soft"


class Result(NamedTuple):
    # None if it found no timetable.
    seconds: float | None = None
    # The seconds that it takes on its own timetable, locked, which leaves nothing to search.
    overhead: float = 0.0
    rejected: bool = False
    refused: bool = False
    # Whether the other side was shown the timetable at the end of the time, not the first.
    improved: bool = False

    @property
    def search(self):
        return max(self.seconds - self.overhead, LEAST_SECONDS)


def read(data):
    return read_fet(overnight.Source("school.fet", data))


def ours(data, seconds):
    try:
        problem = read(data)
    except overnight.OvernightError:
        return Result(refused=True)
    found = measure(problem, seconds, target=ANY_TIMETABLE)
    if not found.score.feasible:
        return Result()
    school = read_school(problem)
    locked = write_fet(school, found.solution).encode()
    overhead = measure(read(locked), seconds, target=ANY_TIMETABLE).reached(0)
    if run_fet(locked, seconds / 4).locked:
        return Result(found.reached(0), overhead)
    # FET all but insists on a wish of 99%, which a first timetable does not yet try to meet.
    improved = write_fet(school, measure(problem, seconds).solution).encode()
    return Result(found.reached(0), overhead, not run_fet(improved, seconds).locked, improved=True)


def theirs(data, seconds):
    found = run_fet(data, seconds)
    if not found.locked:
        return Result()
    overhead = run_fet(found.locked, seconds).cpu_seconds
    try:
        school, given = read_school(read(data)), read_school(read(found.locked)).given
    except overnight.OvernightError:
        return Result(found.cpu_seconds, overhead)
    return Result(found.cpu_seconds, overhead, not score(school, given).feasible)


def result_of(side, path, seconds, folder):
    if folder is None:
        return side(path.read_bytes(), seconds)
    saved = folder / f"{side.__name__}-{seconds:g}" / path.relative_to(EXAMPLES)
    if not saved.exists():
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_text(json.dumps(side(path.read_bytes(), seconds)))
    return Result(*json.loads(saved.read_text()))


def listed_files(table):
    """A name is a path under the examples, or under their official mode."""
    names = dict.fromkeys(line.split("\t")[0] for line in table.read_text().splitlines()[1:])
    patterns = (name if name.startswith("FET-") else f"FET-?-official/{name}" for name in names)
    return [path for pattern in patterns for path in sorted(EXAMPLES.glob(pattern))]


def mode_of(path):
    return re.sub(r"FET-\d-", "", path.relative_to(EXAMPLES).parts[0])


def summarize(results):
    heading("Mode", "Files", "Overnight solves", "FET solves")
    for mode in [*sorted(set(map(mode_of, results))), "all"]:
        pairs = [pair for path, pair in results.items() if mode in (mode_of(path), "all")]
        row(mode, len(pairs), *(sum(bool(pair[side].seconds) for pair in pairs) for side in (0, 1)))
    both = [(a, b) for a, b in results.values() if a.seconds and b.seconds]
    searched = [(a, b) for a, b in both if b.search >= 0.1]
    heading("Geometric mean of seconds", "Files", "Overnight", "FET", "Ratio")
    for title, times in (
        ("Search alone", [(a.search, b.search) for a, b in both]),
        ("Overnight's set-up too", [(a.seconds, b.search) for a, b in both]),
        ("The same, where FET searches for 0.1 s", [(a.seconds, b.search) for a, b in searched]),
    ):
        if times:
            a, b = map(geometric_mean, zip(*times, strict=True))
            row(title, len(times), f"{a:.3f}", f"{b:.3f}", f"{b / a:.1f}")
    rejected = [sum(pair[side].rejected for pair in results.values()) for side in (0, 1)]
    print("\nRejected by the other side: {} of Overnight's, and {} of FET's".format(*rejected))
    print("Shown to FET only once improved:", sum(a.improved for a, _ in results.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a header, then an example file's name a line")
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--save", type=Path, help="keep results here, and go on from those it has")
    arguments = parser.parse_args()
    heading("File", "Overnight, s", "FET, s", "Disputed")
    results = {}
    for path in listed_files(arguments.table):
        pair = [result_of(side, path, arguments.seconds, arguments.save) for side in (ours, theirs)]
        cells = (f"{x.seconds:.3f}" if x.seconds else "refused" if x.refused else "-" for x in pair)
        row(path.stem, *cells, "yes" if any(x.rejected for x in pair) else "no")
        results[path] = pair
    summarize(results)


if __name__ == "__main__":
    main()
