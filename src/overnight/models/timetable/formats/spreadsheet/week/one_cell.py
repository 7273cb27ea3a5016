"""A whole week in one cell, for CSV: `Mon-Fri 8:00-8:45, break, 8:50-9:35; Sat 8:00-8:45`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from overnight.models.tabular.cells import Cell, Unreadable, quoted, tidy
from overnight.models.tabular.clocks import RANGE
from overnight.models.tabular.sheets import Sheet
from overnight.models.tabular.table import Notes, Table
from overnight.models.timetable.formats.json.week import BREAK_SECONDS
from overnight.models.timetable.formats.spreadsheet import schema
from overnight.models.timetable.formats.spreadsheet.resources.names import joined
from overnight.models.timetable.formats.spreadsheet.spelling import Spelling
from overnight.models.timetable.formats.spreadsheet.week.timeslots import (
    Week,
    default_week,
    read_timeslots,
)
from overnight.models.timetable.formats.twelve_hour import unmistakable
from overnight.models.timetable.school import Timeslot

_DAYS_AND_TIMES = re.compile(r"(?:(.*?):? )??(\d{1,2}[:.h]\d\d.*)")
_BREAKS = {"break": "yes", "lunch": "yes", "no break": "no"}


def read_bell_times(lessons: Table) -> Week | None:
    """The cells of that column, read as the rows of a Timeslots sheet."""
    cells = {tidy(row.cell(schema.BELL_TIMES)): row for row in lessons}
    if not (rows := [row for text, row in cells.items() if text]):
        return None
    lines = [line for row in rows for line in row.read_list(schema.BELL_TIMES, _lines)]
    sheet, notes = Sheet("", [["Day", "Start", "Break after"], *lines]), Notes()
    week = read_timeslots(list(Table(sheet, schema.TIMESLOTS, notes)))
    for _, cause in notes.faults:
        rows[0].fault(schema.BELL_TIMES, re.sub(r" in row \d+$", "", cause))
    periods = [replace(period, row=None) for today in week.slots.values() for period in today]
    return Week(week.days, periods, week.cycle)


def _lines(cell: Cell) -> list[list[Cell]]:
    lines: list[list[Cell]] = []
    for part in filter(None, map(tidy, re.split(r"[;\n]", str(cell)))):
        found = _DAYS_AND_TIMES.fullmatch(part)
        for piece in filter(None, map(tidy, found[2].split(",") if found else [part])):
            if found and piece.lower() in _BREAKS:
                lines[-1][2] = _BREAKS[piece.lower()]
            elif found and len(RANGE.split(piece)) == 2:
                lines.append([found[1] or "", piece, ""])
            else:
                example = "'Mon-Fri 8:00-8:45, 8:50-9:35; Sat 8:00-8:45'"
                raise Unreadable(f"{quoted(piece)} is not a period: write the week as {example}")
    return lines


def write_bell_times(spelling: Spelling) -> str:
    """Empty for the default week."""
    school = spelling.school
    alike: list[tuple[list[int], str]] = []
    for day, today in enumerate(school.day_slots):
        text = ", ".join(_pieces([school.timeslots[index] for index in today]))
        if alike and alike[-1][1] == text:
            alike[-1][0].append(day)
        else:
            alike.append(([day], text))
    week = joined(
        f"{name} {text}" for days, text in alike if text for name in spelling.day_ranges(days)
    )
    usual = ", ".join(_span(p.start, p.end) for p in default_week().slots["Monday"])
    return "" if week == f"Mon-Fri {usual}" else week


def _pieces(today: list[Timeslot]) -> Iterator[str]:
    for timeslot, later in zip_longest(today, today[1:]):
        yield _span(timeslot.start, timeslot.end)
        if later and timeslot.break_after != (later.start - timeslot.end >= BREAK_SECONDS):
            yield "break" if timeslot.break_after else "no break"


def _span(start: int, end: int) -> str:
    return f"{unmistakable(start)}-{unmistakable(end)}"
