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
                sheet.rows[row][at] = f"{_typed(cell)} {unit}"
            elif unit != NOTHING:
                unknown.append((words, (row, at)))
    for words, spots in grouped(unknown).items():
        cause = f"its number format shows {quoted(words)}, which is no known unit. Say which it is,"
        cause += f' such as t, h or mi, or - for none: set values="{words}=..."'
        notes.faults.add(places_of(sheet, spots), cause, "--param")


def shown_time(cell: Cell, before: str, after: str) -> Cell:
    """As in `before 10:00`. A date in front is left for the reader of dates."""
    return cell if re.match(r"\d{4}-", text := tidy(cell)) else f"{before} {text} {after}".strip()


def shown_angle(cell: Cell, before: str, after: str) -> Cell:
    hemisphere = re.fullmatch(r"\W*([nsew])\W*", plain(before + after))
    return f"{tidy(cell)} {hemisphere[1]}" if hemisphere else cell


def shown_money(cell: Cell, before: str, after: str) -> Cell:
    """Any currency will do, but not its small coin, nor a price of something else."""
    found = re.search(r"^(p|c|ct|cents?|pence)\b.*|(/|\bper )\s*(km|mi|miles?)\b", plain(after))
    return f"{_typed(cell)} {found[0]}" if found and isinstance(cell, float | int) else cell


def _typed(number: float) -> str:
    text = f"{number:.9f}".rstrip("0").removesuffix(".")
    # Three decimals could be taken for thousands.
    return text + "0" * (text[-4:-3] == ".")
