"""The shape of a teacher's or a group's days."""

from __future__ import annotations

from collections.abc import Iterator

from overnight.models.timetable.rules import shares
from overnight.models.timetable.rules.availability import Availability
from overnight.models.timetable.rules.frames import Days
from overnight.models.timetable.rules.rule import Loose
from overnight.models.timetable.rules.selection import ForPeople
from overnight.models.timetable.school import School
from overnight.models.timetable.terms import Frame, Measure, Term, Window

_MIDDAY = 12 * 3600 + 30 * 60
_MIDDAY_PERIODS = 3
# A shorter day needs no free period, nor does one that lies all on one side of midday.
_LONG_DAY = 6


class PersonRule(ForPeople):
    about = "people"

    def days(self, school: School) -> Days:
        return Days(school)

    def windows(
        self,
        school: School,
        measure: Measure,
        frame: Frame,
        *,
        unless_empty: bool = False,
        spare: int = 0,
        says: str = "",
    ) -> Iterator[Term]:
        away = Availability.of(school)
        for who, lessons in self.people(school):
            closed = away.of_person(who)
            yield Window(lessons, measure, frame, closed, unless_empty, spare, who=who, says=says)


class MaxGapsPerDay(PersonRule, name="Max gaps per day"):
    """Each free period between a day's lessons, beyond the limit. Unavailable ones are no gaps."""

    limit: int = 0

    def terms(self, school: School) -> Iterator[Term]:
        return self.windows(school, Measure.GAPS, self.days(school).each_day(most=self.limit))


class MaxGapsPerWeek(PersonRule, name="Max gaps per week"):
    """Each gap of the week beyond the limit."""

    limit: int = 0

    def terms(self, school: School) -> Iterator[Term]:
        return self.windows(school, Measure.GAPS, self.days(school).each_week(most=self.limit))


class MinPeriodsPerDay(PersonRule, name="Min periods per day"):
    """Each period by which a day falls short. A day with no lesson does not count."""

    limit: int

    def terms(self, school: School) -> Iterator[Term]:
        frame = self.days(school).each_day(least=self.limit)
        return self.windows(school, Measure.BUSY, frame, unless_empty=True)


class MaxPeriodsPerDay(PersonRule, name="Max periods per day"):
    """Each period of a day beyond the limit."""

    limit: int

    def terms(self, school: School) -> Iterator[Term]:
        return self.windows(school, Measure.BUSY, self.days(school).each_day(most=self.limit))

    def why_loose(self, school: School) -> Loose | None:
        periods = max(map(len, self.days(school).pieces), default=0)
        why = f"no day has more than {periods} periods"
        return Loose(why, self.limit > periods) if self.limit >= periods else None


class MaxPeriodsInARow(MaxPeriodsPerDay, name="Max periods in a row"):
    """Each period of a run beyond the limit. A free period or a break ends a run."""

    def terms(self, school: School) -> Iterator[Term]:
        return self.windows(school, Measure.RUN, self.days(school).each_day(most=self.limit))


class MaxDaysPerWeek(PersonRule, name="Max days per week"):
    """Each day with lessons beyond the limit."""

    limit: int

    def terms(self, school: School) -> Iterator[Term]:
        return self.windows(school, Measure.ANY, self.days(school).each_week(most=self.limit))

    def why_loose(self, school: School) -> Loose | None:
        days = max(map(len, self.days(school).weeks.values()))
        why = f"no week has more than {days} days"
        return Loose(why, self.limit > days) if self.limit >= days else None


class MinDaysPerWeek(PersonRule, name="Min days per week"):
    """Each day with lessons short of the limit."""

    limit: int

    def terms(self, school: School) -> Iterator[Term]:
        return self.windows(school, Measure.ANY, self.days(school).each_week(least=self.limit))


class EvenDays(PersonRule, name="Even days"):
    """Each period by which a day is longer or shorter than an equal share of their lessons."""

    def terms(self, school: School) -> Iterator[Term]:
        for who, lessons in self.people(school):
            closed = Availability.of(school).of_person(who)
            frame = tuple(shares.even_days(school, lessons, closed))
            yield Window(lessons, Measure.BUSY, frame, closed, who=who)


class MinFreePeriods(PersonRule, name="Min free periods"):
    """Each free period short of the limit, in a day's times: by default, three around midday."""

    limit: int = 1
    timeslots: frozenset[int] | None = None

    def terms(self, school: School) -> Iterator[Term]:
        days = Days(school, midday(school) if self.timeslots is None else self.timeslots)
        frame = tuple(
            day._replace(most=max(0, len(day.pieces[0]) - self.limit)) for day in days.each_day()
        )
        says = f"{{who}} has {{free}} {{when}}, and should have at least {self.limit}"
        return self.windows(school, Measure.BUSY, frame, says=says)


class StartEarly(PersonRule, name="Start early"):
    """Each free period before a day's first lesson. The limit is the days that may have one."""

    limit: int = 0

    def terms(self, school: School) -> Iterator[Term]:
        frame = self.days(school).each_day(most=0)
        return self.windows(school, Measure.LEAD, frame, spare=self.limit)


class IsolatedLessons(PersonRule, name="Isolated lessons"):
    """Each busy period with no lesson just before or after it on that day."""

    def terms(self, school: School) -> Iterator[Term]:
        return self.windows(school, Measure.ISOLATED, self.days(school).each_day(most=0))


def midday(school: School) -> frozenset[int]:
    """The three periods nearest to 12:30, on each long day that runs across it."""

    def distance(slot: int) -> int:
        return abs(school.timeslots[slot].start + school.timeslots[slot].end - 2 * _MIDDAY)

    return frozenset(
        slot
        for today in school.day_slots
        if len(today) >= _LONG_DAY
        and school.timeslots[today[0]].end < _MIDDAY < school.timeslots[today[-1]].start
        for slot in sorted(today, key=distance)[:_MIDDAY_PERIODS]
    )
