"""The looks of one sheet, in whichever kind of file."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from overnight.models.tabular.cells import Cell
from overnight.models.tabular.looks.number_formats import NumberFormat, words_around

Rows = Sequence[Sequence[Cell]]
# Of each piece of a cell's text, whether it is struck through. None is as the cell's style says.
Strikes = Collection[bool | None]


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
    commented: list[tuple[int, int]] = field(default_factory=list)
    # Formulas that no program has worked out, as in a file that a script wrote.
    without_value: list[tuple[int, int]] = field(default_factory=list)
    # Whether conditional formatting strikes cells through. Only a spreadsheet program knows which.
    strikes_by_rule: bool = False

    def add(self, rows: Rows, row: int, column: int, style: Style, strikes: Strikes = ()) -> None:
        if not (0 <= row < len(rows) and 0 <= column < len(rows[row])) or rows[row][column] == "":
            return
        pieces = {style.is_struck if each is None else each for each in strikes or [None]}
        if any(pieces):
            (self.struck if all(pieces) else self.partly_struck).append((row, column))
        if any(words := words_around(rows[row][column], style.number_format)):
            self.words.append((row, column, *words))
