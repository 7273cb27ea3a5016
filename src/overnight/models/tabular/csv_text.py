"""CSV as spreadsheet programs save and open it, for the models that read and write it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial

import overnight
from overnight.models.tabular.cells import Cell

SEPARATORS = ",;\t|"

# What a spreadsheet program would run as a formula, after any apostrophes of the text's own.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_PLAIN_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?|-")


def read_rows(text: str, separator: str) -> Iterator[list[Cell]]:
    """Every row, the empty ones too, without the apostrophes that `write_rows` adds."""
    lines = io.StringIO(text, newline="").readlines()
    parse = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    reader, first_line, number = parse(lines), 0, 1
    try:
        for row in reader:
            # A stray quote would swallow the rows below it, so a row of many lines must be exact.
            if reader.line_num > first_line + 1:
                next(parse(lines[first_line : reader.line_num], strict=True))
            first_line, number = reader.line_num, number + 1
            yield [_unguarded(cell) for cell in row]
    except csv.Error as error:
        cause = f"not CSV ({error}): is a closing quote missing?"
        raise overnight.BadInput(cause, place=f"row {number}") from None


def write_rows(rows: Iterable[Iterable[str]], separator: str = ",") -> str:
    """Text that looks like a formula gets a leading apostrophe, so that it stays text."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(map(_guarded, row) for row in rows)
    # Without the byte-order mark, Excel reads accented names in the system's old code page.
    return "\N{BYTE ORDER MARK}" + text.getvalue()


def _guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
