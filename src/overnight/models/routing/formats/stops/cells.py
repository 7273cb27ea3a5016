"""Amounts, angles, windows and durations as people type them. Times are in minutes."""

from __future__ import annotations

import re

from overnight.models.routing.problem import MAX_NUMBER, MAX_WINDOWS, PRIORITIES, Break, read_clock
from overnight.models.tabular.cells import Cell, Unreadable, keyword, plain, quoted, tidy
from overnight.models.tabular.clocks import RANGE, half
from overnight.models.tabular.numbers import number

_ANGLE = re.compile(
    r"([nsew]?) ?([-+]?[\d.,]+(?:e[-+]?\d+)?) ?"
    r"(?:[°o] ?(?:([\d.,]+) ?['\u2019\u2032] ?(?:([\d.,]+) ?(?:[\"\u201d]|['\u2032]{2}))?)?)? ?"
    r"([nsew]?)"
)
_WITH_UNIT = re.compile(r"([\d.,]+) ?([a-z]*)\.?")
_MINUTES_IN = {"": 1.0} | {
    unit: minutes
    for units, minutes in (
        ("m min mins minute minutes", 1.0),
        ("h hr hrs hour hours", 60.0),
        ("s sec secs second seconds", 1 / 60),
    )
    for unit in units.split()
}
_HOURS_AND_MINUTES = re.compile(r"(\d+) ?(?:h|hrs?|hours?) ?(\d\d?) ?(?:m|mins?|minutes?)?")
_BREAK_LENGTH = re.compile(
    r"(?<![\d:.,-])(\d+ ?(?:m|mins?|minutes?)\b|\d(?:[.,]\d+)? ?(?:h|hrs?|hours?)\b)\.?"
)
_KM_IN = {
    unit: km
    for units, km in (
        ("km kms kilometres kilometers", 1.0),
        ("m metres meters", 0.001),
        ("mi mile miles", 1.609344),
    )
    for unit in units.split()
}
# By spelling: the unit's name, what it measures, and its size.
LOAD_UNITS = {
    spelling: (spellings.split()[0], measure, size)
    for spellings, measure, size in (
        ("g gram grams", "weight", 0.001),
        ("kg kgs kilo kilos kilograms", "weight", 1),
        ("t tonne tonnes ton tons", "weight", 1000),
        ("lb lbs pounds", "weight", 0.45359237),
        ("l ltr litre litres liter liters", "volume", 0.001),
        ("m3 cbm", "volume", 1),
        ("ft3 cuft", "volume", 0.028316846592),
        ("pallets pallet plt pal", "pallets", 1),
        ("parcels parcel packages package", "parcels", 1),
        ("boxes box", "boxes", 1),
        ("crates crate", "crates", 1),
    )
    for spelling in spellings.split()
}
_PRIORITIES = {
    word: PRIORITIES[level]
    for level, words in (
        ("urgent", "urgent critical must asap highest veryhigh top vip"),
        ("high", "high h important express priority yes y x true a"),
        ("normal", "normal medium med m standard regular no n false b"),
        ("low", "low l lowest optional c"),
    )
    for word in words.split()
}
DAY = 24 * 60
# A window that seems to end on the next day, but is longer than this, is taken for a mistake.
_LONGEST_NIGHT = 16 * 60


def read_amount(cell: Cell, mark: str, least: int = 0) -> float:
    if not least <= (found := number(cell, mark)) <= MAX_NUMBER:
        raise Unreadable(f"{tidy(cell):.40} is not between {least:,} and {MAX_NUMBER:,}")
    return found


def converted(amount: float, factor: float) -> float:
    """Into the unit that the plan is in."""
    if amount * factor > MAX_NUMBER:
        raise Unreadable(f"in the plan's unit, {amount:,.15g} is over the limit of {MAX_NUMBER:,}")
    return amount * factor


