"""The time that a row's lessons have, or the starts that they may have."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from functools import partial
from typing import Any

from overnight.models.tabular.cells import Cell, Unreadable, clock_text, tidy
from overnight.models.tabular.clocks import DAY, RANGE
from overnight.models.tabular.table import Notes, Row
from overnight.models.timetable.formats.spreadsheet.entries import Entries
from overnight.models.timetable.formats.spreadsheet.rule_columns import ALLOWED_STARTS
from overnight.models.timetable.formats.spreadsheet.week.days import weeks_in
from overnight.models.timetable.formats.spreadsheet.week.times import EDGES, Edge, Times
from overnight.models.timetable.formats.spreadsheet.week.timeslots import Period


def week_by_week(rows: list[Row], weeks: list[str]) -> list[Row]:
    """A row whose Week names several weeks stands for one row in each."""
    if "Week" not in rows[0].table.columns:
        return rows
    found = []
    for row in rows:
        named = row.read_list("Week", partial(weeks_in, weeks=weeks)) if row.gives("Week") else []
        found += [row.with_cell("Week", week) for week in named or [""]]
    return found


def follow_moved_bells(rows: list[Row], times: Times) -> None:
    """In a timetable whose P1 was moved from 8:50 to 8:45, 8:50 still means P1."""
    used: Counter[tuple[str, Edge, int]] = Counter()
    for row in (row for row in rows if row.has("Length") and not row.has("Per week")):
        for edge in EDGES:
            with suppress(Unreadable):
                for day in times.days(row.cell("Day")) if row.has("Day") else ():
                    used[day, edge, times.clock(day, row.cell(edge.title()))] += 1
    moved: dict[tuple[Edge, int], set[int]] = {}
    for (day, edge, time), count in used.items():
        bells = {getattr(p, edge): p.end - p.start for p in times.week.slots[day]}
        near = min(bells, key=lambda bell: abs(bell - time), default=time)
        # If as many lessons are at the bell itself, the other time is a typing error.
        if 0 < 2 * abs(near - time) < bells.get(near, 0) and count > used[day, edge, near]:
            moved.setdefault((edge, time), set()).add(near)
    times.moved = moved
    pairs = sorted({(old, new) for (_, old), its in moved.items() for new in its})
    cause = "The lessons' times are not the bells', so lessons and rules keep their periods"
    said = (f"{clock_text(old)} as {clock_text(new)}" for old, new in pairs)
    rows[0].table.notes.remark(cause + ", with {}.", said)


class LessonTimes:
    def __init__(self, times: Times, rules: Entries) -> None:
        self._times, self._rules = times, rules
        self._stale_ends, self._spare_periods, self._half_placed = (list[int]() for _ in range(3))

    def remark(self, notes: Notes) -> None:
        for numbers, remark in (
            (self._stale_ends, "End disagrees with Start and Length, and was ignored"),
            (self._spare_periods, "Period was ignored, since there is a Start"),
            (self._half_placed, "Not placed, since a lesson needs both a Day and a Start"),
        ):
            notes.remark(remark + ": row {}.", numbers)

    def read(self, row: Row, ids: list[str], lengths: list[int]) -> dict[str, Any]:
        named = row.read_list(ALLOWED_STARTS.heading, partial(self._times.read, whole=False))
        found, demanded = self._time(row, ids, lengths)
        allowed = [s for s in demanded if s in named] if named and demanded else named or demanded
        if demanded and not allowed:
            row.fault("Allowed starts", "none of these is on the row's Day and Start")
        if allowed:
            rule = ALLOWED_STARTS.entry([period.id for period in allowed])
            self._rules.add_for_lessons(row, rule, ids)
        return found

    def _time(
        self, row: Row, ids: list[str], lengths: list[int]
    ) -> tuple[dict[str, Any], list[Period]]:
        """The lessons' fields, and the starts that a demand may choose among."""
        times, demand = self._times, row.has("Per week")
        days = row.read_list("Day", times.days)
        if row.has("Week"):
            its_week = times.days_in([row.text("Week")])
            if not (days := [day for day in days or its_week if day in its_week]):
                row.fault("Week", "the row's Day is in another week")
        heading = "Start" if row.has("Start") else "Period"
        if not days and not row.has(heading):
            if row.has("End") or (row.has("Room") and not demand):
                self._half_placed.append(row.number)
            return {}, []

        def starts(cell: Cell) -> list[Period]:
            if heading == "Period":
                return times.periods(days or times.week.days, cell)
            if row.has("Day") and days:
                return [times.start(day, cell) for day in days]
            return times.on(days or times.week.days, RANGE.split(tidy(cell))[0], whole=False)

        whole_days = [] if row.has(heading) else [s for d in days for s in times.week.slots[d]]
        if not (slots := row.read(heading, starts, whole_days)):
            return {}, []
        if heading == "Start" and row.has("Period"):
            self._spare_periods.append(row.number)
        if not demand and not (days and row.has(heading)):
            self._half_placed.append(row.number)
        elif not demand and len(days) > 1:
            row.fault("Day", "a row without 'Per week' is one lesson: give each day a row")
        # Periods 1-2 are a double lesson, unless a demand of another length chooses among them.
        fills = len(slots) == 1 or not demand or lengths == [len(slots)]
        if len(days) == 1 and row.has(heading) and fills:
            if len(ids) > 1:
                row.fault(heading, f"{len(ids)} lessons cannot have one start: give each a row")
            found: dict[str, Any] = {"timeslot": slots[0].id}
            if demand and not row.has("Pinned"):
                found["pinned"] = True
            length = lengths[0] if lengths else 1
            if len(slots) > 1:
                return found | self._length_by_periods(row, slots, length), []
            return found | self._length_by_end(row, slots[0], length), []
        return {}, slots if demand else []

    def _length_by_periods(self, row: Row, slots: list[Period], length: int) -> dict[str, int]:
        today = self._times.week.slots[slots[0].day]
        if slots != today[today.index(slots[0]) :][: length or len(slots)]:
            row.fault("Period", "these are not the periods of one lesson: give each lesson a row")
        return {"periods": length or len(slots)}

    def _length_by_end(self, row: Row, first: Period, length: int) -> dict[str, int]:
        today = self._times.week.slots[first.day]
        later, ends = today[today.index(first) :], RANGE.split(tidy(row.cell("Start")))

        def periods_until(cell: Cell) -> int:
            end = self._times.current_clock(first.day, cell, "end") or DAY
            return next((n for n, slot in enumerate(later, 1) if slot.end == end), 0)

        if len(ends) == 2:
            periods = row.read("Start", lambda _: periods_until(ends[1]), None)
        else:
            periods = row.read("End", periods_until, None)
        if periods is None or periods == min(length, len(later)):
            return {}
        if length:
            self._stale_ends.append(row.number)
        elif not periods:
            row.fault("End", f"no period after {first.id} ends then")
        return {} if length else {"periods": periods or 1}
