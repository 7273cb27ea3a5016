"""An invented secondary school of 20 classes, as the workbook that its timetabler would type.

It states what must hold, and no wishes: those are left to a spreadsheet's defaults.
"""

import io
import random
from dataclasses import dataclass

import xlsxwriter

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri")
BELLS = """08:30-09:15 09:20-10:05 10:25-11:10 11:15-12:00 12:05-12:50 13:40-14:25 14:30-15:15
    15:20-16:05""".split()  # noqa: SIM905
LOWER = {"Maths": "4 5", "English": "4 5", "Science": "2+1+1", "History": "2", "Geography": "2"}
LOWER |= {"Art": "1x2", "Music": "1 2", "Technology": "1x2", "PE": "2+1", "Computing": "1 2"}
LOWER |= {"Religion": "1", "Drama": "1"}
UPPER = {"Maths": "5", "English": "5", "Science": "2+2+1+1", "PE": "1x2", "Religion": "1 2"}
UPPER |= {"Citizenship": "1", "Computing": "1 2"}
OPTIONS = {
    "A": ("History", "Geography", "Art", "French"),
    "B": ("Geography", "Music", "Technology", "German"),
    "C": ("History", "Drama", "Business", "French"),
}
ROOMS = {"Classroom": 19, "Lab": 4, "Studio": 2, "Workshop": 2, "Gym": 2, "Computer room": 2}
NEEDS = {"Science": "Lab", "Art": "Studio", "Technology": "Workshop", "PE": "Gym"}
NEEDS |= {"Computing": "Computer room"}
PART_TIME_SHARE = 0.5


@dataclass
class Teacher:
    name: str
    days_off: list
    spare: int


def periods_in(per_week):
    count, _, length = per_week.partition("x")
    return int(count) * int(length) if length else sum(map(int, per_week.split("+")))


def courses(chance):
    """Each course's subject, groups, lessons and option block."""
    for year in range(7, 12):
        classes = [f"{year}{letter}" for letter in "ABCD"]
        for subject, choices in (LOWER if year < 10 else UPPER).items():
            per_week = chance.choice(choices.split())
            yield from ((subject, [name], per_week, "") for name in classes)
        if year < 10:
            for pair in (classes[:2], classes[2:]):
                yield from ((s, pair, "3", f"Languages {pair[0]}") for s in ("French", "German"))
        else:
            for block, subjects in OPTIONS.items():
                yield from ((subject, classes, "3", f"{year} {block}") for subject in subjects)


def sheets(seed):
    chance = random.Random(seed)
    staff, lessons = {}, []
    for subject, classes, per_week, block in sorted(courses(chance), key=lambda _: chance.random()):
        periods, team = periods_in(per_week), staff.setdefault(subject, [])
        # Part-timers take no block, and no course with more lessons than they have days.
        suits_few_days = not block and periods < 4
        free = [t for t in team if t.spare >= periods and (suits_few_days or not t.days_off)]
        if not free:
            part_time = chance.random() < PART_TIME_SHARE and suits_few_days
            days_off = chance.sample(DAYS, chance.randint(1, 2)) if part_time else []
            load = round(chance.randint(22, 26) * (1 - len(days_off) / 5))
            free = [Teacher(f"{subject} {len(team) + 1}", days_off, load)]
            team += free
        teacher = free[0]
        teacher.spare -= periods
        kind = NEEDS.get(subject, "Classroom")
        lessons.append([subject, teacher.name, "; ".join(classes), per_week, kind, block])
    rooms = [[f"{kind} {n + 1}", kind] for kind, count in ROOMS.items() for n in range(count)]
    teachers = [[t.name, "; ".join(t.days_off)] for team in staff.values() for t in team]
    return {
        "Lessons": [["Subject", "Teacher", "Group", "Per week", "Room type", "Block"], *lessons],
        "Timeslots": [["Start", "End"], *(bell.split("-") for bell in BELLS)],
        "Rooms": [["Room", "Type"], *rooms],
        "Teachers": [["Teacher", "Unavailable"], *teachers],
    }


def workbook(seed):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, rows in sheets(seed).items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return file.getvalue()
