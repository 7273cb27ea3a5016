"""The school's week: from the Timeslots sheet, one cell, the lessons' times or the default."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, zip_longest

from overnight.models.tabular.cells import (
    Cell,
    Unreadable,
    clock_text,
    numbering,
    plain,
    quoted,
    tidy,
    yes,
)
from overnight.models.tabular.clocks import DAY, HOUR, NOON, RANGE, clock, half
from overnight.models.tabular.numbers import whole
from overnight.models.tabular.sheets import Sheet
from overnight.models.tabular.table import Notes, Row, Table, grouped
from overnight.models.tabular.weekdays import WEEKDAYS, english_weekday
from overnight.models.timetable.formats.spreadsheet import schema
from overnight.models.timetable.formats.spreadsheet.entries import Entries
from overnight.models.timetable.formats.spreadsheet.origin import origin_of
from overnight.models.timetable.formats.spreadsheet.week.days import days_of, weekdays
from overnight.models.timetable.formats.twelve_hour import (
    Typed,
    in_order,
    on_the_clock,
)
from overnight.models.timetable.school import limits
from overnight.models.timetable.school.cycle import Cycle
from overnight.models.words import counted

DEFAULT_STARTS = ("8:30", "9:20", "10:10", "11:00", "12:45", "13:35", "14:25", "15:15")
DEFAULT_MINUTES = 45
DEFAULT_WEEK = (
    "Monday to Friday, with 8 periods of 45 minutes from 08:30 to 16:00 and lunch after the fourth"
)

_BREAK = re.compile(r"\b(break|lunch|lunchtime|recess|interval)\b", re.IGNORECASE)
_BESIDE = re.compile(r"\b(before|after|pre|post)\b", re.IGNORECASE)
TO_TEACH_IN = "To have lessons in such a row, write yes or no under a column 'Break after'"
# A day may be named by its date, as in `04.01. 8:00-8:45`.
_DAYS_AND_TIMES = re.compile(r"(?:(.*?):? )??(\d{1,2}[:.h]\d\d(?![\d.:]* \d).*)")
_BREAK_AFTER = {"break": "yes", "lunch": "yes", "no break": "no"}


@dataclass(frozen=True)
class Period:
    day: str
    start: int
    end: int
    name: str = ""
    break_after: bool | None = None
    row: Row | None = field(default=None, compare=False)

    @property
    def id(self) -> str:
        return f"{self.day} {clock_text(self.start)}"


class Week:
    def __init__(
        self, days: Sequence[str], slots: Sequence[Period], cycle: Cycle | None = None
    ) -> None:
        self.days, self.cycle = list(days), cycle
        # The rows of the Timeslots sheet that are breaks, and not periods.
        self.breaks: list[Period] = []
        by_day = grouped((slot.day, slot) for slot in sorted(slots, key=lambda slot: slot.start))
        self.slots = {day: by_day.get(day, []) for day in days}

    def entries(self) -> Entries:
        entries = Entries()
        for slot in (slot for today in self.slots.values() for slot in today):
            value = {
                "id": slot.id,
                "dayOfWeek": slot.day,
                "startTime": clock_text(slot.start),
                "endTime": clock_text(slot.end % DAY),
                "name": slot.name or None,
                "breakAfter": slot.break_after,
                "periodNumber": slot.row and slot.row.read("Number in day", period_number, None),
                "origin": slot.row and origin_of(slot.row),
            }
            entries.add(slot.row, value)
        return entries


def period_number(cell: Cell) -> int:
    return whole(cell, 1, limits.PERIODS_PER_DAY)


def default_week() -> Week:
    starts = list(map(clock, DEFAULT_STARTS))
    days = WEEKDAYS[:5]
    return Week(days, [Period(day, at, at + DEFAULT_MINUTES * 60) for day in days for at in starts])


def _typed_hours(row: Row) -> Typed | None:
    """From Start and End, or from one cell such as `8:30-9:15`."""

    def both(cell: Cell) -> Typed | None:
        if len(ends := RANGE.split(tidy(cell))) == 2:
            first, last = ends
            start, end = clock(first), clock(last)
        else:
            first, last, start = tidy(cell), tidy(row.cell("End")), clock(cell)
            end = row.read("End", clock, -1) if row.require("End") else -1
        told = half(first) or "am" * (half(last) == "am" and start < end)
        return None if end < 0 else Typed(start, end, told)

    return row.read("Start", both, None) if row.require("Start") else None


def read_timeslots(rows: Sequence[Row]) -> Week:
    days, days_by_row, cycle = days_of(rows)
    typed: dict[str, list[tuple[Row, Typed]]] = {day: [] for day in days}
    for row, its_days in zip(rows, days_by_row, strict=True):
        if hours := _typed_hours(row):
            for day in its_days:
                typed[day].append((row, hours))
    breaks, periods, pauses = _breaks(rows), list[Period](), list[Period]()
    for day, its in typed.items():
        today = []
        for (row, _), (start, end) in zip(its, on_the_clock([t for _, t in its]), strict=True):
            break_after = row.read("Break after", yes, None)
            today.append((row, Period(day, start, end, row.text("Name"), break_after, row)))
        today.sort(key=lambda pair: pair[1].start)
        _check_day(today, breaks)
        for (row, period), later in zip_longest(today, today[1:]):
            if later and later[0].index in breaks:
                period = replace(period, break_after=True)
            (pauses if row.index in breaks else periods).append(period)
    week = Week(days, periods, cycle)
    week.breaks = pauses
    return week


def _check_day(today: list[tuple[Row, Period]], breaks: set[int]) -> None:
    for (first, earlier), (row, later) in pairwise(today):
        pauses = (first.index in breaks) + (row.index in breaks)
        if later.start < earlier.end and pauses < 2:
            cause = f"{_hours(later)} overlaps {_hours(earlier)} in row {first.number}"
            row.fault("Start", cause + ". To close a period, use an Unavailable sheet" * pauses)
    for row, period in [x for x in today if x[0].index not in breaks][limits.PERIODS_PER_DAY :]:
        row.fault("", f"{period.day} has more than the limit of {limits.PERIODS_PER_DAY} periods")


def _breaks(rows: Sequence[Row]) -> set[int]:
    """The indexes of the rows that are breaks."""
    unnumbered = _outside_numbering([plain(row.cell("Name")) for row in rows])
    found = [
        row
        for at, row in enumerate(rows)
        if not row.has("Break after") and (at in unnumbered or _says_break(row))
    ]
    # 'P4 / Lunch' may be a period in which some classes eat.
    names = (r.text("Name") for r in found if not _says_break(r) or numbering(r.cell("Name")))
    remark = f"Taken as breaks, and not as periods: {{}}. {TO_TEACH_IN}."
    rows[0].table.notes.remark(remark, (quoted(n) if n else "rows with no name" for n in names))
    return {row.index for row in found}


def _outside_numbering(names: list[str]) -> set[int]:
    """The positions of names that interrupt numbered periods: `Pause`, `Pause 1` or a blank."""
    numbers = list(map(numbering, names))
    if max(sum(map(bool, numbers)), names.count("")) < 2:
        return set()
    words = [tuple(re.findall(r"\b(?![ivx]+\b)\w{3,}", re.sub(r"\d", " ", n))) for n in names]
    series = Counter(its for its, number in zip(words, numbers, strict=True) if number)
    usual = max(series, key=lambda its: (series[its], -len(its)), default=())
    taken = {number for its, number in zip(words, numbers, strict=True) if its == usual}

    def is_outside(at: int) -> bool:
        beside = [other for other in (at - 1, at + 1) if 0 <= other < len(names)]
        if not numbers[at]:
            return bool(names[at]) or sum(bool(numbers[other]) for other in beside) == 2
        # 'Afternoon 1' next to 'Afternoon 2' is a period: two breaks are never neighbours.
        is_alone = all(words[other] != words[at] for other in beside)
        return is_alone and not set(words[at]) <= set(usual) and numbers[at] in taken

    return set(filter(is_outside, range(len(names))))


def _says_break(row: Row) -> bool:
    """By its name, or by a column of the user's own, such as 'Type'."""
    named = _BREAK.search(name := row.text("Name")) and not _BESIDE.search(name)
    typed = any(isinstance(cell, str) and _BREAK.fullmatch(tidy(cell)) for cell in row.others)
    return bool(named or typed)


