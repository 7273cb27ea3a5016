"""A CSV, xlsx or ods file as named sheets of cells."""

from __future__ import annotations

import datetime as dt
import io
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass

import overnight
from overnight.models.csv_text import SEPARATORS, read_rows
from overnight.models.timetable.sheets.archive import Merge, check_cells, measured

MAX_CSV_BYTES = 16 * 2**20
_SNIFFED_LINES = 60

Cell = str | float | bool | dt.time | dt.date | dt.datetime | dt.timedelta


@dataclass(frozen=True)
class Sheet:
    """Rows from the top left corner on. A CSV file's one sheet has no name."""

    name: str
    rows: list[list[Cell]]
    hidden: bool = False
    separator: str = ","

    def place(self, row: int, column: int | None = None) -> str:
        where = f"row {row + 1}" if column is None else f"cell {column_letters(column)}{row + 1}"
        return f"sheet '{self.name}', {where}" if self.name else where


def column_letters(column: int) -> str:
    higher, last = divmod(column, 26)
    return (column_letters(higher - 1) if higher else "") + chr(ord("A") + last)


def read_workbook(source: overnight.Source, skip: Container[str] = ()) -> list[Sheet]:
    import python_calamine as calamine

    archive = measured(source.data)
    sheets = []
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(archive.data))
        xlsx = b"opendocument.spreadsheet" not in archive.data[:200] and source.format != "ods"
        cells = 0
        for about in book.sheets_metadata:
            if about.typ != calamine.SheetTypeEnum.WorkSheet or about.name in skip:
                continue
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=xlsx)
            check_cells(cells := cells + (sheet.total_height + 1) * (sheet.total_width + 1))
            rows: list[list[Cell]] = [
                [cell.value if isinstance(cell, calamine.CellError) else cell for cell in row]
                for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
            ]
            ranges = sheet.merged_cell_ranges if xlsx else []
            merges = [(top, left, bottom - top + 1) for (top, left), (bottom, _) in ranges]
            _fill_down(rows, merges or archive.ods_merges.get(about.name, []))
            sheets.append(
                Sheet(about.name, rows, about.visible != calamine.SheetVisibleEnum.Visible)
            )
    except (calamine.CalamineError, OSError, OverflowError) as error:
        raise overnight.BadInput(f"not a workbook, or a damaged one ({error})") from None
    return sheets


def _fill_down(rows: list[list[Cell]], merges: Iterable[Merge]) -> None:
    """A teacher's name, merged over five rows, belongs to all five."""
    filled = 0
    for top, column, height in merges:
        if top < len(rows) and column < len(rows[top]):
            below = rows[top + 1 : top + height]
            check_cells(filled := filled + len(below))
            for row in below:
                row[column] = rows[top][column]


def read_csv(source: overnight.Source, headings_in: Callable[[list[str]], int]) -> Sheet:
    """Split at the separator that brings the most known headings to light."""
    if len(source.data) > MAX_CSV_BYTES:
        raise overnight.BadInput(f"larger than the limit of {MAX_CSV_BYTES >> 20} MB for CSV")
    text = source.text()
    head = text[:100_000].splitlines()[:_SNIFFED_LINES]

    def headings(separator: str) -> int:
        return max((headings_in(line.split(separator)) for line in head), default=0)

    separator = max(SEPARATORS, key=headings)
    check_cells(text.count(separator) + text.count("\n") + text.count("\r"))
    return Sheet("", [list(row) for row in read_rows(text, separator)], separator=separator)
