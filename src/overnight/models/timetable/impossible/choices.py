"""The times and rooms that the hard rules leave each lesson, as the bits of integers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from overnight.models.timetable.rules.availability import Availability
from overnight.models.timetable.rules.by_name import closed_by, lessons_under, wanted_rooms
from overnight.models.timetable.school import School


def bits(positions: Iterable[int]) -> int:
    return sum(1 << position for position in set(positions))


def members(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


class Choices:
    def __init__(self, school: School) -> None:
        self.school = school
        self.hard = [rule for rule in school.rules if rule.hard]
        self.in_force = {rule.kind for rule in self.hard}
        self.days = [bits(slots) for slots in school.day_slots]
        self.closed_rooms = [bits(slots) for slots in Availability.of(school).rooms]
        self.fitting = cache(self._fitting)
        self._seating = cache(self._rooms_seating)
        # None for a lesson that may go without a room.
        self.rooms = self._rooms()
        self.starts = self._starts()
        # Every timeslot that a lesson might fill.
        self.reach = [0] * len(school.lessons)
        for index, lesson in enumerate(school.lessons):
            for step in range(lesson.periods):
                self.reach[index] |= self.starts[index] << step

    def periods(self, lessons: Iterable[int]) -> int:
        return sum(self.school.lessons[lesson].periods for lesson in lessons)

    def reach_of(self, lessons: Iterable[int]) -> int:
        slots = 0
        for lesson in lessons:
            slots |= self.reach[lesson]
        return slots

    def days_of(self, lessons: Iterable[int]) -> list[int]:
        slots = self.reach_of(lessons)
        return [day for day, mask in enumerate(self.days) if mask & slots]

    def runs(self, slots: int) -> Iterator[int]:
        """The length of each stretch of these timeslots that has no break in it."""
        length = 0
        for slot in members(slots):
            length += 1
            if self.school.timeslots[slot].break_after or not slots >> (slot + 1) & 1:
                yield length
                length = 0

    def seats_matter(self, lesson: int) -> bool:
        seating = self._seating(self.school.lessons[lesson].students)
        return seating.bit_count() < len(self.school.rooms)

    def _fitting(self, periods: int) -> int:
        return bits(s for s in range(len(self.school.timeslots)) if self.school.fits(periods, s))

    def _rooms_seating(self, students: int) -> int:
        least = students if "Room capacity" in self.in_force else 0
        rooms = enumerate(self.school.rooms)
        return bits(r for r, room in rooms if room.capacity is None or room.capacity >= least)

    def _rooms(self) -> list[int | None]:
        school = self.school
        required = {i: -1 for i, lesson in enumerate(school.lessons) if lesson.needs_room == "yes"}
        masks = cache(bits)
        for rule in self.hard:
            if rule.kind in ("Allowed rooms", "Home rooms"):
                for lesson, rooms in wanted_rooms(school, rule):
                    required[lesson] = required.get(lesson, -1) & masks(rooms)
        for lesson, (_, room) in enumerate(school.given):
            if room is not None and school.lessons[lesson].pinned:
                required[lesson] = required.get(lesson, -1) & 1 << room
        return [
            required[i] & self._seating(lesson.students) if i in required else None
            for i, lesson in enumerate(school.lessons)
        ]

    def _starts(self) -> list[int]:
        school = self.school
        starts = [self.fitting(lesson.periods) for lesson in school.lessons]

        def close(lesson: int, slots: int) -> None:
            for step in range(school.lessons[lesson].periods):
                starts[lesson] &= ~(slots >> step)

        for rule in self.hard:
            if rule.kind == "Allowed starts":
                allowed = bits(rule.timeslots)
                for lesson in lessons_under(school, rule):
                    starts[lesson] &= allowed
            elif closed := bits(closed_by(school, rule)):
                for lesson in lessons_under(school, rule):
                    close(lesson, closed)

        @cache
        def all_closed(rooms: int) -> int:
            slots = -1
            for room in members(rooms):
                slots &= self.closed_rooms[room]
            return slots

        for index, (start, _) in enumerate(school.given):
            if rooms := self.rooms[index]:
                close(index, all_closed(rooms))
            if start is not None and school.lessons[index].pinned:
                starts[index] &= 1 << start
        return starts
