"""What a kind of rule is, and what its plain scorer works with."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from overnight.models.timetable.school import School, SchoolRule, Timetable
from overnight.models.timetable.words import listed


class Case(NamedTuple):
    """One place where a rule counts, and how many times."""

    times: int
    text: str
    lessons: Sequence[int]
    teachers: Sequence[int] = ()
    groups: Sequence[int] = ()
    rooms: Sequence[int] = ()


class Week:
    """The placed lessons of a timetable, arranged for the scorers."""

    def __init__(self, school: School, timetable: Timetable) -> None:
        self.school, self.timetable = school, timetable
        self.spans = {
            lesson: school.span(lesson, placement.start)
            for lesson, placement in enumerate(timetable)
            if placement.start is not None and not school.unset(lesson, placement)
        }
        self.rooms = {
            lesson: room for lesson in self.spans if (room := timetable[lesson].room) is not None
        }

    def placed(self, lessons: Iterable[int]) -> list[int]:
        return [lesson for lesson in lessons if lesson in self.spans]

    def day(self, lesson: int) -> int:
        return self.school.timeslots[self.spans[lesson][0]].day

    def by_slot(self, lessons: Iterable[int]) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for lesson in lessons:
            for slot in self.spans.get(lesson, ()):
                found.setdefault(slot, []).append(lesson)
        return found

    def by_room(self, lessons: Iterable[int]) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for lesson in lessons:
            if lesson in self.rooms:
                found.setdefault(self.rooms[lesson], []).append(lesson)
        return found

    def describe(self, lesson: int) -> str:
        """As in "Algebra (7A, Okafor) on Monday 08:00"."""
        return f"{self.school.describe(lesson)} on {self.school.when(self.spans[lesson][0])}"

    def name_all(self, lessons: Iterable[int]) -> str:
        counts = Counter(map(self.school.describe, lessons))
        return listed(name if n == 1 else f"{n} of {name}" for name, n in counts.items())


Scorer = Callable[[Week, SchoolRule], Iterable[Case]]

# What an entry of this kind is about, and so which fields it has:
#   school: none.              people: teachers, groups.      sets: lessons, courses, subjects.
#   times: timeslots, and any of teachers, groups, rooms, lessons, courses, subjects.
#   rooms: rooms, and lessons, courses, subjects.             homes: rooms, and teachers, groups.
#   built in: a school cannot name it.
About = Literal["school", "people", "sets", "times", "rooms", "homes", "built in"]


@dataclass(frozen=True)
class Kind:
    name: str
    about: About
    scorer: Scorer
    # What is counted, in one sentence.
    meaning: str
    # "required", the limit of an entry that gives none, or None for a kind that takes no limit.
    limit: int | Literal["required"] | None = None
    # The weight of an entry that gives none. None is hard.
    weight: int | None = None
    # A reward raises the score, and cannot be hard.
    reward: bool = False
    # Whether an entry about people may have timeslots too.
    takes_times: bool = False


def kind(
    name: str,
    about: About,
    *,
    limit: int | Literal["required"] | None = None,
    weight: int | None = None,
    reward: bool = False,
    takes_times: bool = False,
) -> Callable[[Scorer], Kind]:
    """Make a kind of rule from its plain scorer, whose docstring says what it counts."""
    return lambda scorer: Kind(
        name, about, scorer, scorer.__doc__ or "", limit, weight, reward, takes_times
    )
