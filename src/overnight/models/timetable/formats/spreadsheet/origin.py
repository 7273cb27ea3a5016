"""What the reader of a spreadsheet keeps in a school's `origin`, for the writer."""

from __future__ import annotations

import datetime as dt
import math
from contextlib import suppress
from typing import Any, Literal

import pydantic

from overnight.models.tabular.cells import Cell, shown
from overnight.models.timetable.school import School


class Kept(pydantic.BaseModel):
    format: Literal["csv", "tsv", "txt", "xlsx", "xlsm", "xls", "ods", ""] = ""
    separator: Literal[",", ";", "\t", "|"] = ","
    # The lessons whose IDs the user typed. None, for a school from elsewhere, means all of them.
    labelled: list[str] | None = None
    # The user's own columns by sheet: their headings, and their cells by teacher, group or room.
    headings: dict[str, list[Any]] = {}
    columns: dict[str, dict[str, list[Any]]] = {}
    sheets: dict[str, list[list[Any]]] = {}

    @staticmethod
    def of(school: School) -> Kept:
        """Any JSON school may have an `origin` of its own, which means nothing here."""
        try:
            return Kept.model_validate(school.origin)
        except pydantic.ValidationError:
            return Kept()


def to_json(cell: Cell) -> object:
    """A cell that means nothing to us, in a form from which `from_json` brings it back."""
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
