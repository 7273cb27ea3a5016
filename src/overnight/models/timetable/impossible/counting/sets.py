"""Lessons that cannot be spread, or brought together, as a term demands."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from overnight.models.timetable.impossible.counting.choices import Choices
from overnight.models.timetable.impossible.counting.crowding import crowding, some
from overnight.models.timetable.terms import (
    Clash,
    Lessons,
    Load,
    Measure,
    Pair,
    Relation,
    Term,
    Window,
)
from overnight.models.words import counted, listed

_Argument = Callable[[Choices, Sequence[int], int], Iterator[str]]


def contradictory_sets(choices: Choices) -> Iterator[str]:
    for argument, lessons, limit in _arguments(choices):
        if lessons and all(choices.starts[lesson] for lesson in lessons):
            yield from islice(argument(choices, lessons, limit), 1)


def _arguments(choices: Choices) -> Iterator[tuple[_Argument, Lessons, int]]:
    school = choices.school
    by_relation = {
        (Relation.MIN_APART, school.day_numbers): _days_between,
        (Relation.SAME, school.day_numbers): _same_day,
        (Relation.SAME, school.slot_numbers): _same_start,
    }
    for pair in choices.hard(Pair):
        if pair.second is None and (argument := by_relation.get((pair.relation, pair.scale))):
            yield argument, pair.first, pair.limit
    for load in choices.hard(Load):
        if choices.is_daily(load.frame):
            yield _lessons_per_day, load.lessons, load.frame[0].most
    for window in choices.hard(Window):
        counts_days = window.measure is Measure.ANY and not window.unless_empty
        if counts_days and not _is_personal(window) and choices.is_overall(window.frame):
            yield _days_taught, window.lessons, window.frame[0].least
    yield from ((_apart, x.lessons, 0) for x in choices.hard(Clash) if not _is_personal(x))


def _is_personal(term: Term) -> bool:
    """People have arguments of their own."""
    return bool(term.who.teachers or term.who.groups)


def _days_between(choices: Choices, lessons: Sequence[int], limit: int) -> Iterator[str]:
    taken: list[int] = []
    for day in (days := choices.days_of(lessons)):
        if not taken or day - taken[-1] >= limit:
            taken.append(day)
    if limit and len(lessons) > len(taken):
        apart = "on different days" if limit == 1 else f"{limit} days apart"
        yield f"{_course(choices, lessons)} that must be {apart}, but {_only(choices, days)}"


def _lessons_per_day(choices: Choices, lessons: Sequence[int], limit: int) -> Iterator[str]:
    if len(lessons) > limit * len(days := choices.days_of(lessons)):
        yield f"{_course(choices, lessons)}, at most {limit} a day, but {_only(choices, days)}"


def _days_taught(choices: Choices, lessons: Sequence[int], limit: int) -> Iterator[str]:
    if limit > len(lessons):
        yield f"{_course(choices, lessons)}, but must be taught on {limit} days"
    if limit > len(days := choices.days_of(lessons)):
        yield f"{_course(choices, lessons)} to spread over {limit} days, but {_only(choices, days)}"


def _apart(choices: Choices, lessons: Sequence[int], limit: int) -> Iterator[str]:
    for reason in crowding(choices, lessons):
        yield f"{some(choices.school, lessons)} must not overlap: that is {reason}"


def _same_start(choices: Choices, lessons: Sequence[int], limit: int) -> Iterator[str]:
    school, common = choices.school, -1
    found = [school.lessons[lesson] for lesson in lessons]
    teachers = Counter(
        school.teachers[teacher]
        for lesson in found
        for teacher in lesson.teachers
        if choices.never_overlap(school.teacher_lessons[teacher])
    )
    parts = Counter(part for lesson in found for part in lesson.parts)
    most = max(parts.values(), default=0)
    busiest = school.made_groups.named(
        part
        for part, count in parts.items()
        if count == most > 1 and choices.never_overlap(school.part_lessons[part])
    )
    for name, count in (*teachers.most_common(1), *((name, most) for name in busiest)):
        if count > 1:
            yield f"{some(school, lessons)} must start together, but {name} has {count} of them"
    for lesson in lessons:
        common &= choices.starts[lesson]
    if not common:
        yield f"{some(school, lessons)} must start together, but no time suits them all"


def _same_day(choices: Choices, lessons: Sequence[int], limit: int) -> Iterator[str]:
    if not any(all(day & choices.starts[lesson] for lesson in lessons) for day in choices.days):
        yield f"{some(choices.school, lessons)} must share a day, but no day suits them all"


def _course(choices: Choices, lessons: Sequence[int]) -> str:
    one = len(set(map(choices.school.describe, lessons))) == 1
    have = "has" if one else "have"
    return f"{some(choices.school, lessons)} {have} {counted(len(lessons), 'lesson')}"


def _only(choices: Choices, days: list[int]) -> str:
    names = listed((choices.school.days[day] for day in days), most=7)
    return f"only {counted(len(days), 'available day')} ({names})"
