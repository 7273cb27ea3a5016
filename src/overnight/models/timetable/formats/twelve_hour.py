"""Bell times typed on a twelve-hour clock, where 1:00 is in the afternoon."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from overnight.models.tabular.cells import clock_text
from overnight.models.tabular.clocks import DAY, HOUR, NOON

# Without "am", a period that starts in these hours is in the afternoon.
SMALL_HOURS = range(HOUR, 6 * HOUR)


class Typed(NamedTuple):
    """A period's times as they were written, in seconds since midnight."""

    start: int
    end: int
    # "am" or "pm", if the start came with one.
    half: str = ""


def on_the_clock(day: Sequence[Typed]) -> list[tuple[int, int]]:
    """The true start and end of each of a day's periods, which come in the order typed."""
    found: list[tuple[int, int]] = []
    early, after_noon = _early_periods(day), False
    for number, (start, end, half) in enumerate(day):
        last_start, last_end = found[-1] if found else (DAY, DAY)
        continues_early = last_start < start in SMALL_HOURS
        continues_evening = after_noon and last_start < start + NOON <= last_end + HOUR // 2
        ends_after_noon = start + NOON < end < start + NOON + 4 * HOUR
        after_noon = half == "pm"
        certain = half or number < early or continues_early or start >= NOON
        if not certain and (start in SMALL_HOURS or continues_evening or ends_after_noon):
            start, after_noon = start + NOON, True
        if 0 < end <= start < end + NOON < min(DAY, max(start + 6 * HOUR, 18 * HOUR)):
            end += NOON
        found.append((start, end or DAY))
    return found


def unmistakable(seconds: int) -> str:
    """A time that the twelve-hour reading leaves as it is."""
    return clock_text(seconds) + " am" * (seconds in SMALL_HOURS)


def in_order(periods: Iterable[Typed]) -> list[Typed]:
    """The order in which a bell schedule would list them."""
    ordered = sorted(periods)
    if _early_periods(ordered):
        return ordered
    if any(9 * HOUR <= period.start < NOON for period in ordered):
        return sorted(ordered, key=lambda period: period.start in SMALL_HOURS)
    return sorted(ordered, key=lambda period: period.start % NOON)


def _early_periods(day: Sequence[Typed]) -> int:
    """A day that runs from 5:30 to 11:00 with no long pause does begin in the small hours."""
    for number, (earlier, later) in enumerate(pairwise(day), 1):
        if not earlier.start < later.start <= earlier.end + HOUR:
            break
        if later.start >= 11 * HOUR:
            return number if day[0].start in SMALL_HOURS else 0
    return 0
