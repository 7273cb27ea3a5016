"""Cuts the week into the parts that limits hold in, and numbers its timeslots for distances."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby

from overnight.models.timetable.school import School, per_school
from overnight.models.timetable.terms import UNLIMITED, Bound, Frame, Scale, Slots
from overnight.models.words import clock, listed, week_name


class Days:
    """A school's days, or their parts in some timeslots. So many `as_one` count as one day."""

    def __init__(self, school: School, times: frozenset[int] | None, as_one: int) -> None:
        self._school, self._times = school, times
        # A day with none of the timeslots is an empty piece here, so that it keeps its place.
        self._weeks = {
            name: [self._slots(block) for _, block in groupby(days, lambda day: day // as_one)]
            for name, days in school.weeks.items()
        }
        self.weeks = {name: list(filter(None, pieces)) for name, pieces in self._weeks.items()}
        self.pieces = [piece for pieces in self.weeks.values() for piece in pieces]
        self._names = list(map(self.name, self.pieces))

    def each_period(self, least: int = 0, most: int = UNLIMITED) -> Frame:
        slots = (slot for piece in self.pieces for slot in piece)
        return tuple(Bound(f"on {self._school.when(s)}", ((s,),), least, most) for s in slots)

    def each_period_of_the_day(self, least: int = 0, most: int = UNLIMITED) -> Frame:
        """The first periods of all days, then the second ones, and so on."""
        alike: dict[int, list[int]] = {}
        for slot in (slot for piece in self.pieces for slot in piece):
            alike.setdefault(self._school.timeslots[slot].number, []).append(slot)
        named = ((f"in period {n} over all days", tuple(slots)) for n, slots in alike.items())
        return tuple(Bound(name, (slots,), least, most) for name, slots in named)

    def each_day(self, least: int = 0, most: int = UNLIMITED) -> Frame:
        days = zip(self._names, self.pieces, strict=True)
        return tuple(Bound(name, (piece,), least, most) for name, piece in days)

    def each_block(self, days: int, least: int = 0, most: int = UNLIMITED) -> Frame:
        """The first so many days, then the next so many, and so on."""
        every = [piece for pieces in self._weeks.values() for piece in pieces]
        blocks = (tuple(filter(None, every[at : at + days])) for at in range(0, len(every), days))
        return tuple(Bound(self.name(sum(b, ())), b, least, most) for b in blocks if b)

    def each_run(self, days: int, most: int) -> Frame:
        """Any so many days in a row, within a week."""
        weeks = self._weeks.values()
        runs = (tuple(w[at : at + days]) for w in weeks for at in range(len(w) - days + 1))
        return tuple(Bound(self.name(sum(run, ())), run, 0, most) for run in runs if all(run))

    def each_week(self, least: int = 0, most: int = UNLIMITED) -> Frame:
        bounds = []
        for name, pieces in self.weeks.items():
            when = f"in {week_name(name) if len(self.weeks) > 1 else 'the week'}"
            bounds.append(Bound(when + self._narrowed(pieces), tuple(pieces), least, most))
        return tuple(bounds)

    def in_all(self, least: int = 0, most: int = UNLIMITED) -> Frame:
        return (Bound(f"in all{self._narrowed(self.pieces)}", tuple(self.pieces), least, most),)

    def name(self, slots: Slots) -> str:
        """As in "on Monday", or "on Monday from 11:00 to 14:20"."""
        names = [self._school.days[day] for day in self._days_of(slots)]
        days = f"on {listed(names)}" if len(names) < 3 else f"from {names[0]} to {names[-1]}"
        return days + self._hours([slots])

    def _slots(self, days: Iterable[int]) -> Slots:
        slots = (slot for day in days for slot in self._school.day_slots[day])
        return tuple(slots if self._times is None else filter(self._times.__contains__, slots))

    def _days_of(self, slots: Slots) -> list[int]:
        return list(dict.fromkeys(self._school.timeslots[slot].day for slot in slots))

    def _hours(self, pieces: list[Slots]) -> str:
        """Nothing if the pieces are whole days."""
        timeslots, day_slots = self._school.timeslots, self._school.day_slots
        if all(len(p) == sum(len(day_slots[day]) for day in self._days_of(p)) for p in pieces):
            return ""
        first = min(timeslots[slot].start for piece in pieces for slot in piece)
        last = max(timeslots[slot].end for piece in pieces for slot in piece)
        return f" from {clock(first)} to {clock(last)}"

    def _narrowed(self, pieces: list[Slots]) -> str:
        if self._times is None or not pieces:
            return ""
        days = (self._school.days[day] for piece in pieces for day in self._days_of(piece))
        return self._hours(pieces) or f" among {listed(days, most=7)}"


@per_school
def days_of(school: School, times: frozenset[int] | None = None, as_one: int = 1) -> Days:
    return Days(school, times, as_one)


@per_school
def day_numbers(school: School, as_one: int = 1) -> Scale:
    return tuple(day // as_one for day in school.day_numbers)


@per_school
def period_numbers(school: School) -> Scale:
    return tuple(slot.number for slot in school.timeslots)


@per_school
def ticks(school: School) -> Scale:
    """The scale of gaps within a day, on which a break is at least one period long."""
    found: list[int] = []
    for index, slot in enumerate(school.timeslots):
        last = school.timeslots[index - 1]
        step = max(slot.number - last.number, 1 + last.break_after)
        found.append(found[-1] + step if slot.period else 0)
    return tuple(found)


def beyond_a_day(school: School, gap: int) -> str:
    """A gap of a whole day keeps lessons on different days. A longer one is a mistake."""
    is_beyond = gap > max(school.day_length, *ticks(school))
    return f"no day has more than {school.day_length} periods" * is_beyond
