"""What a school remembers of its spreadsheet: the user's own cells, and whether it was edited."""

from __future__ import annotations

import datetime as dt
import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal

import pydantic

from overnight.models.tabular.cells import Cell, date, shown, tidy
from overnight.models.tabular.clocks import clock
from overnight.models.tabular.table import Row, Table
from overnight.models.timetable.formats.spreadsheet.schema import FINGERPRINT, LESSONS
from overnight.models.timetable.school import School


class Origin(pydantic.BaseModel):
    format: Literal["csv", "tsv", "txt", "xlsx", "xlsm", "xls", "ods", ""] = ""
    separator: Literal[",", ";", "\t", "|"] = ","
    # The lessons whose IDs the user typed. None, for a school from elsewhere, means all of them.
    labelled: list[str] | None = None
    # The user's own columns by sheet: their headings, and their cells by teacher, group or room.
    headings: dict[str, list[Any]] = {}
    columns: dict[str, dict[str, list[Any]]] = {}
    sheets: dict[str, list[list[Any]]] = {}

    @staticmethod
    def of(school: School) -> Origin:
        """Any JSON school may have an `origin` of its own, which means nothing here."""
        try:
            return Origin.model_validate(school.origin)
        except pydantic.ValidationError:
            return Origin()


def own_cells(row: Row) -> list[object]:
    return list(map(to_json, row.others))


def origin_of(row: Row) -> dict[str, object] | None:
    """The `origin` of the lesson or the timeslot that a row gives."""
    return {"columns": own_cells(row)} if row.table.others else None


def own_headings(table: Table) -> list[object]:
    """One that the param `columns` overruled is marked, lest it be read as ours next time."""
    headings = Row(table, table.top, table.header).others
    overruled = [table.sheet.renames and table.form.match(cell, {}) for cell in headings]
    return [
        f"{tidy(cell)} (own)" if is_ours else to_json(cell)
        for cell, is_ours in zip(headings, overruled, strict=True)
    ]


def to_json(cell: Cell) -> object:
    """One of the user's own cells, in a form from which `from_json` brings it back."""
    if isinstance(cell, dt.date | dt.time):
        return {type(cell).__name__: cell.isoformat()}
    if isinstance(cell, dt.timedelta) or (isinstance(cell, float) and not math.isfinite(cell)):
        return shown(cell)
    return cell


def from_json(value: object) -> Cell:
    with suppress(ValueError, OverflowError):
        match value:
            case str() | bool():
                return value
            case int() | float():
                return float(value)
            case {"date": str(text)}:
                return dt.date.fromisoformat(text)
            case {"datetime": str(text)}:
                return dt.datetime.fromisoformat(text)
            case {"time": str(text)}:
                return dt.time.fromisoformat(text)
    return ""


def fingerprint(rows: Iterable[tuple[str, Mapping[str, Cell]]]) -> str:
    """A digest of each row's sheet and cells, which a workbook that we write carries.

    Saving the file again, sorting its rows, or writing in a column of one's own does not change it.
    """
    said = []
    for title, row in rows:
        cells = [(h, _meaning(c)) for h, c in row.items() if h != FINGERPRINT and tidy(c)]
        if cells:
            said.append((title, sorted(cells)))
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