def week_of_lessons(rows: Sequence[Row], notes: Notes) -> Week:
    """Without a Timeslots sheet: the default week, unless the rows are a timetable in another."""
    week = default_week()
    timed = [row for row in rows if row.has("Day") and row.has("Start")]
    ended = [row for row in timed if row.has("End") or RANGE.search(tidy(row.cell("Start")))]
    if 2 * len(ended) > len(rows):
        hours = _hours_of_lessons(ended)
        if not _is_default([row.text("Day") for row in ended], hours):
            days, days_by_row, cycle = days_of(ended)
            pairs = zip(days_by_row, hours, strict=True)
            uses = {(day, *its_hours) for its, its_hours in pairs if its_hours for day in its}
            week = Week(days, _periods_used(days, uses, ended), cycle)
            periods = counted(sum(map(len, week.slots.values())), "period")
            notes.remarks.append(f"No timeslots were given, so the week is the rows' {periods}.")
            return week
    notes.remarks.append(f"No timeslots were given, so the week is {DEFAULT_WEEK}.")
    return week


def _is_default(days: list[str], hours: list[tuple[int, int] | None]) -> bool:
    bells = default_week().slots[WEEKDAYS[0]]
    uses = {(day, *its) for day, its in zip(days, hours, strict=True) if its}
    said = [weekdays(day, english_weekday) for day in set(days)]
    return (
        all(numbers and max(numbers) < 5 and not rest for numbers, rest in said)
        and {start for _, start, _ in uses} <= {period.start for period in bells}
        # A row that was moved by hand may have kept its old End, so most are enough.
        and 2 * sum(end in {period.end for period in bells} for _, _, end in uses) >= len(uses)
    )


