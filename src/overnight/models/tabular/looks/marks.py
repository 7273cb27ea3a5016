"""The looks of one sheet, in whichever kind of file."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from overnight.models.tabular.cells import Cell
from overnight.models.tabular.looks.number_formats import NumberFormat, as_code, words_around

Rows = Sequence[Sequence[Cell]]
_CUBIC = re.compile(r"(m|ft)3\W*$")


class Piece(NamedTuple):
    """Of a cell's text."""

    # None is as the cell's style says.
    is_struck: bool | None = None
    # Whether it has a digit above the line, as a footnote's mark is.
    is_raised: bool = False

    def with_text(self, text: str) -> Piece:
        return Piece(self.is_struck, self.is_raised and any(map(str.isdecimal, text)))


Pieces = Collection[Piece]


class Style(NamedTuple):
    is_struck: bool = False
    number_format: NumberFormat = ()


PLAIN = Style()


@dataclass
class Looks:
    """Rows and columns count from 0."""

    hidden_rows: list[int] = field(default_factory=list)
    struck: list[tuple[int, int]] = field(default_factory=list)
    partly_struck: list[tuple[int, int]] = field(default_factory=list)
    # A row, a column, and what the cell's format shows before and after its number, such as "kg".
    words: list[tuple[int, int, str, str]] = field(default_factory=list)
    # A whole number that its format shows as a code, such as `00105` or `SO-105`.
    codes: list[tuple[int, int, str]] = field(default_factory=list)
    raised: list[tuple[int, int]] = field(default_factory=list)
    hidden_columns: list[int] = field(default_factory=list)
    commented: list[tuple[int, int]] = field(default_factory=list)
    # Formulas that no program has worked out, as in a file that a script wrote.
    without_value: list[tuple[int, int]] = field(default_factory=list)
    # Whether conditional formatting strikes cells through. Only a spreadsheet program knows which.
    strikes_by_rule: bool = False

    def add(self, rows: Rows, row: int, column: int, style: Style, pieces: Pieces = ()) -> None:
        if not (0 <= row < len(rows) and 0 <= column < len(rows[row])):
            return
        if (cell := rows[row][column]) == "":
            return
        lines = {style.is_struck if line is None else line for line, _ in pieces or [Piece()]}
        if any(lines):
            (self.struck if all(lines) else self.partly_struck).append((row, column))
        if any(piece.is_raised for piece in pieces) and not _CUBIC.search(str(cell)[-20:]):
            self.raised.append((row, column))
        if any(words := words_around(cell, style.number_format)):
            self.words.append((row, column, *words))
        if code := as_code(cell, style.number_format):
            self.codes.append((row, column, code))
