"""Demo schools.

Every one has a timetable. Lessons are the edges of a bipartite graph of teachers and groups, none
with more lessons than the week has timeslots. By de Werra's theorem such edges can be shared out
evenly among the timeslots without a clash, so it is enough to have rooms for the average.
"""

from __future__ import annotations

import math
import random
from itertools import count, islice, product

import overnight
from overnight.models.tabular.weekdays import WEEKDAYS
from overnight.models.timetable.school import Document, limits

_BELLS = (
    "08:00 08:50",
    "08:55 09:45",
    "10:05 10:55",
    "11:00 11:50",
    "13:00 13:50",
    "13:55 14:45",
    "14:50 15:40",
)
# The fewest and the most lessons a week.
_SUBJECTS = {
    "Mathematics": (4, 5),
    "English": (4, 5),
    "Science": (3, 4),
    "French": (2, 3),
    "History": (2, 2),
    "Geography": (2, 2),
    "Physical Education": (2, 2),
    "Art": (1, 2),
    "Music": (1, 1),
    "Computing": (1, 2),
}
_SURNAMES = """Okafor Lindqvist Haddad Tanaka Moreau Kowalski Singh Alvarez Byrne Nguyen Petrov
    Mensah Rossi Fischer Kaya Campbell Silva Novak Adeyemi Larsen Cohen Park Dubois Walsh"""
_INITIALS = "ABCDEFGHJKLMNPRSTVWY"
_ROOM_USE = 0.85


def generate(size: int, seed: int) -> Document:
    """A school of `size` lessons, with the wishes that a spreadsheet has by default."""
    from overnight.models.timetable.formats.spreadsheet import defaults

    school = six_rule_school(size, seed)
    # Every class starts with the first period, so each needs a room then.
    classes = len({lesson["studentGroup"] for lesson in school["lessons"]})
    rooms = _rooms(max(classes, len(school["rooms"])))
    own_rooms = {"rule": "Teacher room stability", "weight": "off"}
    return school | {"rooms": rooms, "rules": [*defaults.wishes([], set(), rooms=True), own_rooms]}


def six_rule_school(size: int, seed: int) -> Document:
    """The same lessons as the quickstarts would have them: few rooms, and no rules named."""
    if not 1 <= size <= limits.LESSONS:
        raise overnight.BadInput(f"a school's size is from 1 to {limits.LESSONS:,} lessons")
    chance = random.Random(seed)
    surnames = chance.sample(_SURNAMES.split(), len(_SURNAMES.split()))
    names = (
        f"{_INITIALS[(turn + 7 * n) % len(_INITIALS)]}. {surname}{f' {lap}' if lap > 1 else ''}"
        for lap in count(1)
        for turn, (n, surname) in product(range(len(_INITIALS)), enumerate(surnames))
    )
    # Each subject's latest teacher, and the lessons that they can still take.
    staff: dict[str, tuple[str, int]] = {}
    courses: list[tuple[str, str, str]] = []
    for number in count():
        if len(courses) >= size:
            break
        group = f"{7 + number % 5}{_letters(number // 5)}"
        for subject, weekly in _SUBJECTS.items():
            lessons = chance.randint(*weekly)
            teacher, spare = staff.get(subject, ("", 0))
            if spare < lessons:
                teacher, spare = next(names), chance.randint(14, 20)
            staff[subject] = (teacher, spare - lessons)
            courses += [(subject, teacher, group)] * lessons
    timeslots = [
        {
            "id": f"{day[:3].lower()}{period}",
            "dayOfWeek": day.upper(),
            "startTime": f"{bells[:5]}:00",
            "endTime": f"{bells[6:]}:00",
        }
        for day in WEEKDAYS[:5]
        for period, bells in enumerate(_BELLS, 1)
    ]
    return {
        "name": f"School {seed} of {size} lessons",
        "timeslots": timeslots,
        "rooms": _rooms(math.ceil(size / len(timeslots) / _ROOM_USE)),
        "lessons": [
            {
                "id": str(number),
                "subject": subject,
                "teacher": teacher,
                "studentGroup": group,
                "timeslot": None,
                "room": None,
            }
            for number, (subject, teacher, group) in enumerate(islice(courses, size), 1)
        ],
    }


def _rooms(count: int) -> list[Document]:
    return [{"id": f"r{number}", "name": f"Room {number}"} for number in range(1, count + 1)]


def _letters(number: int) -> str:
    return (_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)
