"""Cuts the week into the parts that limits hold in: periods, days and weeks."""

from __future__ import annotations

from overnight.models.timetable.school import School
from overnight.models.timetable.terms import UNLIMITED, Bound, Frame, Scale, Slots
from overnight.models.timetable.words import clock, listed, week_name


class Days:
    """A school's days, or their parts in some timeslots. So many `as_one` count as one day."""

    def __init__(
        self, school: School, times: frozenset[int] | None = None, as_one: int = 1
    ) -> None:
        self._school, self._times = school, times
        self.weeks: dict[str, list[Slots]] = {}
        for name, days in school.weeks.items():
            blocks = (days[first : first + as_one] for first in range(0, len(days), as_one))
            pieces = (self._slots(block) for block in blocks)
            self.weeks[name] = list(filter(None, pieces))
        self.pieces = [piece for pieces in self.weeks.values() for piece in pieces]

    def each_day(self, least: int = 0, most: int = UNLIMITED) -> Frame:
        return tuple(Bound(self.name(piece), (piece,), least, most) for piece in self.pieces)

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

    def _slots(self, days: list[int]) -> Slots:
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


def day_numbers(school: School, as_one: int = 1) -> Scale:
    return school.day_numbers if as_one == 1 else tuple(day // as_one for day in school.day_numbers)
