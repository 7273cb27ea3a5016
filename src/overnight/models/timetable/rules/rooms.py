"""Where a lesson may be."""

from __future__ import annotations

from collections.abc import Iterator

from overnight.models.timetable.rules.selection import ForLessons, ForPeople
from overnight.models.timetable.school import School, per_school
from overnight.models.timetable.terms import Rooms, RoomTimes, Term

_NO_NEED = "its lessons need no room, or have rooms of their own"


class AllowedRooms(ForLessons, name="Allowed rooms"):
    """Each lesson that is in none of the rooms. With a weight, they are preferred rooms."""

    about = "rooms"
    extras = ("roomType",)
    rooms: tuple[int, ...]

    def terms(self, school: School) -> Iterator[Term]:
        if lessons := tuple(x for x in self.lessons if school.lessons[x].needs_room != "no"):
            yield Rooms(lessons, frozenset(self.rooms))

    def why_idle(self, school: School) -> str:
        return super().why_idle(school) or ("" if any(self.terms(school)) else _NO_NEED)


class HomeRooms(ForPeople, name="Home rooms"):
    """Each lesson of that teacher or group alone that is neither there nor in its allowed rooms."""

    about = "homes"
    rooms: tuple[int, ...]

    def terms(self, school: School) -> Iterator[Term]:
        own = {i for teacher in self.teachers for i in school.teacher_lessons[teacher]}
        own = {i for i in own if len(school.lessons[i].teachers) == 1}
        for group in self.groups:
            attended = school.part_lessons[school.groups[group].parts[0]]
            own.update(i for i in attended if school.lessons[i].groups == (group,))
        by_rooms: dict[frozenset[int], list[int]] = {}
        for lesson in sorted(own):
            special = _special(school).get(lesson, ())
            if school.lessons[lesson].needs_room != "no" and not any(x.hard for x in special):
                rooms = frozenset(self.rooms).union(*(other.rooms for other in special))
                by_rooms.setdefault(rooms, []).append(lesson)
        yield from (Rooms(tuple(lessons), rooms) for rooms, lessons in by_rooms.items())

    def why_idle(self, school: School) -> str:
        return super().why_idle(school) or ("" if any(self.terms(school)) else _NO_NEED)


class UnavailableRooms(ForLessons, name="Unavailable rooms"):
    """Each period of the lessons in one of the rooms, in one of the timeslots."""

    about = "rooms"
    rooms: tuple[int, ...]
    timeslots: frozenset[int]

    def terms(self, school: School) -> Iterator[Term]:
        lessons, says = tuple(self.lessons), "not available to it"
        return (RoomTimes(room, self.timeslots, lessons, says=says) for room in self.rooms)


@per_school
def _special(school: School) -> dict[int, list[AllowedRooms]]:
    found: dict[int, list[AllowedRooms]] = {}
    for rule in school.rules:
        if isinstance(rule, AllowedRooms):
            for lesson in rule.lessons:
                found.setdefault(lesson, []).append(rule)
    return found
