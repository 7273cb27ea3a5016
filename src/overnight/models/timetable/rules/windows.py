"""Bounds on the busy periods in parts of the cycle, for both the scorer and the kernel."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from overnight.models.timetable.school import School, SchoolRule

_MIDDAY = 12 * 3600 + 30 * 60
_MIDDAY_PERIODS = 3
# A shorter day needs no free period, nor does one that lies all on one side of midday.
_LONG_DAY = 6


class Window(NamedTuple):
    """Some timeslots of one day, or some whole days, and how many of them should be busy."""

    name: str
    slots: Sequence[int]
    least: int
    most: int


def even_days(school: School, lessons: Sequence[int], closed: frozenset[int]) -> Iterator[Window]:
    """Equal shares, rounded down and up. A day too short for its share is full."""
    if not (lengths := [school.lessons[lesson].periods for lesson in lessons]):
        return
    step = math.gcd(*lengths)
    room = [len(set(slots) - closed) // step * step for slots in school.day_slots]
    level = 0
    while level < max(room) and sum(min(level + step, r) for r in room) <= sum(lengths):
        level += step
    exact = sum(min(level, r) for r in room) == sum(lengths)
    most = max(level if exact else level + step, *lengths)
    # A lesson longer than a share leaves other days with less than theirs.
    least = level if max(lengths) <= level + step * (not exact) else 0
    for name, slots, periods in zip(school.days, school.day_slots, room, strict=True):
        if slots:
            yield Window(name, slots, min(least, periods), most)


def even_weeks(school: School, lessons: Sequence[int]) -> Iterator[Window]:
    """The shares that come of dealing the lessons out, longest first, to the lightest week."""
    weeks = {
        name: slots
        for name, days in school.weeks.items()
        if (slots := [slot for day in days for slot in school.day_slots[day]])
    }
    if len(weeks) > 1:
        shares = [0] * len(weeks)
        for length in sorted((school.lessons[lesson].periods for lesson in lessons), reverse=True):
            shares[shares.index(min(shares))] += length
        yield from (Window(name, slots, min(shares), max(shares)) for name, slots in weeks.items())


def free_periods(school: School, rule: SchoolRule) -> Iterator[Window]:
    for name, today in zip(school.days, school.day_slots, strict=True):
        if slots := [slot for slot in today if slot in rule.timeslots]:
            yield Window(name, slots, 0, max(0, len(slots) - rule.limit))


def midday(school: School) -> frozenset[int]:
    """The three periods nearest to 12:30, on each long day that runs across it."""

    def distance(slot: int) -> int:
        return abs(school.timeslots[slot].start + school.timeslots[slot].end - 2 * _MIDDAY)

    return frozenset(
        slot
        for today in school.day_slots
        if len(today) >= _LONG_DAY
        and school.timeslots[today[0]].end < _MIDDAY < school.timeslots[today[-1]].start
        for slot in sorted(today, key=distance)[:_MIDDAY_PERIODS]
    )


def excess(window: Window, busy: int) -> int:
    return max(0, busy - window.most, window.least - busy)


def share(window: Window) -> str:
    return f"{window.least} to {window.most}" if window.least < window.most else f"{window.most}"
