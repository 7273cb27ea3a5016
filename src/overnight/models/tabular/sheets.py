"""A file of text, or a workbook, as named sheets of cells."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Container
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice

import overnight
from overnight.models.tabular.cells import Cell, keyword, plain
from overnight.models.tabular.csv_text import SEPARATORS, read_rows
from overnight.models.tabular.headings import Form, Renames, read_renames
from overnight.models.tabular.looks.marks import Looks
from overnight.models.tabular.parser_process import parse_in_child
from overnight.models.tabular.workbooks import MAX_COLUMNS, XLS, ZIP, check_cells

TEXT_FORMATS = ("csv", "tsv", "txt")
FORMATS = (*TEXT_FORMATS, "xlsx", "xlsm", "xls", "ods")
MAX_FLAT_BYTES = 16 * 2**20
HEADER_WITHIN_ROWS = 50

_HEAD_BYTES = 100_000


@dataclass(frozen=True)
class Sheet:
    """Rows from the top left corner on. The one sheet of a text file has no name."""

    name: str
    rows: list[list[Cell]]
    hidden: bool = False
    # Empty in a workbook.
    separator: str = ""
    renames: Renames = field(default_factory=dict)
    # For the row and column of each cell that is merged downwards, the row where that begins.
    merged: dict[tuple[int, int], int] = field(default_factory=dict)
    looks: Looks = field(default_factory=Looks)

    @property
    def meant_name(self) -> str:
        """What the param `columns` calls it, or else its own name."""
        return self.renames.get(keyword(self.name), ("", self.name))[1]

    @property
    def title(self) -> str:
        return keyword(self.meant_name)

    def header(self, form: Form) -> tuple[int, set[str]]:
        """The row with the most of the form's headings, or else the first full one; and which."""
        rows = [row[:MAX_COLUMNS] for row in self.rows[:HEADER_WITHIN_ROWS]]
        found = [form.headings_in(row, self.renames) for row in rows]
        counts = [len(headings) for headings in found]
        widths = [sum(cell != "" for cell in row) for row in rows]
        most, widest = max(counts, default=0), max(widths, default=0)
        if not most:
            return next((at for at, n in enumerate(widths) if 2 * n > widest), 0), set()
        best = [at for at, count in enumerate(counts) if count == most]
        # Above a table of one column, a title such as "Rooms" looks like its header.
        if most == 1 and len(best) > 1 and not any(widths[best[0] + 1 : best[1]]):
            del best[0]
        # Under headings in another language, a value such as "Depot" looks like the only heading.
        if most == 1 and _has_numbers(rows[best[0]]):
            for at in range(best[0]):
                if widths[at] >= widths[best[0]] and not _has_numbers(rows[at]):
                    return at, set()
        return best[0], found[best[0]]

    def show_codes(self, columns: Container[int]) -> None:
        """A phone number or a postcode that is kept as a number gets back its zeros and signs."""
        for row, at, code in self.looks.codes:
            if at in columns:
                self.rows[row][at] = code

    def place(self, row: int, column: int | None = None) -> str:
        where = f"row {row + 1}" if column is None else f"cell {column_letters(column)}{row + 1}"
        return f"sheet '{self.name}', {where}" if self.name else where


def _has_numbers(row: list[Cell]) -> bool:
    return any(re.fullmatch(r"-?\d[\d.,]*", plain(cell)) for cell in row)


def column_letters(column: int) -> str:
    higher, last = divmod(column, 26)
    return (column_letters(higher - 1) if higher else "") + chr(ord("A") + last)


def read_sheets(
    source: overnight.Source, form: Form, skip: Collection[str] = (), *, with_looks: bool = False
) -> list[Sheet]:
    """The form's headings help to tell a separator. A sheet to skip may come back empty."""
    renames = read_renames(source.params)
    if _is_text(source):
        _check_size(source.data)
        text = source.text()
        separator = _separator(text[:_HEAD_BYTES], form, renames)
        check_cells(text.count(separator) + text.count("\n") + text.count("\r"))
        return [Sheet("", list(read_rows(text, separator)), False, separator, renames)]
    if source.data.startswith(XLS):
        _check_size(source.data)
    return [
        Sheet(name, rows, hidden, renames=renames, merged=merged, looks=looks)
        for name, rows, hidden, merged, looks in parse_in_child(
            source.data, skip, with_looks=with_looks
        )
    ]


def read_tops(source: overnight.Source, form: Form) -> list[Sheet]:
    """The top of each sheet, to tell which model a file is for. The reader reports faults."""
    try:
        renames = read_renames(source.params)
        if _is_text(source):
            head = source.data[:_HEAD_BYTES].decode("utf-8-sig", errors="replace")
            return [_head(head, _separator(head, form, renames), renames)]
        return [replace(sheet, renames=renames) for sheet in _workbook_tops(source.data)]
    except overnight.BadInput:
        return []


@lru_cache(maxsize=1)
def _workbook_tops(data: bytes) -> list[Sheet]:
    """Every model asks about the same workbook in turn."""
    with suppress(overnight.BadInput):
        parsed = parse_in_child(data, ())
        return [Sheet(name, rows[: 2 * HEADER_WITHIN_ROWS], hid) for name, rows, hid, *_ in parsed]
    return []


def _is_text(source: overnight.Source) -> bool:
    """Programs export text under the name .xls, and people rename workbooks."""
    return source.format in (*TEXT_FORMATS, "xls") and not source.data.startswith((ZIP, XLS))


def _check_size(data: bytes) -> None:
    if len(data) > MAX_FLAT_BYTES:
        raise overnight.BadInput(f"larger than the limit of {MAX_FLAT_BYTES >> 20} MB")


def _separator(head: str, form: Form, renames: Renames) -> str:
    """The one that shows the most known headings, and then the most rows of one width."""

    def fitness(separator: str) -> tuple[int, int, int]:
        sheet = _head(head, separator, renames)
        widths = Counter(len(row) for row in sheet.rows if len(row) > 1)
        width, rows = widths.most_common(1)[0] if widths else (0, 0)
        return len(sheet.header(form)[1]), rows, width

    return max(SEPARATORS, key=fitness)


def _head(text: str, separator: str, renames: Renames) -> Sheet:
    rows: list[list[Cell]] = []
    with suppress(overnight.BadInput):
        rows += islice(read_rows(text, separator), 2 * HEADER_WITHIN_ROWS)
    return Sheet("", rows, False, separator, renames)
