"""Rows of a workbook that are hidden or struck through, which may or may not be meant to go."""

from __future__ import annotations

from collections.abc import Collection

import overnight
from overnight.models.tabular.cells import tidy
from overnight.models.tabular.table import Row, Table, grouped
from overnight.models.tabular.unread import places_of
from overnight.models.words import listed

_ANSWERS = (("Leave them out", "skip"), ("Plan them", "plan"))
_QUESTION = overnight.Remedy("What of rows that are hidden or struck out?", "hidden_rows", _ANSWERS)
STRUCK = "is struck through: empty the cell, or take the line off"
PARTLY_STRUCK = "is partly struck through: delete what no longer holds, or take the line off"


def unmarked(table: Table, rows: list[Row], read: Collection[int], choice: object) -> list[Row]:
    """The rows to plan. `read` has the columns that are planned with."""
    looks, faults = table.sheet.looks, table.notes.faults
    if choice != "plan":
        rows = _without_marked(table, rows, read, skip=choice == "skip")
        if looks.strikes_by_rule:
            cause = (
                "conditional formatting may strike rows through, and Overnight cannot see which."
            )
            advice = "Delete the rows that are not to be planned, and set hidden_rows=plan"
            faults.add(f"sheet '{table.sheet.name}'", f"{cause} {advice}", "--param")
    planned = {row.index for row in rows}
    for row, at in looks.partly_struck:
        if row in planned and at in read:
            faults.add(table.place(row, at), PARTLY_STRUCK)
    return rows


def _without_marked(
    table: Table, rows: list[Row], read: Collection[int], *, skip: bool
) -> list[Row]:
    looks = table.sheet.looks
    hidden, struck = set(looks.hidden_rows), grouped(looks.struck)
    partly = grouped(looks.partly_struck)
    marked: dict[int, str] = {}
    own: list[tuple[int, int]] = []
    for row in rows:
        cells = {at for at in struck.get(row.index, ()) if tidy(row.at(at))}
        filled = sum(bool(tidy(cell)) for cell in row.cells)
        if row.index in hidden:
            marked[row.number] = "hidden"
        elif table.columns.get("name") in cells or 2 * len(cells) > filled:
            marked[row.number] = "struck through"
        else:
            for at in sorted(cells.intersection(read)):
                table.notes.faults.add(table.place(row.index, at), STRUCK)
            own += [
                (row.index, at) for at in {*cells, *partly.get(row.index, ())} if at not in read
            ]
    if where := places_of(table.sheet, own):
        table.notes.remarks.append(f"Planned, although a cell is struck through: {where}.")
    for how, numbers in grouped((how, str(number)) for number, how in marked.items()).items():
        where = f"sheet '{table.sheet.name}', row {listed(numbers, 20)}"
        if skip:
            table.notes.remarks.append(f"Left out, as {how}: {where}.")
        else:
            cause = f"{how}. To plan such rows set hidden_rows=plan, or to leave them out"
            table.notes.faults.add(where, f"{cause} set hidden_rows=skip", "--param", [_QUESTION])
    return [row for row in rows if not skip or row.number not in marked]
