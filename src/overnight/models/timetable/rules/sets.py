"""How the lessons of a set lie in relation to each other."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import ClassVar

from overnight.models.timetable.rules import shares
from overnight.models.timetable.rules.frames import Days, day_numbers
from overnight.models.timetable.rules.selection import ForLessons
from overnight.models.timetable.school import School
from overnight.models.timetable.terms import (
    Clash,
    Distinct,
    Lessons,
    Load,
    Measure,
    Pair,
    Relation,
    Scale,
    Term,
    Who,
    Window,
)


class SetRule(ForLessons):
    about = "sets"

    def sets(self, school: School) -> Iterator[tuple[Who, Lessons]]:
        return ((Who(school.describe(lessons[0])), lessons) for lessons in self.lesson_sets)


class Relating(SetRule):
    """It says nothing of a single lesson."""

    def why_idle(self, school: School) -> str:
        if self.lesson_sets and all(len(lessons) < 2 for lessons in self.lesson_sets):
            return "it relates lessons, and each set or course that it names has only one"
        return super().why_idle(school)


class PairRule(Relating):
    pairwise = True
    # Whether it holds from each lesson to the next alone, and not between every two.
    chained: ClassVar[bool] = False

    def pairs(
        self, relation: Relation, advice: str, scale: Scale = (), limit: int = 0
    ) -> Iterator[Term]:
        for whole in self.lesson_sets:
            for lessons in pairwise(whole) if self.chained else [whole] * (len(whole) > 1):
                yield Pair(relation, lessons, None, scale, limit, says=f"{{a}} and {{b}} {advice}")


class MinDaysBetween(PairRule, name="Min days between"):
    """For each pair of the lessons, each day that they are too close. 1 means different days."""

    limit: int = 1

    def terms(self, school: School) -> Iterator[Term]:
        advice = f"{self.limit} days apart" if self.limit > 1 else "on different days"
        days = day_numbers(school)
        return self.pairs(Relation.MIN_APART, f"should be {advice}", days, self.limit)


class AdjacentIfSameDay(PairRule, name="Adjacent if same day"):
    """Each pair of the lessons that shares a day, with a period or a break between them."""

    def terms(self, school: School) -> Iterator[Term]:
        advice = "share a day, so they should be back to back"
        return self.pairs(Relation.ADJACENT_IF_SAME, advice, day_numbers(school))


class SameStart(PairRule, name="Same start"):
    """Each pair of the lessons that starts at different times."""

    between = "together"
    extras = ("block",)

    def terms(self, school: School) -> Iterator[Term]:
        return self.pairs(Relation.SAME, "should start together", school.slot_numbers)


class SameDay(PairRule, name="Same day"):
    """Each pair of the lessons on different days."""

    between = "alike"

    def terms(self, school: School) -> Iterator[Term]:
        return self.pairs(Relation.SAME, "should be on the same day", day_numbers(school))


class Consecutive(PairRule, name="Consecutive"):
    """Each lesson that does not come straight after the one listed before it, breaks apart."""

    between = "in order"
    chained = True

    def terms(self, school: School) -> Iterator[Term]:
        return self.pairs(Relation.CONSECUTIVE, "should be consecutive, in that order")


class Adjacent(PairRule, name="Adjacent"):
    """As `Consecutive`, but each two may come in either order."""

    between = "in order"
    chained = True

    def terms(self, school: School) -> Iterator[Term]:
        return self.pairs(Relation.ADJACENT, "should be next to each other")


class NotOverlapping(Relating, name="Not overlapping"):
    """Each pair of the lessons in one period."""

    between = "apart"

    def terms(self, school: School) -> Iterator[Term]:
        return map(Clash, self.lesson_sets)


class MinDaysTaught(SetRule, name="Min days taught"):
    """Each day by which the lessons fall short of being on that many days."""

    limit: int

    def terms(self, school: School) -> Iterator[Term]:
        frame = Days(school).in_all(least=self.limit)
        says = f"{{who}} is taught on {{count}}, and should be on {self.limit}"
        for who, lessons in self.sets(school):
            yield Window(lessons, Measure.ANY, frame, who=who, says=says)


class MaxLessonsPerDay(SetRule, name="Max lessons per day"):
    """Each of the lessons beyond that many on one day."""

    limit: int

    def terms(self, school: School) -> Iterator[Term]:
        frame = Days(school).each_day(most=self.limit)
        return (Load(lessons, frame, who=who) for who, lessons in self.sets(school))


class EvenWeeks(Relating, name="Even weeks"):
    """In a cycle of weeks, each period by which a week has more or less than its share of them."""

    def terms(self, school: School) -> Iterator[Term]:
        for who, lessons in self.sets(school):
            if frame := tuple(shares.even_weeks(school, lessons)):
                yield Window(lessons, Measure.BUSY, frame, who=who)


class OneRoomPerCourse(Relating, name="One room per course"):
    """Each room beyond the first that the lessons use."""

    def terms(self, school: School) -> Iterator[Term]:
        return map(Distinct, self.lesson_sets)