def is_unit(word: str) -> bool:
    return bool(word) and (word in LOAD_UNITS or word in _MINUTES_IN or word in _KM_IN)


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
    # A spreadsheet drops the last zero of 8.30.
    text += "0" * bool(re.fullmatch(r"\d+[.,]\d", text))
    # 8.25 and 8.50 may be hours with a fraction, and 0510 a count of minutes.
    pattern = r"([01]?\d|2[0-4])[.,](?!25|50)([0-5][05])|([01]\d|2[0-4])(00|15|30|45)"
    if (match := re.fullmatch(pattern, text)) and not re.match("[1-5][.,]", text):
        return int(match[1] or match[3]) * 60 + int(match[2] or match[4])
    advice = "write it as 08:30 or 2:15 pm"
    if match := re.fullmatch(r"(\d\d?)[.,](25|50)", text):
        advice = f"write {match[1]}:{int(match[2]) * 60 // 100} or {match[1]}:{match[2]}"
    raise Unreadable(f"{quoted(cell)} is not a time of day: {advice}")


def split_windows(cell: Cell) -> list[tuple[str, str]]:
    """`08:00-12:00, 14:00-17:00` as the ends of each. One time alone is an appointment."""
    if read_clock(cell) is not None:
        return [(plain(cell), plain(cell))]
    text = re.sub(r"between (.{1,40}?) and ", r"\1-", plain(cell))
    parts = re.split(r"[;/&|+]|,(?!\d\d(?:$|[-\u2013] ?\d+,| ))|\b(?:and|or)\b", text)
    if len(parts) == 1:
        parts = re.split(r"(?<=\d) (?=\d[\d:]* ?[-\u2010-\u2015])", text)
    if len(parts) > MAX_WINDOWS:
        raise Unreadable(f"more than the limit of {MAX_WINDOWS} windows")
    return [split_window(part) for part in parts if part.strip()]


def split_window(cell: Cell) -> tuple[str, str]:
    """`08:00-12:00` as its two ends. Either may be empty: `before 10:00`, `after 2 pm`."""
    one_end = re.fullmatch(r"(?:(before|by|until)|after|from) (.+)", text := plain(cell))
    if one_end and not RANGE.search(one_end[2]):
        return ("", one_end[2]) if one_end[1] else (one_end[2], "")
    if len(ends := RANGE.split(text.removeprefix("from "))) != 2:
        advice = "write it as 08:00-12:00"
        if words := re.findall(r"(?<![\w])[^\W\d]+", text):
            meant = "after, until or to" if re.search(r"\d", text) else "08:00-12:00"
            advice += f', or say what the word means, such as {meant}, with values="{words[0]}=..."'
        raise Unreadable(f"{quoted(cell)} is not a window: {advice}")
    opens, closes = ends
    if half(closes) == "pm" and not half(opens):
        # In "2-4 pm" both are afternoon; in "9-5 pm" only the end is.
        afternoon, end = read_clock(f"{opens} pm"), read_clock(closes)
        if afternoon is not None and end is not None and afternoon <= end:
            opens = f"{opens} pm"
    return opens, closes


def past_midnight(opens: float, closes: float, typed: Cell) -> float:
    """The end of `22:00-02:00` as 26:00. That of `14:00-5:00` is left, as it may be 5 pm."""
    if opens and closes == 0:
        return DAY
    is_morning = half(typed) == "am" or (isinstance(typed, str) and plain(typed).startswith("0"))
    is_sure = is_morning or closes + 12 * 60 <= opens
    is_night = closes < opens and opens >= 12 * 60 and closes + DAY - opens <= _LONGEST_NIGHT
    return closes + DAY * (is_night and is_sure)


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


def read_duration(cell: Cell, mark: str, unit: str, *, is_long: bool = False) -> float:
    """`10`, `10 min`, `1 h 30 min` or `0:10`. Unless it `is_long`, `10:00` may be ten minutes."""
    if match := _HOURS_AND_MINUTES.fullmatch(text := plain(cell)):
        return _in_minutes(int(match[1][:12]) * 60 + int(match[2]), "")
    if re.search(r"\d[:h]\d", text) and (minutes := read_clock(cell)) is not None:
        is_short = isinstance(cell, str) and text.count(":") == 1
        is_told = is_long or (is_short and unit == "mm:ss")
        if minutes >= 5 * 60 and text.count(":") == 1 and not is_told:
            raise Unreadable(f"'{text}' could be hours or minutes: write the minutes as a number")
        return minutes / 60 if is_short and unit == "mm:ss" else minutes
    if isinstance(cell, str) and (match := _WITH_UNIT.fullmatch(text)) and match[2] in _MINUTES_IN:
        cell, unit = match[1], match[2] or unit
    return _in_minutes(read_amount(cell, mark), unit)


