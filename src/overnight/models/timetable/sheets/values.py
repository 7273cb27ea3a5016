"""What people mean by what they type in a cell: text, numbers, yes and no, days and times."""

from __future__ import annotations

import datetime as dt
import math
import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

from overnight.models.timetable import words
from overnight.models.timetable.bells import (
    DAY,
    SMALL_HOURS,
)
from overnight.models.timetable.reading.week import WEEKDAYS
from overnight.models.timetable.sheets.book import Cell

# What stands in a cell for "nobody" or "nothing", where an empty one might be an oversight.
NOTHING = "-"

_INVISIBLE = re.compile("[\0-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
_CLOCK = re.compile(r"(\d{1,2})(?:[:.,h]?(\d\d)(?::(\d\d)(?:\.0+)?)?)?h?(?:([ap])\.?m?\.?)?")
_YES = {"yes", "y", "true", "1", "x", "✓", "✔", "pinned", "fixed", "locked"}
_NO = {"no", "n", "false", "0", "-", ""}


class Unreadable(ValueError):
    """Why one cell makes no sense. Whoever catches it knows the place."""


def shown(cell: Cell) -> str:
    """The cell as its owner sees it, spaces and all."""
    match cell:
        case bool():
            return "TRUE" if cell else "FALSE"
        case float() | int():
            return f"{cell:.15g}"
        case dt.datetime():
            return cell.isoformat(" ").removesuffix(":00")
        case dt.time():
            return cell.isoformat("seconds" if cell.second else "minutes")
        case dt.timedelta():
            return clock_text(round(cell.total_seconds()))
    return str(cell)


@lru_cache(maxsize=4096, typed=True)
def tidy(cell: Cell) -> str:
    """The cell's text without stray spaces, and with each accent stored one way."""
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", shown(cell))).split())


@lru_cache(maxsize=4096, typed=True)
def folded(cell: Cell) -> str:
    """Equal for two spellings of one name: `Ms. Okafor` and `ms okafor`, `7 A` and `7a`."""
    text = unicodedata.normalize("NFKC", tidy(cell)).casefold()
    # Between digits a dot or a space matters: class 1.11 is not class 11.1.
    return re.sub(r"(?<!\d)[. ]|[. ](?!\d)", "", text) or text


def keyword(cell: Cell) -> str:
    """Equal for two spellings of a heading: `Per week`, `per_week` and `PER WEEK:`."""
    text = unicodedata.normalize("NFKC", shown(cell)[:200]).casefold()
    return re.sub(r"\(s\)|[\W_]", "", text)


def is_nothing(cell: Cell) -> bool:
    return folded(cell) in (NOTHING, "\N{EN DASH}", "\N{EM DASH}", "none", "n/a")


def nearest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    by_fold = {folded(name): name for name in known}
    if near := get_close_matches(folded(word)[:100], by_fold, n=1, cutoff=0.5):
        return f"did you mean '{by_fold[near[0]]}'?"
    names = list(by_fold.values())
    if not names:
        return "there are none"
    return f"choose from {', '.join(names[:12])}{', …' if len(names) > 12 else ''}"


def quoted(cell: Cell) -> str:
    text = tidy(cell)
    return f"'{text[:60]}…'" if len(text) > 60 else f"'{text}'"


def number(cell: Cell) -> float:
    text = unicodedata.normalize("NFKC", tidy(cell))
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text) and isinstance(cell, str):
        raise Unreadable(f"{quoted(cell)} can be read in two ways: leave out the '{text[-4]}'")
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise Unreadable(f"{quoted(cell)} is not a number")
    return value


def whole(cell: Cell, least: int = 0, most: int = 1_000_000) -> int:
    value = number(cell)
    if value != int(value) or not least <= value <= most:
        raise Unreadable(f"{quoted(cell)} is not a whole number from {least} to {most:,}")
    return int(value)


def yes(cell: Cell) -> bool:
    word = folded(cell)
    if word not in _YES | _NO:
        raise Unreadable(f"{quoted(cell)} is neither yes nor no")
    return word in _YES


def weekday(cell: Cell) -> str | None:
    """`Monday` for `Mo`, `mon.`, `MONDAY` or `Mondays`."""
    word = keyword(cell)
    for day in WEEKDAYS:
        if len(word) >= 2 and (f"{day.lower()}s".startswith(word) or word == f"{day[:3].lower()}s"):
            return day
    return None


def clock(cell: Cell) -> int:
    """Seconds since midnight, from a time cell, `8:30`, `8.30`, `0830`, `8h30` or `2 pm`."""
    if isinstance(cell, dt.datetime):
        cell = cell.time()
    if isinstance(cell, dt.time):
        cell = dt.timedelta(0, cell.second, cell.microsecond, 0, cell.minute, cell.hour)
    if isinstance(cell, float) and 0 < cell < 1:
        cell = dt.timedelta(days=cell)
    if isinstance(cell, dt.timedelta) and 0 <= (seconds := round(cell.total_seconds())) <= DAY:
        return seconds
    text = unicodedata.normalize("NFKC", tidy(cell)).lower().replace(" ", "")
    text = re.sub(r"^(12(:00)?)?noon$", "12:00", text)
    # A spreadsheet drops the last zero of 8.30, in its cells and in the CSV that it saves.
    if match := _CLOCK.fullmatch(f"{text}0" if re.fullmatch(r"\d+[.,]\d", text) else text):
        hour, minute, second = (int(part or 0) for part in match.groups()[:3])
        if match[4] and 1 <= hour <= 12:
            hour = hour % 12 + (12 if match[4] == "p" else 0)
        if minute < 60 and second < 60 and (seconds := hour * 3600 + minute * 60 + second) <= DAY:
            return seconds
    raise Unreadable(f"{quoted(cell)} is not a time: write it as 8:30 or 14:05")


def half(cell: Cell) -> str:
    """Whether a time says "am" or "pm"."""
    found = re.search(r"\d ?([ap])[. m]*$", tidy(cell).lower())
    return f"{found[1]}m" if found else ""


def unmistakable(seconds: int) -> str:
    """A time that `clock` and the twelve-hour reading leave as it is."""
    return clock_text(seconds) + " am" * (seconds in SMALL_HOURS)


def clock_text(seconds: int) -> str:
    text = words.clock(seconds)
    return f"{text}:{seconds % 60:02}" if seconds % 60 else text


def date(cell: Cell) -> dt.date:
    if isinstance(cell, dt.date):
        return dt.date(cell.year, cell.month, cell.day)
    try:
        return dt.date.fromisoformat(tidy(cell))
    except ValueError:
        raise Unreadable(f"{quoted(cell)} is not a date: write it as 2027-09-01") from None
