"""How many lessons move when one teacher's time is blocked in a solved school.

taskset -c 1 python -m benchmarks.timetable.replanning
"""

import argparse
import time
from collections import Counter

import overnight
from benchmarks.timetable.fet import read
from benchmarks.timetable.measure import heading, row
from overnight.models.timetable import timetable
from overnight.models.timetable.generate import six_rule_school
from tests.timetable.fet_cl import EXAMPLES
from tests.timetable.fet_files import lesson_of_a_free_teacher

TIGHT_SCHOOLS = ("Brazil.fet", "MAPSY16T1d.fet")
AFTERNOON = ["wed5", "wed6", "wed7"]


def solve(problem, seconds, **options):
    return overnight.run_inline(
        timetable, problem, time=seconds, clock=time.process_time, **options
    )


def replan(name, solved, teacher, timeslots, seconds):
    away = {"rule": "Unavailable times", "teachers": [teacher], "timeslots": timeslots}
    problem = solved | {"rules": [*solved.get("rules", []), away]}
    result = solve(problem, seconds, params={"keep": True})
    moved = sum(a != b for a, b in zip(solved["lessons"], result.solution["lessons"], strict=True))
    row(name, len(solved["lessons"]), len(timeslots), moved, "yes" if result.feasible else "no")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="of CPU time")
    seconds = parser.parse_args().seconds
    heading("School", "Lessons", "Periods blocked", "Moved", "Feasible")
    solved = solve(six_rule_school(400, 1), 1).solution
    busiest = Counter(x["teacher"] for x in solved["lessons"] if x["timeslot"] in AFTERNOON)
    replan("generated", solved, busiest.most_common(1)[0][0], AFTERNOON, seconds)
    for name in TIGHT_SCHOOLS:
        problem = read(min(EXAMPLES.rglob(name)).read_bytes())
        solved = solve(problem, 60, target="feasible").solution
        first = lesson_of_a_free_teacher(solved)
        replan(name, solved, first["teachers"][0], [first["timeslot"]], seconds)


if __name__ == "__main__":
    main()
