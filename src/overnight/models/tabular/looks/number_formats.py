"""The words that a number format shows around a number or a time, as in `0.9 t` or `by 10:00`."""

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


NumberFormat = Sequence[Section]


def words_around(cell: Cell, number_format: NumberFormat) -> tuple[str, str]:
    if isinstance(cell, str | bool):
        return "", ""
    value = 1 if isinstance(cell, dt.date | dt.time | dt.timedelta) else cell
    for condition, before, after in number_format:
        if condition is None or _COMPARISONS[condition[0]](value, condition[1]):
            return before, after
    return "", ""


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
    """Empty if it never shows a word."""
    return tuple(sections) if any(each.before or each.after for each in sections) else ()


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
    texts, signs = [""], ""
    for token in tokens:
        if _FIGURE.fullmatch(token):
            texts.append("")
            signs = ""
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
    return Section(condition, *words_of([] if is_scaled else texts))
