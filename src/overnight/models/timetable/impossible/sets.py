"""Lessons that cannot be spread, or brought together, as a rule demands."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from overnight.models.timetable.impossible.choices import Choices
from overnight.models.timetable.impossible.crowding import crowding, some
from overnight.models.timetable.words import counted, listed


def contradictory_sets(choices: Choices) -> Iterator[str]:
    for rule in choices.hard:
        if argument := _ARGUMENTS.get(rule.kind):
            for lessons in rule.lesson_sets:
                if all(choices.starts[lesson] for lesson in lessons):
                    yield from islice(argument(choices, lessons, rule.limit), 1)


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
    teachers = Counter(school.teachers[t] for lesson in found for t in lesson.teachers)
    parts = Counter(part for lesson in found for part in lesson.parts)
    most = max(parts.values(), default=0)
    busiest = school.made_groups.named(part for part, count in parts.items() if count == most)
    for conflict, counts in (
        ("Teacher conflict", teachers),
        ("Student group conflict", Counter(dict.fromkeys(busiest, most))),
    ):
        for name, count in counts.most_common(1):
            if count > 1 and conflict in choices.in_force:
                yield f"{some(school, lessons)} must start together, but {name} has {count} of them"
    for lesson in lessons:
        common &= choices.starts[lesson]
    if not common:
        yield f"{some(school, lessons)} must start together, but no time suits them all"


def _same_day(choices: Choices, lessons: Sequence[int], limit: int) -> Iterator[str]:
    if not any(all(day & choices.starts[lesson] for lesson in lessons) for day in choices.days):
        yield f"{some(choices.school, lessons)} must share a day, but no day suits them all"


_ARGUMENTS = {
    "Min days between": _days_between,
    "Max lessons per day": _lessons_per_day,
    "Min days taught": _days_taught,
    "Not overlapping": _apart,
    "Same start": _same_start,
    "Same day": _same_day,
}


def _course(choices: Choices, lessons: Sequence[int]) -> str:
    one = len(set(map(choices.school.describe, lessons))) == 1
    have = "has" if one else "have"
    return f"{some(choices.school, lessons)} {have} {counted(len(lessons), 'lesson')}"


def _only(choices: Choices, days: list[int]) -> str:
    names = listed((choices.school.days[day] for day in days), most=7)
    return f"only {counted(len(days), 'available day')} ({names})"
