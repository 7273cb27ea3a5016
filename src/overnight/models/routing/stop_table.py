"""The rows of a CSV file of stops, and the values in their cells, with every fault collected."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import TypeVar

import overnight
from overnight.models.routing import cells
from overnight.models.routing.clock import read_clock
from overnight.models.routing.columns import find_columns, refuse_mixed_units
from overnight.models.routing.problem import (
    MAX_STOPS,
    MAX_VEHICLE_KINDS,
    refuse_too_many,
)
from overnight.models.routing.sheet import Sheet, heading

T = TypeVar("T")

COORDINATES = ("x", "y", "latitude", "longitude", "position")
_MAX_NAME = 400
_TOTAL = re.compile(r"((grand |sub)?totals?|sum):?", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    number: int
    # By meaning, and only those that are not blank.
    cells: dict[str, str]

    @property
    def name(self) -> str:
        return self.cells.get("name", "")[:_MAX_NAME] or f"Row {self.number}"


class StopTable:
    def __init__(self, sheet: Sheet) -> None:
        self.header, self.columns = sheet.header, find_columns(sheet.header)
        self.faults: list[tuple[str, str]] = []
        self.on_earth = "x" not in self.columns
        limit = MAX_STOPS + MAX_VEHICLE_KINDS
        found = list(islice(sheet.rows, limit + 1))
        if len(found) > limit:
            refuse_too_many(len(found), MAX_STOPS, "stops")
        if len(found) > 1 and _is_units(found[0][1]):
            units = zip_longest(self.header, found.pop(0)[1], fillvalue="")
            self.header = [f"{h} ({u.strip('()[]')})" if u else h for h, u in units]
        refuse_mixed_units(self.header, self.columns)
        self.rows = [row for number, texts in found if (row := self._row(number, texts))]
        self.mark = cells.decimal_mark(
            self.column("x", "y", "demand", "capacity", "service"),
            self.column("latitude", "longitude"),
            sheet.separator,
        )
        if self.rows and self.rows[-1].number == found[-1][0] and self._is_total(found[-1][1]):
            self.rows.pop()
        if not self.rows:
            raise overnight.BadInput("there are no rows under the header")
        times = (time for row in self.rows for time in self.window(row))
        self.clock = self.on_earth or any(read_clock(time) is not None for time in times)

    def _row(self, number: int, texts: list[str]) -> Row | None:
        if texts == self.header:
            return None
        found = {meaning: texts[at] for meaning, at in self.columns.items() if at < len(texts)}
        row = Row(number, {m: t for m, t in found.items() if m == "name" or _filled(t)})
        if not any(meaning in row.cells for meaning in COORDINATES):
            first = next(filter(None, texts))
            if first.startswith("#") or _TOTAL.fullmatch(first):
                return None
        if any(texts[len(self.header) :]):
            self.fault(row, "more cells than the header has: put quotes around a cell with a comma")
        return row

    def _is_total(self, texts: list[str]) -> bool:
        """Whether a last row sums the coordinates too. Total is also a chain of petrol stations."""
        if not _TOTAL.fullmatch(next(filter(None, texts))):
            return False
        try:
            column = self.column("latitude", "x")
            *others, total = (cells.read_number(t, self.mark, signed=True) for t in column)
        except ValueError:
            return False
        return math.isclose(sum(others), total, abs_tol=0.5)

    def window(self, row: Row) -> tuple[str, str]:
        """Its two ends as they were typed, in one cell or in two."""
        with suppress(KeyError, ValueError):
            return cells.split_window(row.cells["window"])
        return row.cells.get("opens", ""), row.cells.get("closes", "")

    def column(self, *meanings: str) -> list[str]:
        return [row.cells[m] for row in self.rows for m in meanings if m in row.cells]

    def number(self, row: Row, meaning: str, *, signed: bool = False) -> float | None:
        return self.read(row, meaning, lambda t: cells.read_number(t, self.mark, signed=signed))

    def read(self, row: Row, meaning: str, read: Callable[[str], T]) -> T | None:
        try:
            return read(row.cells[meaning]) if meaning in row.cells else None
        except ValueError as error:
            self.fault(row, str(error), meaning)
            return None

    def unit(self, meaning: str) -> str:
        return heading(self.header[self.columns[meaning]])[1] if meaning in self.columns else ""

    def fault(self, row: Row, cause: str, meaning: str | None = None) -> None:
        column = f", column '{self.header[self.columns[meaning]]}'" if meaning else ""
        self.faults.append((f"row {row.number}{column}", cause))


def _is_units(texts: list[str]) -> bool:
    """A row under the header such as `, deg, deg, kg, min`."""
    filled = list(filter(None, texts))
    return not texts[0] and len(filled) > 1 and not re.search(r"\d", "".join(filled))


def _filled(text: str) -> bool:
    return text.casefold() not in cells.BLANKS
