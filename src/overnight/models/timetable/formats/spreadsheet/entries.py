"""The lists of a school's document, as the rows of a spreadsheet fill them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import overnight
from overnight.models.tabular.table import Row

MAX_NAMES = 3_000_000


class Entries:
    """One list of a school's document, with the row that each entry came from."""

    def __init__(self) -> None:
        self.values: list[dict[str, Any]] = []
        self.rows: list[Row | None] = []
        self._names = 0
        self._positions: dict[str, int] = {}
        # For each rule that rows share, by its position: the lessons of each of those rows.
        self._shared: dict[int, dict[str, list[str]]] = {}

    def add(self, row: Row | None, value: dict[str, Any]) -> None:
        """A field that is None is left out."""
        self.count(row, sum(len(field) for field in value.values() if isinstance(field, list)))
        self.values.append({key: field for key, field in value.items() if field is not None})
        self.rows.append(row)

    def __iter__(self) -> Iterator[tuple[Row, dict[str, Any]]]:
        """The entries that came from a row, with that row."""
        return ((row, value) for row, value in zip(self.rows, self.values, strict=True) if row)

    def add_for_lessons(self, row: Row, rule: dict[str, Any], ids: list[str]) -> None:
        """Rows that ask the same of their lessons share one rule."""
        if not ids:
            return
        if (at := self._positions.setdefault(repr(rule), len(self.values))) == len(self.values):
            self.add(row, rule | {"lessons": []})
        self.values[at]["lessons"] += ids
        self._shared.setdefault(at, {}).setdefault(row.place(), []).extend(ids)

    def places(self) -> list[str | dict[str, list[str]]]:
        """Where each entry was written; or, if in several rows, the lessons of each of those."""
        return [
            shared if len(shared := self._shared.get(at, {})) > 1 else row.place() if row else ""
            for at, row in enumerate(self.rows)
        ]

    def count(self, row: Row | None, names: int) -> None:
        """A short cell, such as "all except Ada", can stand for a long list."""
        self._names += names
        if self._names > MAX_NAMES:
            cause = f"the rows so far list more than the limit of {MAX_NAMES:,} names and times"
            raise overnight.BadInput(cause, place=row.place() if row else "")