def read_break(cell: Cell, shift_starts: float) -> Break:
    """`12:00-14:00 30 min`, `45 min between 11 and 2 pm`, or `12:00-12:30` for all of it."""
    example = "write when it may be, and how long: 12:00-14:00 30 min"
    length = _BREAK_LENGTH.search(text := plain(cell))
    when = re.sub(r"[(),;@]|\b(for|break|lunch)\b", " ", _BREAK_LENGTH.sub("", text, 1)).strip()
    duration = read_duration(length[1], ".", "") if length else None
    if duration and (at := read_clock(when.removeprefix("at "))) is not None:
        opens, closes = at, at + duration
    else:
        try:
            ((first, last),) = split_windows(when)
            opens, closes = (read_time(end, ".", "", clock=True) for end in (first, last))
        except ValueError:
            raise Unreadable(f"{quoted(cell)} is not a break: {example}") from None
        if is_small_hour(first) and shift_starts < 12 * 60:
            raise Unreadable(f"{quoted(cell)} may be night or day: write 1 pm as 13:00")
        if closes < opens <= 13 * 60 and is_small_hour(last):
            closes += 12 * 60
        closes = past_midnight(opens, closes, last)
    if not 0 < (duration or closes - opens) <= closes - opens:
        raise Unreadable(f"{quoted(cell)} leaves no time for the break: {example}")
    if duration is None and closes - opens > 60:
        raise Unreadable(f"{quoted(cell)} may be a long break, or the time for one: {example}")
    if closes <= shift_starts < 12 * 60:
        raise Unreadable(f"{quoted(cell)} is before the day begins: write 1 pm as 13:00")
    night = DAY * (closes <= shift_starts and closes + DAY - shift_starts <= _LONGEST_NIGHT)
    return Break(opens=opens + night, closes=closes + night, duration=duration or closes - opens)


def read_distance(cell: Cell, mark: str, unit: str) -> float:
    """In kilometres, if the cell or `unit` says what it is in."""
    if (
        isinstance(cell, str)
        and (match := _WITH_UNIT.fullmatch(plain(cell)))
        and match[2] in _KM_IN
    ):
        cell, unit = match[1], match[2]
    return converted(read_amount(cell, mark), _KM_IN.get(unit, 1))


def unit_of_distance(text: str) -> str:
    return next((word for word in re.findall("[a-z]+", text) if word in _KM_IN), "")


def unit_of_time(text: str) -> str:
    return next((w for w in re.findall("[a-z]+", text) if w in _MINUTES_IN and w != "m"), "")


def read_money(cell: Cell, mark: str, per: str = "") -> float:
    """If it is `per` a unit of distance, the price of a kilometre."""
    if isinstance(cell, str):
        if own := re.fullmatch(r"(.*?) ?(?:/|per) ?(km|mi|miles?)", plain(cell)[:100]):
            cell, per = own[1], own[2]
        cell = re.sub(r"[€£$¥]|\b(eur|gbp|usd|chf)\b|(/|per) ?(h|hr|hour|day)$", "", plain(cell))
    return converted(read_amount(cell, mark), 1 / _KM_IN.get(per, 1))


def read_priority(cell: Cell) -> int:
    if (word := keyword(cell)) in _PRIORITIES:
        return _PRIORITIES[word]
    if match := re.fullmatch(r"(?:p|prio|priority)? ?(\d{1,6})(?:[.,]0+)?", plain(cell)):
        return int(match[1])
    raise Unreadable(f"{quoted(cell)} is no priority")


def split_names(cell: Cell) -> list[str]:
    return [name for part in re.split(r"[,;/|+&]| or | and ", tidy(cell)) if (name := part.strip())]


def _in_minutes(amount: float, unit: str) -> float:
    if unit not in _MINUTES_IN and unit.startswith(("day", "ms", "milli")):
        raise Unreadable(f"the unit '{unit:.20}' is not read: give minutes")
    return converted(amount, _MINUTES_IN.get(unit, 1))
