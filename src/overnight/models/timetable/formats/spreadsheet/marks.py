"""What people mark in a table besides its values: dashes, lines through cells, and hidden rows."""

from __future__ import annotations

from overnight.models.tabular.cells import is_nothing, tidy
from overnight.models.tabular.table import Table, grouped
from overnight.models.tabular.unread import check_unread, places_of
from overnight.models.timetable.formats.spreadsheet import schema
from overnight.models.words import listed

_WHEN = ("Day", "Period", "Start", "End", "From", "To")
# Elsewhere a dash has a meaning, such as no teacher or no room.
_DASH_IS_EMPTY = {
    schema.LESSONS.title: (*_WHEN, "Length", "Course key"),
    schema.TEACHERS.title: ("Home room",),
    schema.GROUPS.title: ("Home room",),
    schema.UNAVAILABLE.title: _WHEN,
    schema.RULES.title: _WHEN,
    schema.HOLIDAYS.title: ("To",),
}


def clear_dashes(table: Table) -> None:
    for heading in table.columns.keys() & _DASH_IS_EMPTY.get(table.form.title, ()):
        for row in table:
            if is_nothing(row.cell(heading)):
                row.cells[table.columns[heading]] = ""


def check_looks(table: Table) -> None:
    """A line through a cell may mean "cancelled" or "done". Rows that a filter hides count."""
    looks, headings = table.sheet.looks, {at: name for name, at in table.columns.items()}
    struck = grouped([*looks.struck, *looks.partly_struck])
    hidden, numbers = set(looks.hidden_rows), []
    for row in table if struck or hidden else ():
        filled = (at for at in struck.get(row.index, ()) if at in headings and tidy(row.at(at)))
        if (at := next(filled, None)) is not None:
            advice = "delete what no longer holds, or take the line off"
            row.fault(headings[at], f"is struck through: {advice}")
        if row.index in hidden:
            numbers.append(str(row.number))
    if numbers:
        where = f"sheet '{table.sheet.name}', row {listed(numbers, 20)}"
        table.notes.remarks.append(f"Read like the others, although hidden: {where}.")
    if looks.strikes_by_rule:
        table.notes.remarks.append(
            f"Every row of sheet '{table.sheet.name}' is read, "
            "even one that its conditional formatting strikes through."
        )
    worded = ((row, at) for row, at, *_ in looks.words if row > table.top and at in headings)
    if where := places_of(table.sheet, worded):
        table.notes.remarks.append(f"Read without the words that a number format adds: {where}.")
    table.sheet.show_codes(set(table.others))
    check_unread(table.sheet, table.notes, table.top, headings)
