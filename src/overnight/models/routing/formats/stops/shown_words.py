"""The words that a cell's number format shows, which count as if they were typed."""

from __future__ import annotations

import re
from collections.abc import Callable

from overnight.models.routing.formats.stops.cells import is_unit
from overnight.models.routing.formats.stops.values import Values
from overnight.models.tabular.cells import NOTHING, Cell, plain, quoted, tidy
from overnight.models.tabular.sheets import Sheet
from overnight.models.tabular.table import Notes, grouped
from overnight.models.tabular.unread import places_of


def show_units(
    sheet: Sheet, notes: Notes, values: Values, is_amount: Callable[[int, int], bool]
) -> None:
    """Puts the unit into each amount's cell, by row and column. Refuses any other word."""
    unknown: list[tuple[str, tuple[int, int]]] = []
    for row, at, before, after in sheet.looks.words:
        cell, words = sheet.rows[row][at], plain(f"{before} {after}").removesuffix(".")
        if isinstance(cell, float | int) and is_amount(row, at):
            if is_unit(unit := plain(values.of(words))):
                # Three decimals could be taken for thousands.
                sheet.rows[row][at] = f"{cell:.{0 if cell == int(cell) else 9}f} {unit}"
            elif unit != NOTHING:
                unknown.append((words, (row, at)))
    for words, spots in grouped(unknown).items():
        cause = f"its number format shows {quoted(words)}, which is no known unit. To read the bare"
        cause += (
            f' number set values="{words}=-", or for a unit such as t or h set values="{words}=t"'
        )
        notes.faults.add(places_of(sheet, spots), cause, "--param")


def shown_time(cell: Cell, before: str, after: str) -> Cell:
    """As in `before 10:00`. A date in front is left for the reader of dates."""
    return cell if re.match(r"\d{4}-", text := tidy(cell)) else f"{before} {text} {after}".strip()
