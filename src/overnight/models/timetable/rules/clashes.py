"""Two lessons at once. The kernel's side is `kernel/clashes.py`."""

from collections.abc import Iterable, Iterator
from math import comb

from overnight.models.timetable.rules.kind import Case, Week, kind
from overnight.models.timetable.school import SchoolRule
from overnight.models.timetable.words import listed


@kind("Room conflict", "school")
def room_conflict(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each pair of lessons in one room and period."""
    for room, lessons in week.by_room(week.rooms).items():
        for slot, found in _crowded(week, lessons):
            text = _at_once(week, f"{week.school.rooms[room].name} holds", slot, found)
            yield Case(comb(len(found), 2), text, found, rooms=[room])


@kind("Teacher conflict", "school")
def teacher_conflict(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each pair of one teacher's lessons in one period."""
    for teacher, lessons in enumerate(week.school.teacher_lessons):
        for slot, found in _crowded(week, lessons):
            text = _at_once(week, f"{week.school.teachers[teacher]} teaches", slot, found)
            yield Case(comb(len(found), 2), text, found, teachers=[teacher])


@kind("Student group conflict", "school")
def group_conflict(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each pair of one group's lessons in one period, for each subgroup that attends both."""
    sufferers: dict[tuple[int, tuple[int, ...]], list[int]] = {}
    for part, lessons in enumerate(week.school.part_lessons):
        for slot, found in _crowded(week, lessons):
            sufferers.setdefault((slot, found), []).append(part)
    for (slot, found), parts in sufferers.items():
        names = week.school.made_groups.named(parts)
        text = _at_once(
            week, f"{listed(names)} {'has' if len(names) == 1 else 'have'}", slot, found
        )
        yield Case(comb(len(found), 2) * len(parts), text, found, groups=parts)


@kind("Not overlapping", "sets")
def not_overlapping(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each pair of the lessons in one period."""
    for lessons in rule.lesson_sets:
        for slot, found in _crowded(week, lessons):
            text = f"{week.name_all(found)} overlap on {week.school.when(slot)}"
            yield Case(comb(len(found), 2), text, found)


def _crowded(week: Week, lessons: Iterable[int]) -> list[tuple[int, tuple[int, ...]]]:
    return [(slot, tuple(found)) for slot, found in week.by_slot(lessons).items() if len(found) > 1]


def _at_once(week: Week, who_has: str, slot: int, lessons: tuple[int, ...]) -> str:
    when = week.school.when(slot)
    return f"{who_has} {len(lessons)} lessons at once on {when}: {week.name_all(lessons)}"
