"""Parses an xlsx, xls or ods workbook with Calamine. Only `parser_process` should call `parse`."""

from __future__ import annotations

import datetime as dt
import io
import math
import re
import zipfile
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from xml.parsers import expat

import overnight
from overnight.models.tabular.cells import Cell
from overnight.models.tabular.looks import ods, xls, xlsx
from overnight.models.tabular.looks.marks import Looks, Rows

MAX_UNPACKED_BYTES = 64 * 2**20
MAX_CELLS = 5_000_000
MAX_COLUMNS = 1_000
TOO_MANY_CELLS = (
    f"spans more than the limit of {MAX_CELLS:,} cells: "
    "delete any stray cells far below or to the right of the tables"
)
# How the files begin. An xlsx file with a password begins as an xls file does.
ZIP, XLS = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_DAY_ZERO = dt.datetime(1899, 12, 30)
# LibreOffice may write a moment before the hour as 0-1 minutes and 59.9 seconds.
_ODS_DURATION = re.compile(r"PT(\d{2,7})H0?(\d\d|-1)M(\d\d(?:\.\d+)?)S")

# A sheet's name, its rows, whether it is hidden, `Sheet.merged`, and its looks.
Parsed = tuple[str, list[list[Cell]], bool, dict[tuple[int, int], int], Looks]
# A cell that is merged downwards: its row, its column and the number of rows that it covers.
Merge = tuple[int, int, int]
# A sheet whose merged cells are not yet filled, so that a text is sent once however many it covers.
Unfilled = tuple[str, list[list[Cell]], bool, list[Merge]]


def parse(data: bytes, skip: Container[str], with_looks: bool) -> list[tuple[Unfilled, Looks]]:
    try:
        parts = {} if data.startswith(XLS) else _xml_parts(data)
        sheets = list(_sheets(data, parts.get("content.xml"), skip))
        tables = {name: rows for name, rows, *_ in sheets if rows}
        looks = _looks(data, parts, tables) if with_looks else {}
        return [(sheet, looks.get(sheet[0], Looks())) for sheet in sheets]
    except (overnight.BadInput, MemoryError):
        raise
    except BaseException as error:  # A panic in Rust is not an Exception.
        # Calamine has no classes for these two.
        if "Cell limit exceeded" in str(error):
            raise overnight.BadInput(TOO_MANY_CELLS) from None
        if "PyObject pointer is null" in str(error):
            raise MemoryError from None
        cause = f"not a workbook, or a damaged one ({error!s:.100})"
        if data.startswith(XLS):
            cause = f"this workbook has a password, or is damaged ({error!s:.100})"
            cause += ": save it as .xlsx without one"
        raise overnight.BadInput(cause) from None


def _looks(data: bytes, parts: dict[str, bytes], sheets: Mapping[str, Rows]) -> dict[str, Looks]:
    if data.startswith(XLS):
        return xls.read_looks(data, sheets)
    return (ods.read_looks if "content.xml" in parts else xlsx.read_looks)(parts, sheets)


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise overnight.BadInput(TOO_MANY_CELLS)


def _check_bytes(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise overnight.BadInput(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB")


def _sheets(data: bytes, content: bytes | None, skip: Container[str]) -> Iterator[Unfilled]:
    import python_calamine as calamine

    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    ods_merges, cells, letters = _ods_merges(content) if content else {}, 0, 0
    for about in book.sheets_metadata:
        if about.typ != calamine.SheetTypeEnum.WorkSheet or about.name in skip:
            yield about.name, [], False, []
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=not content)
        check_cells(cells := cells + (sheet.total_height + 1) * (sheet.total_width + 1))
        rows: list[list[Cell]] = [
            [cell.value if isinstance(cell, calamine.CellError) else _meant(cell) for cell in row]
            for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
        ]
        _check_bytes(letters := letters + sum(len(c) for r in rows for c in r if type(c) is str))
        ranges = [] if content else sheet.merged_cell_ranges
        merges = [(top, left, bottom - top + 1) for (top, left), (bottom, _) in ranges]
        hidden = about.visible != calamine.SheetVisibleEnum.Visible
        yield about.name, rows, hidden, merges or ods_merges.get(about.name, [])


def _meant(cell: Cell) -> Cell:
    if type(cell) is float and not math.isfinite(cell):
        return "#NUM!"
    # In an ods file, Calamine leaves a time of 24 hours or more as the file's own text.
    if type(cell) is str and cell.startswith("PT") and (found := _ODS_DURATION.fullmatch(cell)):
        span = dt.timedelta(
            hours=int(found[1]), minutes=int(found[2]), seconds=round(float(found[3]), 3)
        )
        # So is a date and time whose format shows only the time.
        return _DAY_ZERO + span if span.days > 10_000 else span
    return cell


def _xml_parts(data: bytes) -> dict[str, bytes]:
    """Reading each part to its end tests its checksum, so that damage is not taken for data."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = [
            part for part in archive.infolist() if part.filename.lower().endswith((".xml", ".rels"))
        ]
        _check_bytes(sum(part.file_size for part in parts))
        found = {part.filename: archive.open(part).read(part.file_size) for part in parts}
    if any(b"<!DOCTYPE" in xml for xml in found.values()):
        raise ValueError("it holds a document type declaration")
    return found


def _ods_merges(content: bytes) -> dict[str, list[Merge]]:
    """By sheet. Calamine gives the merged cells of every format but this."""
    found: dict[str, list[Merge]] = {}
    sheet, row, next_row, column = "", 0, 0, 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal sheet, row, next_row, column
        if tag == "table:table":
            sheet, next_row = attributes.get("table:name", ""), 0
        elif tag == "table:table-row":
            row, column = next_row, 0
            next_row += int(attributes.get("table:number-rows-repeated", 1))
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            if (height := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                found.setdefault(sheet, []).append((row, column, height))
            column += int(attributes.get("table:number-columns-repeated", 1))

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.Parse(content, True)
    return found


def fill_down(rows: Sequence[list[Cell]], merges: Iterable[Merge]) -> dict[tuple[int, int], int]:
    """A name that is merged over five rows belongs to all five."""
    filled, merged = 0, {}
    for top, column, height in merges:
        if top < len(rows) and column < len(rows[top]) and rows[top][column] != "":
            covered = rows[top : top + height]
            check_cells(filled := filled + len(covered))
            for at, row in enumerate(covered, top):
                row += [""] * (column + 1 - len(row))
                row[column], merged[at, column] = rows[top][column], top
    return merged
