"""A cell, and what people mean by what they type in one: text, yes and no, nothing, a date."""

from __future__ import annotations

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from overnight.models.words import closest

Cell = str | float | bool | dt.time | dt.date | dt.datetime | dt.timedelta

# What stands in a cell for "nobody" or "nothing", where an empty one might be an oversight.
NOTHING = "-"
_TYPESET = str.maketrans("\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}", "-'")
YES = {"yes", "y", "true", "1", "x", "✓", "✔", "pinned", "fixed", "locked"}
NO = {"no", "n", "false", "0", "-", ""}

_INVISIBLE = re.compile("[\0-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
# Before a footnote's mark, which would otherwise make 21 of 2.
_RAISED = re.compile("(?<=[0-9])(?=[\xb9\xb2\xb3\u2070\u2074-\u2079])")
_NUMBERING = re.compile(r"\d+|\b(?:[a-z]|[ivx]+)\b")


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


def clock_text(seconds: int) -> str:
    text = f"{seconds // 3600:02}:{seconds // 60 % 60:02}"
    return f"{text}:{seconds % 60:02}" if seconds % 60 else text


@lru_cache(maxsize=4096, typed=True)
def tidy(cell: Cell) -> str:
    """The cell's text without stray spaces, and with each accent stored one way."""
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", shown(cell))).split())


def plain(cell: Cell) -> str:
    """In lower case, and with ordinary digits and signs in place of wide or typeset ones."""
    text = tidy(cell)
    text = text if text.isascii() else _RAISED.sub("^", text)
    return unicodedata.normalize("NFKC", text).casefold().translate(_TYPESET)


@lru_cache(maxsize=4096, typed=True)
def folded(cell: Cell) -> str:
    """Equal for two spellings of one name: `Ms. Okafor` and `ms okafor`, `7 A` and `7a`."""
    # Between digits a dot or a space matters: class 1.11 is not class 11.1.
    return re.sub(r"(?<!\d)[. ]|[. ](?!\d)", "", text := plain(cell)) or text


def keyword(cell: Cell) -> str:
    """Equal for two spellings of a heading: `Per week`, `per_week` and `PER WEEK:`."""
    return re.sub(r"\(s\)|[\W_]", "", plain(shown(cell)[:200]))


def is_nothing(cell: Cell) -> bool:
    return folded(cell) in (NOTHING, "\N{EN DASH}", "\N{EM DASH}", "none", "n/a")


def yes(cell: Cell) -> bool:
    word = folded(cell).removesuffix(".0")
    if word not in YES | NO:
        raise Unreadable(f"{quoted(cell)} is neither yes nor no")
    return word in YES


def numbering(cell: Cell) -> str:
    """What makes a label one of a series, as in `P3`, `Option B` or `IV`. Empty for mere words."""
    return found[0] if (found := _NUMBERING.search(plain(cell))) else ""


def date(cell: Cell) -> dt.date:
    if isinstance(cell, dt.date):
        return dt.date(cell.year, cell.month, cell.day)
    try:
        return dt.date.fromisoformat(tidy(cell))
    except ValueError:
        raise Unreadable(f"{quoted(cell)} is not a date: write it as 2027-09-01") from None


def quoted(cell: Cell) -> str:
    text = tidy(cell)
    return f"'{text[:60]}…'" if len(text) > 60 else f"'{text}'"


def nearest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    by_fold = {folded(name): name for name in known}
    if near := closest(folded(word), by_fold, 0.5):
        return f"did you mean '{by_fold[near]}'?"
    if len(by_fold) > 40:
        return f"none of the {len(by_fold):,} is like it"
    return f"choose from {', '.join(by_fold.values())}" if by_fold else "there are none"
