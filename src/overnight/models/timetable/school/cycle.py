"""How a school's days repeat: every week, every few weeks, or in a rotation of their own."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from overnight.models.tabular.cells import keyword
from overnight.models.tabular.weekdays import WEEKDAYS, language_in

# Words beside a weekday that name a half of that day, and not a week.
HALF_DAYS = {"am", "pm", "morning", "afternoon"}


class Day(NamedTuple):
    name: str
    # From 0 for Monday. None in a rotation, whose days fall on any weekday.
    weekday: int | None = None
    # The name of its week, if there are several.
    week: str = ""


@dataclass(frozen=True)
class Cycle:
    """The school's days, in the order in which they come round."""

    days: tuple[Day, ...]

    @staticmethod
    def rotation(names: Iterable[str]) -> Cycle:
        """Each school day takes the next of these, whatever its weekday."""
        return Cycle(tuple(map(Day, names)))

    @staticmethod
    def of_weeks(days: Iterable[Day]) -> Cycle:
        """From days with weekdays, in any order. Lettered or numbered weeks are sorted too."""
        found = list(days)
        weeks = list(dict.fromkeys(day.week for day in found))
        if all(re.fullmatch(r"(.*\W)?\w?|\D*\d+", week) for week in weeks):
            weeks.sort(key=lambda week: (len(week), week.casefold()))
        first = first_weekday(day.weekday or 0 for day in found)
        found.sort(key=lambda day: (weeks.index(day.week), ((day.weekday or 0) - first) % 7))
        return Cycle(tuple(found))

    @staticmethod
    def named(names: Sequence[str], weekday: Callable[[str], int | None]) -> Cycle | None:
        """What the names alone say: `Martes`; `Mon A` or `Week 2 Tue`; `Day 3`. Else None."""
        days = [day for name in names if (day := _weekday_and_week(name, weekday))]
        if len({(day.weekday, day.week) for day in days}) == len(names):
            return Cycle.of_weeks(days)
        numbered = [found for name in names if (found := re.fullmatch(r"\D*(\d{1,3})\D*", name))]
        numbers = {int(found[1]): found[0] for found in numbered}
        alike = len({re.sub(r"[\d\s]", "", name).casefold() for name in names}) == 1
        if alike and not days and sorted(numbers) == list(range(1, len(names) + 1)):
            return Cycle.rotation(numbers[number] for number in sorted(numbers))
        return None

    @property
    def names(self) -> list[str]:
        return [day.name for day in self.days]

    @property
    def rotates(self) -> bool:
        return any(day.weekday is None for day in self.days)

    @property
    def weeks(self) -> dict[str, list[int]]:
        """The positions of each week's days. A rotation is one week, however long."""
        weeks: dict[str, list[int]] = {}
        for position, day in enumerate(self.days):
            weeks.setdefault(day.week, []).append(position)
        return weeks

    def to_json(self) -> dict[str, Any]:
        """The document's `cycle`."""
        if self.rotates:
            return {"rotation": self.names}
        days = [{"name": day.name, "weekday": WEEKDAYS[day.weekday or 0]} for day in self.days]
        weeks = self.weeks.items()
        return {"weeks": [{"name": name, "days": [days[d] for d in its]} for name, its in weeks]}


def named_cycle(names: Sequence[str]) -> Cycle | None:
    """What the names of the days say, when nothing else does."""
    cycle = Cycle.named(names, language_in(names))
    return None if cycle and HALF_DAYS & set(map(keyword, cycle.weeks)) else cycle


def first_weekday(weekdays: Iterable[int]) -> int:
    """Monday, Sunday or Saturday: whichever makes the week shortest."""
    used = set(weekdays) or {0}

    def length(first: int) -> int:
        steps = [(weekday - first) % 7 for weekday in used]
        return max(steps) - min(steps)

    return min((0, 6, 5), key=length)


def _weekday_and_week(name: str, weekday: Callable[[str], int | None]) -> Day | None:
    if (whole := weekday(name)) is not None:
        return Day(name, whole)
    words = re.findall(r"[^\s\d()\[\]/:,_-]+|\d+", name)
    found = [(at, day) for at, word in enumerate(words) if (day := weekday(word)) is not None]
    if len(found) != 1:
        return None
    at, day = found[0]
    return Day(name, day, " ".join(words[:at] + words[at + 1 :]))
