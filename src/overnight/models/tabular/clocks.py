"""Times of day, as seconds since midnight."""

from __future__ import annotations

import datetime as dt
import re

from overnight.models.tabular.cells import Cell, Unreadable, plain, quoted

HOUR = 3600
NOON = 12 * HOUR
DAY = 24 * HOUR
# A dash of any length, or a word, between two days or two times.
RANGE = re.compile(r" ?[-\u2010-\u2015~] ?| to | until ", re.IGNORECASE)

_CLOCK = re.compile(
    r"(\d{1,2})(?:[:.,h]?([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)?)?(?:h|hrs|uhr)?(?:([ap])\.?m?\.?)?"
)


def clock(cell: Cell, latest: int = DAY) -> int:
    """From a time cell, `8:30`, `8.30`, `0830`, `8h30` or `2 pm`."""
    if isinstance(cell, dt.datetime):
        cell = cell.time()
    if isinstance(cell, dt.time):
        cell = dt.timedelta(0, cell.second, cell.microsecond, 0, cell.minute, cell.hour)
    if isinstance(cell, float) and 0 < cell < 1:
        cell = dt.timedelta(days=cell)
    if isinstance(cell, dt.timedelta) and 0 <= (seconds := round(cell.total_seconds())) <= latest:
        return seconds
    text = re.sub(r"^(12(:00)?)?noon$", "12:00", plain(cell).replace(" ", ""))
    # A spreadsheet drops the last zero of 8.30, in its cells and in the CSV that it saves.
    if match := _CLOCK.fullmatch(f"{text}0" if re.fullmatch(r"\d+[.,]\d", text) else text):
        hour, minute, second = (int(part or 0) for part in match.groups()[:3])
        if match[4] and 1 <= hour <= 12:
            hour = hour % 12 + (12 if match[4] == "p" else 0)
        seconds = hour * HOUR + minute * 60 + second
        if seconds <= latest and not (match[4] == "a" and seconds >= NOON):
            return seconds
    raise Unreadable(f"{quoted(cell)} is not a time: write it as 8:30 or 14:05")


def sure_clock(cell: Cell, latest: int = DAY) -> int | None:
    """Where a number may be a quantity: None for `8` or `8.30`, and for a time with a date."""
    if isinstance(cell, dt.date) or re.fullmatch(r"[\d., ]*", plain(cell)):
        return None
    try:
        return clock(cell, latest)
    except Unreadable:
        return None


def half(cell: Cell) -> str:
    """Whether a time says "am" or "pm"."""
    found = re.search(r"\d ?([ap])[. m]*$", plain(cell))
    return f"{found[1]}m" if found else ""
