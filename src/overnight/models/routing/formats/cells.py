"""Amounts, angles, windows and durations as people type them. Times are in minutes."""

from __future__ import annotations

import re

from overnight.models.routing.problem import MAX_NUMBER, read_clock
from overnight.models.tabular.cells import Cell, Unreadable, plain, quoted, tidy
from overnight.models.tabular.clocks import RANGE, half
from overnight.models.tabular.numbers import number

_ANGLE = re.compile(
    r"([nsew]?) ?([-+]?[\d.,]+(?:e[-+]?\d+)?) ?"
    r"(?:[°o] ?(?:([\d.,]+) ?['\u2019\u2032] ?(?:([\d.,]+) ?(?:[\"\u201d]|['\u2032]{2}))?)?)? ?"
    r"([nsew]?)"
)
_DURATION = re.compile(r"([\d.,]+) ?([a-z]*)\.?")
_MINUTES_IN = {"": 1.0} | {
    unit: minutes
    for units, minutes in (
        ("m min mins minute minutes", 1.0),
        ("h hr hrs hour hours", 60.0),
        ("s sec secs second seconds", 1 / 60),
    )
    for unit in units.split()
}


def read_amount(cell: Cell, mark: str, least: int = 0) -> float:
    if not least <= (found := number(cell, mark)) <= MAX_NUMBER:
        raise Unreadable(f"{tidy(cell):.40} is not between {least:,} and {MAX_NUMBER:,}")
    return found


def read_angle(cell: Cell, what: str) -> float:
    """`-4.89`, `4,89 W` or `4°53'24"W`."""
    limit, hemispheres = (90, "ns") if what == "latitude" else (180, "ew")
    match = _ANGLE.fullmatch(plain(cell))
    if not match or match[1] + match[5] not in ("", *hemispheres):
        raise Unreadable(f"{quoted(cell)} is not a {what}: write degrees, such as 52.3702")
    parts = (number((match[n] or "0").replace(",", "."), ".") for n in (2, 3, 4))
    angle = sum(abs(part) / 60**power for power, part in enumerate(parts))
    if angle > limit:
        raise Unreadable(f"{tidy(cell):.40} is not a {what}, which is between -{limit} and {limit}")
    return -angle if match[2].startswith("-") or match[1] + match[5] == hemispheres[1] else angle


def read_position(cell: Cell) -> tuple[float, float]:
    """A latitude and a longitude in one cell, as a map gives them to copy."""
    for between in (";", ", ", ",", " "):
        if len(parts := tidy(cell).strip("()").split(between)) == 2:
            return read_angle(parts[0], "latitude"), read_angle(parts[1], "longitude")
    raise Unreadable(f"{quoted(cell)} is not a latitude and a longitude, such as 52.3702, 4.8952")


def read_time(cell: Cell, mark: str, unit: str, *, clock: bool) -> float:
    """With `clock`, a time of day. Otherwise a number in the file's own unit."""
    if (minutes := read_clock(cell)) is not None:
        return minutes
    if not clock or (unit and unit in _MINUTES_IN):
        return _in_minutes(read_amount(cell, mark), unit)
    if re.fullmatch("[1-5]", text := plain(cell)):
        raise Unreadable(f"'{text}' may be night or day: write 0{text}:00 or {int(text) + 12}:00")
    if re.fullmatch(r"[01]?\d|2[0-4]", text):
        return int(text) * 60
    advice = "write it as 08:30 or 2:15 pm, with no date"
    raise Unreadable(f"{quoted(cell)} is not a time of day: {advice}")


def split_window(cell: Cell) -> tuple[str, str]:
    """`08:00-12:00` as its two ends. Either may be empty: `before 10:00`, `after 2 pm`."""
    one_end = re.fullmatch(r"(?:(before|by|until)|after|from) (.+)", text := plain(cell))
    if one_end and not RANGE.search(one_end[2]):
        return ("", one_end[2]) if one_end[1] else (one_end[2], "")
    if len(ends := RANGE.split(text.removeprefix("from "))) != 2:
        raise Unreadable(f"{quoted(cell)} is not one window: write it as 08:00-12:00")
    opens, closes = ends
    if half(closes) == "pm" and not half(opens):
        # In "2-4 pm" both are afternoon; in "9-5 pm" only the end is.
        afternoon, end = read_clock(f"{opens} pm"), read_clock(closes)
        if afternoon is not None and end is not None and afternoon <= end:
            opens = f"{opens} pm"
    return opens, closes


def is_small_hour(cell: Cell) -> bool:
    """Whether it is 1:00 to 5:59, as a twelve-hour clock shows the afternoon too."""
    typed = plain(cell) if isinstance(cell, str) else plain(cell).removeprefix("0")
    return bool(re.fullmatch(r"[1-5]:[0-5]\d(:[0-5]\d)?", typed))


def shows_24_hours(opens: Cell, closes: Cell) -> bool:
    """Whether a window could not be on a twelve-hour clock: `14:00`, `05:30` or `5:30-11:00`."""
    if is_small_hour(opens) and 9 * 60 <= (read_clock(closes) or 0) < 13 * 60:
        return True
    ends = (plain(end) for end in (opens, closes) if not is_small_hour(end))
    return any(re.match(r"(0[0-5]|1[3-9]|[2-4]\d)[:h]", text) for text in ends)


def read_duration(cell: Cell, mark: str, unit: str) -> float:
    """`10`, `10 min` or `0:10`."""
    text = plain(cell)
    if re.search(r"\d[:h]\d", text) and (minutes := read_clock(cell)) is not None:
        is_short = isinstance(cell, str) and text.count(":") == 1
        if minutes >= 5 * 60 and text.count(":") == 1 and not (is_short and unit == "mm:ss"):
            raise Unreadable(f"'{text}' could be hours or minutes: write the minutes as a number")
        return minutes / 60 if is_short and unit == "mm:ss" else minutes
    if isinstance(cell, str) and (match := _DURATION.fullmatch(text)) and match[2] in _MINUTES_IN:
        cell, unit = match[1], match[2] or unit
    return _in_minutes(read_amount(cell, mark), unit)


def _in_minutes(amount: float, unit: str) -> float:
    if unit not in _MINUTES_IN and unit.startswith(("day", "ms", "milli")):
        raise Unreadable(f"the unit '{unit:.20}' is not read: give minutes")
    if (minutes := amount * _MINUTES_IN.get(unit, 1)) > MAX_NUMBER:
        raise Unreadable(f"longer than the limit of {MAX_NUMBER:,} minutes")
    return minutes
