"""Tells whether someone has edited a timetable since Overnight wrote it.

The file carries a digest of what its cells say. Saving it again, sorting its rows, colouring them
or writing in a column of one's own changes none of that.
"""

from __future__ import annotations

import datetime as dt
import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache

from overnight.models.tabular.cells import Cell, date, tidy
from overnight.models.tabular.clocks import clock
from overnight.models.tabular.table import Table
from overnight.models.timetable.formats.spreadsheet.schema import FINGERPRINT, LESSONS


def fingerprint(rows: Iterable[tuple[str, Mapping[str, Cell]]]) -> str:
    """From each row's sheet, and its cells by heading."""
    said = [
        (title, cells)
        for title, row in rows
        if (
            cells := sorted(
                (h, _meaning(c)) for h, c in row.items() if h != FINGERPRINT and tidy(c)
            )
        )
    ]
    # The letters keep a spreadsheet from taking it for a number.
    return "fp" + hashlib.sha256(json.dumps(sorted(said)).encode()).hexdigest()[:10]


def was_edited(tables: Mapping[str, list[Table]]) -> bool:
    lessons = tables[LESSONS.title][0]
    if FINGERPRINT not in lessons.columns:
        return False
    now = fingerprint(
        (title, {heading: row.cell(heading) for heading in table.columns})
        for title, found in tables.items()
        for table in found
        for row in table
    )
    return all(tidy(row.cell(FINGERPRINT)) != now for row in lessons)


@lru_cache(maxsize=4096, typed=True)
def _meaning(cell: Cell) -> str:
    """The same for 08:30 and 8:30:00 AM, or for 07 and 7, as a spreadsheet may save them."""
    text = tidy(cell)
    with suppress(ValueError):
        if isinstance(cell, dt.date):
            return date(cell).isoformat()
        return f"{clock(cell)} s" if ":" in text else f"{float(text):.15g}"
    return text
