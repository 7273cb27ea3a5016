"""A CSV file as spreadsheets and people save it: any separator, and a title above the header."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from unicodedata import normalize

import overnight
from overnight.models.csv_text import SEPARATORS, read_rows

MAX_ROWS_ABOVE_HEADER = 30
_UNIT = re.compile(r"[(\[](.*?)[)\]]|(?<=[ _])(kg|mins?|minutes|hours|seconds|secs?|deg)$")


@dataclass(frozen=True)
class Sheet:
    separator: str
    header: list[str]
    starts_file: bool
    # Each row that is not empty, with its number as a spreadsheet shows it.
    rows: Iterator[tuple[int, list[str]]]


def find_sheet(text: str, is_header: Callable[[list[str]], bool]) -> Sheet | None:
    for separator in SEPARATORS:
        rows = _rows(text, separator)
        try:
            for number, cells in islice(rows, MAX_ROWS_ABOVE_HEADER):
                if is_header(cells):
                    return Sheet(separator, cells, number == 1, rows)
        except overnight.BadInput:
            continue
    return None


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    for number, row in enumerate(read_rows(text, separator), 1):
        if any(cells := [" ".join(normalize("NFC", cell).split()) for cell in row]):
            yield number, cells


def heading(cell: str) -> tuple[str, str]:
    """`Service time (min)` as `servicetime` and `min`."""
    cell = cell.casefold()
    unit = _UNIT.search(cell)
    return re.sub(r"[\W_]", "", _UNIT.sub("", cell)), (unit[1] or unit[2] or "") if unit else ""
