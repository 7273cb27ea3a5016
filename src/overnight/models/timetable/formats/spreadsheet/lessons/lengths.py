"""How many lessons a row stands for, and how long each is: `4`, `2+1+1` or `3x2`."""

from __future__ import annotations

import re

from overnight.models.tabular.cells import Cell, Unreadable, quoted, tidy
from overnight.models.tabular.numbers import whole
from overnight.models.tabular.table import Row
from overnight.models.timetable.school import limits

MOST_PER_WEEK = 200
# A plain count all the same: `x4`, `4x`, `4 periods`, `4/week`.
_COUNT = re.compile(r"x ?(\d+)|(\d+) ?(?:x|periods?|lessons?|times)? ?(?:(?:/|a |per ) ?we?e?k)?")


def lengths_of(row: Row) -> list[int]:
    """The length of each of a row's lessons. 0 leaves it to End."""
    length = row.read("Length", _length, 0)

    def per_week(cell: Cell) -> list[int]:
        text = tidy(cell).lower().replace("\N{MULTIPLICATION SIGN}", "x")
        try:
            if counted := _COUNT.fullmatch(text):
                cell = counted[1] or counted[2]
            elif "x" in text or re.search(r"[\d ]\+", text):
                parts = text.split("+", MOST_PER_WEEK)
                lengths = [found for part in parts for found in _repeated(part)]
                return lengths[: whole(len(lengths), 1, MOST_PER_WEEK)]
            count = whole(cell, 0, MOST_PER_WEEK)
        except Unreadable:
            cause = f"write a count up to {MOST_PER_WEEK}, such as 4, or lengths, such as 2+1+1"
            raise Unreadable(f"{quoted(cell)} is not a number of periods: {cause}") from None
        if length > 1 and count > 1:
            raise Unreadable(f"with a Length, {count} may be lessons or periods: write 2+2")
        return [length or 1] * count

    if "Per week" in row.table.columns and not (row.has("Day") or length):
        row.require("Per week", "write a count such as 4, or lengths such as 2+1+1")
    return row.read("Per week", per_week, [length])


def _repeated(text: str) -> list[int]:
    """`2` is one double period, and `3x2` three of them."""
    count, _, length = text.rpartition("x")
    return [_length(length)] * whole(count or "1", 1, MOST_PER_WEEK)


def _length(cell: Cell) -> int:
    return whole(cell, 1, limits.PERIODS_PER_DAY)
