"""The school's week: from the Timeslots sheet, from the lessons' own times, or the default one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from overnight.models.timetable.reading import limits
from overnight.models.timetable.reading.week import WEEKDAYS
from overnight.models.timetable.sheets import values
from overnight.models.timetable.sheets.book import Cell
from overnight.models.timetable.sheets.days import RANGE, days_of
from overnight.models.timetable.sheets.table import Entries, Notes, Row
from overnight.models.timetable.sheets.values import clock_text, tidy
from overnight.models.timetable.words import counted

DEFAULT_STARTS = ("8:30", "9:20", "10:10", "11:00", "12:45", "13:35", "14:25", "15:15")
DEFAULT_MINUTES = 45
DEFAULT_WEEK = (
    "Monday to Friday, with 8 periods of 45 minutes from 08:30 to 16:00 and lunch after the fourth"
)
NOON = 12 * 3600

_BREAK = re.compile(r"\b(break|lunch|lunchtime|recess|interval)\b", re.IGNORECASE)
_BESIDE = re.compile(r"\b(before|after|pre|post)\b", re.IGNORECASE)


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
    def __init__(self, days: Sequence[str], slots: Sequence[Period]) -> None:
        self.days = list(days)
        self.slots: dict[str, list[Period]] = {day: [] for day in days}
        for slot in sorted(slots, key=lambda slot: slot.start):
            self.slots[slot.day].append(slot)

    def entries(self) -> Entries:
        entries = Entries()
        for slot in (slot for today in self.slots.values() for slot in today):
            value: dict[str, Any] = {
                "id": slot.id,
                "dayOfWeek": slot.day,
                "startTime": clock_text(slot.start),
                "endTime": clock_text(slot.end % values.DAY),
            }
            if slot.name:
                value["name"] = slot.name
            if slot.break_after is not None:
                value["breakAfter"] = slot.break_after
            if slot.row and slot.row.table.others:
                value["origin"] = {"columns": slot.row.others}
            entries.add(slot.row, value)
        return entries


def default_week() -> Week:
    starts = list(map(values.clock, DEFAULT_STARTS))
    days = WEEKDAYS[:5]
    return Week(days, [Period(day, at, at + DEFAULT_MINUTES * 60) for day in days for at in starts])


def hours_of(row: Row) -> tuple[int, int] | None:
    """From Start and End, or from one cell such as `8:30-9:15`."""

    def both(cell: Cell) -> tuple[int, int] | None:
        if len(ends := RANGE.split(tidy(cell))) == 2:
            return values.clock(ends[0]), values.clock(ends[1])
        start = values.clock(cell)
        end = row.read("End", values.clock, None) if row.require("End") else None
        return None if end is None else (start, end)

    return row.read("Start", both, None) if row.require("Start") else None


def read_timeslots(rows: Sequence[Row]) -> Week:
    days, days_by_row = days_of(rows)
    slots: dict[str, list[Period]] = {day: [] for day in days}
    for row, its_days in zip(rows, days_by_row, strict=True):
        hours, name = hours_of(row), row.text("Name")
        is_break = _is_break(row)
        break_after = row.read("Break after", values.yes, None)
        for day in its_days if hours else ():
            today = slots[day]
            start, end = _after_noon(*hours or (0, 0), today[-1].start if today else 0)
            if not is_break:
                today.append(Period(day, start, end, name, break_after, row))
            elif today and today[-1].start < start:
                today[-1] = replace(today[-1], break_after=True)
            if len(today) > limits.PERIODS_PER_DAY:
                row.fault("", f"{day} has more than the limit of {limits.PERIODS_PER_DAY} periods")
    week = Week(days, [slot for today in slots.values() for slot in today])
    for today in week.slots.values():
        for earlier, later in pairwise(today):
            if later.start < earlier.end and later.row and earlier.row:
                cause = f"{_hours(later)} overlaps {_hours(earlier)} in row {earlier.row.index + 1}"
                later.row.fault("Start", cause)
    return week


def _is_break(row: Row) -> bool:
    """By its name, or by a column of the user's own, such as 'Type'."""
    named = _BREAK.search(name := row.text("Name")) and not _BESIDE.search(name)
    typed = any(isinstance(cell, str) and _BREAK.fullmatch(tidy(cell)) for cell in row.others)
    return bool(named or typed) and not row.has("Break after")


def week_of_lessons(rows: Sequence[Row], notes: Notes) -> Week:
    """Without a Timeslots sheet: the default week, unless the rows are a timetable in another."""
    week = default_week()
    timed = [row for row in rows if row.has("Day") and row.has("Start")]
    ended = [row for row in timed if row.has("End") or RANGE.search(tidy(row.cell("Start")))]
    if 2 * len(ended) > len(rows):
        days, days_by_row = days_of(ended)
        uses = {
            (day, *_after_noon(*hours, 0))
            for row, its_days in zip(ended, days_by_row, strict=True)
            if (hours := hours_of(row))
            for day in its_days
        }
        starts = {(slot.day, slot.start) for today in week.slots.values() for slot in today}
        if any((day, start) not in starts for day, start, _ in uses) or not (
            # A row that was moved by hand may have kept its old End, so most are enough.
            2 * sum(end in {slot.end for slot in week.slots[day]} for day, _, end in uses)
            >= len(uses)
        ):
            week = Week(days, _slots_used(days, uses, ended))
            periods = counted(sum(map(len, week.slots.values())), "period")
            notes.remarks.append(f"No timeslots were given, so the week is the rows' {periods}.")
            return week
    notes.remarks.append(f"No timeslots were given, so the week is {DEFAULT_WEEK}.")
    return week


def _slots_used(days: list[str], uses: set[tuple[str, int, int]], rows: list[Row]) -> list[Period]:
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


def _after_noon(start: int, end: int, previous: int) -> tuple[int, int]:
    """After 12:15, a period at 1:05 is in the afternoon."""
    if start < NOON // 2 and start < previous <= start + NOON and previous >= 10 * 3600:
        start += NOON
    if end == 0:
        return start, values.DAY
    return start, end + NOON if end <= start < end + NOON and end < NOON // 2 else end


def _hours(slot: Period) -> str:
    return f"{clock_text(slot.start)} to {clock_text(slot.end)}"