def _hours_of_lessons(rows: Sequence[Row]) -> list[tuple[int, int] | None]:
    typed = [_typed_hours(row) for row in rows]
    bells = in_order({hours for hours in typed if hours})
    meant = dict(zip(bells, on_the_clock(bells), strict=True))
    # The rows have no order, so 6:20 may come before the first period or after the last.
    last_end = max(
        (end for hours, (start, end) in meant.items() if start != hours.start), default=0
    )
    for row, hours in zip(rows, typed, strict=True):
        if hours and not hours.half and 0 <= meant[hours][0] + NOON - last_end <= HOUR // 2:
            morning, evening = clock_text(hours.start), clock_text(hours.start + NOON)
            row.fault("Start", f"this may be morning or evening: write {morning} am or {evening}")
    return [meant[hours] if hours else None for hours in typed]


def _periods_used(
    days: list[str], uses: set[tuple[str, int, int]], rows: list[Row]
) -> list[Period]:
    """One set of bells for every day if the hours allow it, and else each day's own."""

    def bells(hours: set[tuple[int, int]]) -> list[tuple[int, int]]:
        starts, ends = {start for start, _ in hours}, {end for _, end in hours}
        # Two ends in a row are the second half of a double period; two starts, the first half.
        marks = sorted(starts | ends)
        return [
            (a, b)
            for a, b in pairwise(marks)
            if (a in starts or b not in starts or b in ends)
            and any(start <= a and b <= end for start, end in hours)
        ]

    if len(hours := {(start, end) for _, start, end in uses}) > limits.TIMESLOTS:
        rows[0].fault("Start", "the rows have too many different times: add a Timeslots sheet")
        return []
    shared = bells(hours)
    shortest = min((end - start for start, end in hours), default=0)
    if all(2 * (end - start) > shortest for start, end in shared):
        return [Period(day, start, end) for day in days for start, end in shared]
    return [
        Period(day, start, end)
        for day in days
        for start, end in bells({(start, end) for its_day, start, end in uses if its_day == day})
    ]


def _hours(slot: Period) -> str:
    return f"{clock_text(slot.start)} to {clock_text(slot.end)}"


def read_bell_times(lessons: Table) -> Week | None:
    """A week in one cell, for CSV, read as the rows of a Timeslots sheet.

    For example `Mon-Fri 8:00-8:45, break, 8:50-9:35; Sat 8:00-8:45`.
    """
    cells = {tidy(row.cell(schema.BELL_TIMES)): row for row in lessons}
    if not (rows := [row for text, row in cells.items() if text]):
        return None
    lines = [line for row in rows for line in row.read_list(schema.BELL_TIMES, _timeslot_rows)]
    if not lines:
        return Week([], [])
    sheet, notes = Sheet("", [["Day", "Start", "Break after"], *lines]), Notes()
    week = read_timeslots(list(Table(sheet, schema.TIMESLOTS, notes)))
    for _, cause in notes.faults:
        rows[0].fault(schema.BELL_TIMES, re.sub(r" in row \d+$", "", cause))
    periods = [replace(period, row=None) for today in week.slots.values() for period in today]
    return Week(week.days, periods, week.cycle)


def _timeslot_rows(cell: Cell) -> list[list[Cell]]:
    lines: list[list[Cell]] = []
    for part in filter(None, map(tidy, re.split(r"[;\n]", str(cell)))):
        found = _DAYS_AND_TIMES.fullmatch(part)
        for piece in filter(None, map(tidy, found[2].split(",") if found else [part])):
            if found and piece.lower() in _BREAK_AFTER:
                lines[-1][2] = _BREAK_AFTER[piece.lower()]
            elif found and len(RANGE.split(piece)) == 2:
                lines.append([found[1] or "", piece, ""])
            else:
                example = "'Mon-Fri 8:00-8:45, 8:50-9:35; Sat 8:00-8:45'"
                raise Unreadable(f"{quoted(piece)} is not a period: write the week as {example}")
    return lines
