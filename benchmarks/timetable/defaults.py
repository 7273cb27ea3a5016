"""The week that a spreadsheet's defaults give a secondary school, counted from the rows written.

python -m benchmarks.timetable.defaults
"""

import argparse
import csv
import io
import re
import time
from collections import Counter, defaultdict

import overnight
from benchmarks.timetable.measure import heading, row
from benchmarks.timetable.secondary_school import BELLS, DAYS, NEEDS, sheets, workbook
from overnight.models.timetable import timetable
from overnight.models.timetable.formats import registry
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.solver.search.warm_up import warm_up

MIDDAY = {3, 4, 5}


def count(text, days_off):
    """From the CSV of a timetable, with none of the model's code. A lunch period is a gap too."""
    starts = [bell[:5] for bell in BELLS]
    classes, teachers = (defaultdict(lambda: {day: set() for day in DAYS}) for _ in range(2))
    subjects, uses, faults = Counter(), defaultdict(set), 0
    for number, line in enumerate(csv.DictReader(io.StringIO(text.lstrip("\ufeff")))):
        day, first = line["Day"][:3], starts.index(line["Start"])
        periods = range(first, first + int(line["Length"]))
        names = set(re.findall(r"(?:^|; )(\d+[A-D])\b", line["Group"]))
        teachers[line["Teacher"]][day].update(periods)
        for name in names:
            classes[name][day].update(periods)
        subjects[line["Group"], line["Subject"], line["Teacher"], day] += 1
        for period in periods:
            uses["teacher", line["Teacher"], day, period].add(number)
            uses["room", line["Room"], day, period].add(number)
            for name in names:
                uses["class", name, day, period].add(line["Block"] or number)
        faults += day in days_off[line["Teacher"]]
        faults += not line["Room"].startswith(NEEDS.get(line["Subject"], "Classroom"))

    def gaps(people):
        days = [busy for week in people.values() for busy in week.values() if busy]
        return sum(max(busy) - min(busy) + 1 - len(busy) for busy in days), len(days)

    lengths = [[len(busy) for busy in week.values()] for week in classes.values()]
    teacher_gaps, days_taught = gaps(teachers)
    return (
        faults + sum(len(found) - 1 for found in uses.values()),
        gaps(classes)[0],
        max(max(week) - min(week) for week in lengths),
        f"{teacher_gaps / days_taught:.2f}",
        sum(busy >= MIDDAY for week in teachers.values() for busy in week.values()),
        sum(n - 1 for n in subjects.values()),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(1, 7))
    arguments = parser.parse_args()
    warm_up()
    heading(
        *("Seed", "Lessons", "Teachers (part-time)", "Score", "Clashes"),
        "Classes' gaps",
        *("Most that a class's days differ", "Teachers' gaps a day taught"),
        *("Teachers' days with no free midday period", "Subjects twice in a day", "CPU seconds"),
    )
    for seed in arguments.seeds:
        problem = registry.READERS["xlsx"](overnight.Source("school.xlsx", workbook(seed)))
        began = time.process_time()
        result = overnight.run_inline(timetable, problem, time=arguments.seconds)
        used = time.process_time() - began
        text = registry.WRITERS["csv"](read_school(problem), result.solution)
        staff = sheets(seed)["Teachers"][1:]
        people = f"{len(staff)} ({sum(bool(days_off) for _, days_off in staff)})"
        row(
            seed,
            len(problem["lessons"]),
            people,
            result.score,
            *count(text, dict(staff)),
            f"{used:.1f}",
        )


if __name__ == "__main__":
    main()
