"""Tells the user of what a sheet may seem to say, and is not read so, such as comments."""

from __future__ import annotations

from collections.abc import Container, Iterable

from overnight.models.tabular.sheets import Sheet, column_letters
from overnight.models.tabular.table import Notes
from overnight.models.words import listed


def places_of(sheet: Sheet, spots: Iterable[tuple[int, int]]) -> str:
    """As in "sheet 'Stops', cell A2 and B7". Empty if there are none."""
    names = listed((f"{column_letters(column)}{row + 1}" for row, column in sorted(spots)), 20)
    return names and f"sheet '{sheet.name}', cell {names}"


def check_unread(
    sheet: Sheet, notes: Notes, top: int, columns: Container[int], left_out: Container[int] = ()
) -> None:
    """`top` is the header's row, `columns` are those that are read, and `left_out` are rows."""

    def in_body(spots: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
        return [(row, at) for row, at in spots if row > top and row not in left_out]

    formulas = (spot for spot in in_body(sheet.looks.without_value) if spot[1] in columns)
    if where := places_of(sheet, formulas):
        advice = "open the file in a spreadsheet program, have it recalculate, and save it"
        notes.faults.add(where, f"a formula whose value was never saved: {advice}")
    if where := places_of(sheet, (s for s in in_body(sheet.looks.raised) if s[1] in columns)):
        notes.faults.add(
            where, "has a raised digit, which would be read as part of it: delete that"
        )
    # The user's own columns too, since the result shows them.
    headed = (
        at
        for at in sheet.looks.hidden_columns
        if at in columns or any(sheet.rows[top][at : at + 1])
    )
    hidden = map(column_letters, headed)
    if names := listed(hidden, 20):
        notes.remarks.append(
            f"Read like the others, although hidden: sheet '{sheet.name}', column {names}."
        )
    if where := places_of(sheet, in_body(sheet.looks.commented)):
        notes.remarks.append(f"Comments are not read, and not kept in the result: {where}.")
