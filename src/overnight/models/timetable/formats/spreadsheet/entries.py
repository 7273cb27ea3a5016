"""The lists of a school's document, as the rows of a spreadsheet fill them."""

from __future__ import annotations

from typing import Any

import overnight
from overnight.models.tabular.cells import tidy
from overnight.models.tabular.table import Row, Table
from overnight.models.timetable.formats.spreadsheet.origin import to_json

MAX_NAMES = 3_000_000


def object_to(row: Row, heading: str, cause: str) -> None:
    """A fault, except in a timetable: one that an earlier release wrote must still open."""
    if row.table.notes.lenient:
        row.table.notes.remarks.append(f"At {row.place(heading)}, {cause}.")
    else:
        row.fault(heading, cause)


def own_cells(row: Row) -> list[object]:
    return list(map(to_json, row.others))


def own_headings(table: Table) -> list[object]:
    """One that the param `columns` overruled is marked, or it would be read when it comes back."""
    headings = Row(table, table.top, table.header).others
    overruled = [table.sheet.renames and table.form.match(cell, {}) for cell in headings]
    return [
        f"{tidy(cell)} (own)" if is_ours else to_json(cell)
        for cell, is_ours in zip(headings, overruled, strict=True)
    ]


class Entries:
    """One list of a school's document, with the row that each entry came from."""

    def __init__(self) -> None:
        self.values: list[dict[str, Any]] = []
        self.rows: list[Row | None] = []
        self._names = 0
        self._lessons_under: dict[str, list[str]] = {}

    def add(self, row: Row | None, value: dict[str, Any]) -> None:
        self.count(row, sum(len(field) for field in value.values() if isinstance(field, list)))
        self.values.append(value)
        self.rows.append(row)

    def add_for_lessons(self, row: Row, rule: dict[str, Any], ids: list[str]) -> None:
        """Rows that ask the same of their lessons share one rule."""
        if not ids:
            return
        if (key := repr(rule)) not in self._lessons_under:
            self.add(row, rule | {"lessons": self._lessons_under.setdefault(key, [])})
        self._lessons_under[key] += ids

    def count(self, row: Row | None, names: int) -> None:
        """A short cell, such as "all except Ada", can stand for a long list."""
        self._names += names
        if self._names > MAX_NAMES:
            cause = f"the rows so far list more than the limit of {MAX_NAMES:,} names and times"
            raise overnight.BadInput(cause, place=row.place() if row else "")
