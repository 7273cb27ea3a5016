"""Finds the timeslots that a cell means: `Mon`, `Tue 8:30-10:05`, `Wed-Fri afternoon`, `P3`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Literal

from overnight.models.tabular.cells import (
    Cell,
    Unreadable,
    clock_text,
    folded,
    is_nothing,
    keyword,
    quoted,
    tidy,
)
from overnight.models.tabular.clocks import DAY, HOUR, NOON, RANGE, clock, half
from overnight.models.tabular.weekdays import WEEKDAYS, Language, english_weekday
from overnight.models.timetable.formats.spreadsheet.resources.names import Names
from overnight.models.timetable.formats.spreadsheet.week.days import EVERY_DAY, week_key, weekdays
from overnight.models.timetable.formats.spreadsheet.week.timeslots import TO_TEACH_IN, Period, Week
from overnight.models.timetable.school.cycle import Cycle, Day
from overnight.models.timetable.words import listed

Edge = Literal["start", "end"]
EDGES: tuple[Edge, ...] = ("start", "end")

_PERIODS = re.compile(r"(?:p|periods?)(\d{1,2})(?:-p?(\d{1,2}))?")
_COMMA = re.compile(r",(?!\d\d\b(?![:.]))")
_WORDS_IN_A_DAY = 12


class Times:
    def __init__(self, week: Week, language: Language) -> None:
        self.week, self._language = week, language
        self._days = Names("day", week.days)
        plain = (Day(name, english_weekday(name)) for name in week.days)
        self._cycle = week.cycle or Cycle(tuple(plain))
        # The names of the weeks, if there are several.
        self.weeks = list(self._cycle.weeks) * (len(self._cycle.weeks) > 1)
        # What the times of an earlier bell schedule have become.
        self.moved: dict[tuple[Edge, int], set[int]] = {}

    def days_in(self, weeks: list[str]) -> list[str]:
        return [day.name for day in self._cycle.days if day.week in weeks]

    def days(self, cell: Cell) -> list[str]:
        if (days := self._find_days(tidy(cell))) is None:
            return self._days.several(cell)
        return days

    def start(self, day: str, cell: Cell) -> Period:
        """The timeslot that begins at a time, or has a name."""
        today = self.week.slots[day]
        if named := self._named(day, tidy(cell)):
            return named[0]
        ends = RANGE.split(tidy(cell))
        if all(map(str.isdecimal, ends)):
            _refuse_period_number(ends[0])
        breaks = [pause for pause in self.week.breaks if pause.day == day]
        if named := [pause for pause in breaks if folded(pause.name) == folded(cell)]:
            time = named[0].start
        elif re.search(r"\d|noon", folded(cell)):
            time = self.current_clock(day, ends[0] if len(ends) == 2 else cell, "start")
        else:
            days = "; ".join(self.week.days[:3:2])
            advice = f"write days as '{days}', and times as 8:30, P3 or morning"
            if self._find_days(tidy(cell).partition(" ")[2]):
                advice = f"name each, as in '{days}'. For a choice, use 'Max days per week'"
            raise Unreadable(f"{quoted(cell)} is no day, time or period: {advice}")
        if found := [slot for slot in today if slot.start == time]:
            return found[0]
        if any(pause.start == time for pause in breaks):
            raise Unreadable(f"the Timeslots row at {clock_text(time)} is a break. {TO_TEACH_IN}")
        near = min(today, key=lambda slot: abs(slot.start - time), default=None)
        advice = f"did you mean {clock_text(near.start)}?" if near else "it has no periods"
        raise Unreadable(f"no period starts at {clock_text(time)} on {day}: {advice}")

    def periods(self, days: Iterable[str], cell: Cell) -> list[Period]:
        """From a Period column, where a number counts periods: `3`, `1-4`, `1, 2` or a name."""
        found: list[Period] = []
        for piece in filter(None, map(tidy, re.split(r"[,;]", tidy(cell)))):
            slots = [
                slot
                for day in days
                for slot in self._named(day, piece) or self._numbered(day, f"p{piece}")
            ]
            found += slots or self.on(days, piece, whole=False)
        return found

    def clock(self, day: str, cell: Cell) -> int:
        """Where the day runs from 8:00 to 16:00, 2:30 is in the afternoon."""
        time, today = clock(cell), self.week.slots[day]
        if not today or not 0 < time < today[0].start or half(cell):
            return time
        is_a_bell = any(time + NOON in (period.start, period.end) for period in today)
        return time + NOON if time < 7 * HOUR or (is_a_bell and today[0].start >= NOON) else time

    def current_clock(self, day: str, cell: Cell, edge: Edge) -> int:
        """As `clock`, but the old time of a period that was moved gives its new time."""
        time = self.clock(day, cell)
        if (edge, time) not in self.moved:
            return time
        bells: set[int] = {getattr(period, edge) for period in self.week.slots[day]}
        return time if time in bells else min(bells & self.moved[edge, time], default=time)

    def between(self, day: str, first: Cell, last: Cell, *, whole: bool) -> list[Period]:
        """The timeslots wholly within two times, or else those that touch the span."""
        if not tidy(last) or tidy(last).isdecimal():
            _refuse_period_number(tidy(first) or tidy(last))
        start = self.current_clock(day, first, "start") if tidy(first) else 0
        end = (self.current_clock(day, last, "end") if tidy(last) else 0) or DAY
        if end <= start:
            raise Unreadable(f"{clock_text(end)} is not after {clock_text(start)}")
        if whole:
            return [slot for slot in self.week.slots[day] if start <= slot.start < slot.end <= end]
        return [slot for slot in self.week.slots[day] if start < slot.end and slot.start < end]

    def read(self, cell: Cell, *, whole: bool) -> list[Period]:
        """Every timeslot in a list of days, times, or days with times."""
        if is_nothing(cell):
            return []
        if not isinstance(cell, str):
            return self.on(self.week.days, cell, whole=whole)
        found: list[Period] = []
        for part in re.split(r"[;\n]", cell):
            days, whole_day = self.week.days, ""
            pieces = [part] if self._by_name(tidy(part)) else _COMMA.split(part)
            for piece in filter(None, map(tidy, pieces)):
                words, rest = piece.split(" "), piece
                for cut in range(min(len(words), _WORDS_IN_A_DAY), 0, -1):
                    if named := self._find_days(" ".join(words[:cut])):
                        days, rest = named, " ".join(words[cut:])
                        break
                else:
                    self._refuse_unknown_day(words[0])
                if whole_day and rest and rest != piece:
                    advice = "put ';' between whole days, and '&' between days that share a time"
                    raise Unreadable(f"is {quoted(rest)} for {whole_day} too? To say, {advice}")
                whole_day = "" if rest else piece
                found += self.on(days, rest, whole=whole)
        return found

    def on(self, days: Iterable[str], cell: Cell, *, whole: bool) -> list[Period]:
        """The timeslots of some days at a time, in a span, or in a part of the day."""
        found, errors = [], []
        for day in days:
            try:
                found += self._on(day, cell, whole)
            except Unreadable as error:
                errors.append(error)
        if not found and tidy(cell):
            raise errors[0] if errors else Unreadable(f"no period lies in {quoted(cell)}")
        return found

    def _on(self, day: str, cell: Cell, whole: bool) -> list[Period]:
        today, text = self.week.slots[day], tidy(cell)
        word = keyword(text).removesuffix("s")
        if not text or word in ("all", "allday"):
            return today
        if word in ("morning", "am", "afternoon", "pm"):
            return [slot for slot in today if (slot.start < NOON) == (word in ("morning", "am"))]
        if numbered := self._numbered(day, text):
            return numbered
        if open_ended := re.fullmatch(r"(?i)(after|from)(.+)|(?:before|until)(.+)", text):
            return self.between(day, open_ended[2] or "", open_ended[3] or "", whole=whole)
        if len(ends := RANGE.split(text)) != 2:
            return [self.start(day, cell)]
        if all(end.isdecimal() and len(end) < 3 for end in ends) and int(ends[0]) < 7:
            raise Unreadable(
                f"{quoted(text)} may be periods or hours: write P{text} or 13:00-15:00"
            )
        return self.between(day, ends[0], ends[1], whole=whole)

    def _named(self, day: str, text: str) -> list[Period]:
        """By a name on the Timeslots sheet, or else as `P3` or `P1-4`."""
        named = [s for s in self.week.slots[day] if s.name and folded(s.name) == folded(text)]
        return named or self._numbered(day, text)

    def _numbered(self, day: str, text: str) -> list[Period]:
        if not (match := _PERIODS.fullmatch(RANGE.sub("-", text).lower().replace(" ", ""))):
            return []
        return self.week.slots[day][max(0, int(match[1]) - 1) : int(match[2] or match[1])]

    def _find_days(self, text: str) -> list[str] | None:
        if day := self._days.find(text):
            return [day]
        if text.lower() in EVERY_DAY:
            return self.week.days
        numbers, rest = weekdays(text, self._language)
        if not numbers and (named := self._by_name(text)):
            return named
        weeks = [week for week in self._cycle.weeks if not rest or week_key(week) == week_key(rest)]
        if not weeks or not (numbers or (self.weeks and not text.isdecimal() and rest)):
            return None
        days = [day for day in self._cycle.days if day.week in weeks]
        if absent := [n for n in numbers if all(day.weekday != n for day in days)]:
            raise Unreadable(
                f"the week has no {WEEKDAYS[absent[0]]}, only {listed(self.week.days)}"
            )
        return [day.name for day in days if not numbers or day.weekday in numbers]

    def _by_name(self, text: str) -> list[str]:
        """Days with names of their own: `Red-Blue`, `Day 1-3` or `Day 1, 3 & 5`."""
        spans = [RANGE.split(tidy(piece)) for piece in re.split(r"[,/&+]| and ", text)]
        stem, found = spans[0][0].rstrip("0123456789"), []
        for span in spans:
            ends = [self._days.find(end) or self._days.find(stem + end) for end in span]
            if len(ends) > 2 or not all(ends) or self._language(span[0]) is not None:
                return []
            first, last = (self.week.days.index(str(end)) for end in (ends[0], ends[-1]))
            if last < first:
                return []
            found += self.week.days[first : last + 1]
        return found

    def _refuse_unknown_day(self, word: str) -> None:
        times = ("morning", "afternoon", "after", "before", "from", "until", "period", "am", "pm")
        rows = (*self.week.slots.values(), self.week.breaks)
        names = (folded(slot.name) for today in rows for slot in today)
        known = word.lower().startswith(times) or any(n.startswith(folded(word)) for n in names)
        if word.isalpha() and len(word) > 1 and not known:
            self._days.one(word)


def _refuse_period_number(text: str) -> None:
    if re.fullmatch("[1-6]", text):
        advice = f"write {int(text) + 12}:00, or use a column 'Period'"
        raise Unreadable(f"'{text}' may be a period or an hour: {advice}")
