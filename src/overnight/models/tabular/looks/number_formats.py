"""What a number format adds to a value: words as in `0.9 t`, or the shape of a code as in `007`."""

from __future__ import annotations

import datetime as dt
import operator
import re
from collections.abc import Sequence
from typing import NamedTuple

from overnight.models.tabular.cells import Cell

_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
    "!=": operator.ne,
}
_CONDITION = re.compile(r"(<>|!=|[<>]=?|=) ?(-?\d{1,15}(?:\.\d+)?)")
# In Excel's codes: quoted text, an escaped letter, padding, a bracket, a keyword, or one sign.
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|.', re.IGNORECASE)
_FIGURE = re.compile(r"[0#?dmyhs]|general|am/pm|a/p|e[+-]|\[(h+|m+|s+)\]", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")
# Excel's own limit.
_LONGEST_CODE = 255


class Section(NamedTuple):
    """The part of a format for the numbers that meet its condition. With none, for all."""

    condition: tuple[str, float] | None
    before: str
    after: str
    # For whole numbers: the texts around and between its digits, and how many digits it fills.
    texts: Sequence[str] = ()
    least_digits: int = 0


NumberFormat = Sequence[Section]


def words_around(cell: Cell, number_format: NumberFormat) -> tuple[str, str]:
    section = _section_for(cell, number_format)
    return (section.before, section.after) if section else ("", "")


def as_code(cell: Cell, number_format: NumberFormat) -> str:
    """Empty unless it is a whole number that is shown as more than its digits."""
    section = _section_for(cell, number_format)
    if not (section and section.texts and isinstance(cell, float | int) and 0 <= cell == int(cell)):
        return ""
    digits = f"{cell:.0f}".zfill(section.least_digits)
    first, *later = section.texts
    # Digits fill the places from the right, and the first place takes any that are over.
    cut = len(digits) - len(later) + 1
    places = [digits[:cut], *digits[cut:]] if cut > 0 else [""] * (1 - cut) + [*digits]
    code = (first + "".join(map(str.__add__, places, later))).strip()
    return "" if code == f"{cell:.0f}" else code


def _section_for(cell: Cell, number_format: NumberFormat) -> Section | None:
    value = 1 if isinstance(cell, dt.date | dt.time | dt.timedelta) else cell
    for section in () if isinstance(value, str | bool) else number_format:
        condition = section.condition
        if condition is None or _COMPARISONS[condition[0]](value, condition[1]):
            return section
    return None


def read_condition(text: str) -> tuple[str, float] | None:
    return (found[1], float(found[2])) if (found := _CONDITION.search(text)) else None


def words_of(texts: Sequence[str]) -> tuple[str, str]:
    """From the texts around and between the figures. Words between make it a notation: `8h30`."""
    if len(texts) < 2 or any(map(_LETTER.search, texts[1:-1])):
        return "", ""
    before, after = (
        text.strip(" -()") * bool(_LETTER.search(text)) for text in (texts[0], texts[-1])
    )
    return before, after


def worded(sections: NumberFormat) -> NumberFormat:
    """Empty if it never adds anything."""
    says = (s.before or s.after or s.least_digits > 1 or "".join(s.texts).strip() for s in sections)
    return tuple(sections) if any(says) else ()


def read_code(code: str) -> NumberFormat:
    """A format as xlsx and xls files write it."""
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:_LONGEST_CODE]):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    # A fourth section is for text.
    usual = ([None], [(">=", 0.0), None], [(">", 0.0), ("<", 0.0), None])[min(len(parts), 3) - 1]
    return worded([_section(*pair) for pair in zip(parts, usual, strict=False)])


def _section(tokens: list[str], condition: tuple[str, float] | None) -> Section:
    texts, signs, figures = [""], "", ""
    for token in tokens:
        if _FIGURE.fullmatch(token):
            texts.append("")
            signs, figures = "", figures + token
        elif token.startswith("[$"):
            # A currency's symbol, which may be any text, and then a language.
            texts[-1] += token[2:-1].partition("-")[0]
        elif token[0] == "[":
            condition = read_condition(token) or condition
        elif token[0] in '"\\':
            texts[-1] += token[1:].removesuffix('"')
        elif token[0] not in "_*":
            texts[-1] += token
            signs += token
    # As in `0.0,"t"`, the number that is shown is then not the cell's.
    is_scaled = signs.startswith(",") or "%" in signs
    before, after = words_of([] if is_scaled else texts)
    if is_scaled or not re.fullmatch("[0#]+", figures) or {".", ","} & set(tokens):
        return Section(condition, before, after)
    return Section(condition, before, after, tuple(texts), len(figures.lstrip("#")))
