"""Clock times and day names for formats whose periods are only numbered or named."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from itertools import pairwise
from typing import Any

from overnight.models.tabular.clocks import DAY, HOUR
from overnight.models.tabular.weekdays import WEEKDAYS
from overnight.models.timetable.formats.twelve_hour import Typed, on_the_clock
from overnight.models.words import clock

_TIME = re.compile(r"(\d{1,2})\s*[:.hH]\s*([0-5]\d)")
_LAST_MINUTE = DAY - 60


def placeholder_week(
    days: Sequence[str], periods: Sequence[str], breaks: Container[tuple[int, int]] = ()
) -> dict[str, Any]:
    """A document's `days` and `timeslots`. A timeslot's id is its day and period, as in "0.3"."""
    unnamed = WEEKDAYS if len(days) <= len(WEEKDAYS) else [f"Day {n + 1}" for n in range(len(days))]
    names = [name or unnamed[number] for number, name in enumerate(days)]
    bells = _bells_in(periods) or _even_bells(len(periods))
    timeslots = [
        {
            "id": f"{day}.{period}",
            "dayOfWeek": name,
            "startTime": clock(start),
            "endTime": clock(end),
            "breakAfter": (day, period + 1) in breaks,
            **({"periodNumber": period + 1} if (day, period - 1) in breaks else {}),
            **({"name": periods[period]} if periods[period] else {}),
        }
        for day, name in enumerate(names)
        for period, (start, end) in enumerate(bells)
        if (day, period) not in breaks
    ]
    is_cut_short = all((day, len(periods) - 1) in breaks for day in range(len(days)))
    length = {"periodsPerDay": len(periods)} if is_cut_short else {}
    return {"days": names, **length, "timeslots": timeslots}


def _bells_in(periods: Sequence[str]) -> list[tuple[int, int]] | None:
    """The times in names such as "8:00" or "08.00-08.45", if they make a day."""
    found = [[int(h) * HOUR + int(m) * 60 for h, m in _TIME.findall(name)] for name in periods]
    if not all(found):
        return None
    typed = [Typed(times[0], times[1] if times[1:] else times[0] + HOUR) for times in found]
    found = [
        [*hours][: len(times)] for hours, times in zip(on_the_clock(typed), found, strict=True)
    ]
    starts = [times[0] for times in found]
    usual = min((later - start for start, later in pairwise(starts)), default=HOUR)
    ends = [min([*times[1:], later[0]]) for times, later in pairwise(found)]
    ends.append(found[-1][1] if found[-1][1:] else starts[-1] + usual)
    bells = list(zip(starts, ends, strict=True))
    return bells if all(start < end <= _LAST_MINUTE for start, end in bells) else None


def _even_bells(count: int) -> list[tuple[int, int]]:
    length = min(HOUR, 15 * HOUR // count // 300 * 300)
    return [(8 * HOUR + n * length, 8 * HOUR + (n + 1) * length) for n in range(count)]
