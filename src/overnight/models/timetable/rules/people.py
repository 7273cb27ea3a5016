"""The shape of a teacher's or a group's days. The kernel's side is `kernel/people.py`.

A rule for a divided group holds for each of its undivided parts.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from overnight.models.timetable.rules import windows
from overnight.models.timetable.rules.availability import Availability
from overnight.models.timetable.rules.kind import Case, Week, kind
from overnight.models.timetable.school import School, SchoolRule
from overnight.models.timetable.words import clock, counted, week_name


@dataclass(frozen=True)
class _Person:
    name: str
    teachers: list[int]
    groups: list[int]
    closed: frozenset[int]
    # All their lessons, placed or not, and those in each busy timeslot.
    own: list[int]
    lessons: dict[int, list[int]]
    # The busy timeslots, in order, of each day that has any, by the day's name.
    days: dict[str, list[int]]

    def case(self, times: int, text: str, slots: list[int] | None = None) -> Case:
        lessons = {lesson for slot in slots or self.lessons for lesson in self.lessons[slot]}
        return Case(times, f"{self.name} {text}", sorted(lessons), self.teachers, self.groups)

    def free(self, first: int, stop: int) -> int:
        """The periods in a range in which they could have a lesson, and have none."""
        return sum(s not in self.lessons and s not in self.closed for s in range(first, stop))


@kind("Max gaps per day", "people", limit=0)
def max_gaps_per_day(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each free period between a day's lessons, beyond the limit. Unavailable ones are no gaps."""
    for person in _people(week, rule):
        for day, busy in person.days.items():
            if (gaps := person.free(busy[0], busy[-1])) > rule.limit:
                text = f"has {counted(gaps, 'gap')} on {day}, {_most(rule)}"
                yield person.case(gaps - rule.limit, text, busy)


@kind("Max gaps per week", "people", limit=0)
def max_gaps_per_week(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each gap of the week beyond the limit."""
    for person in _people(week, rule):
        for name, days in _weeks(week.school, person):
            if (gaps := sum(person.free(busy[0], busy[-1]) for busy in days)) > rule.limit:
                text = f"has {counted(gaps, 'gap')}{name or ' in the week'}, {_most(rule)}"
                yield person.case(gaps - rule.limit, text)


@kind("Min periods per day", "people", limit="required")
def min_periods_per_day(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each period by which a day falls short. A day with no lesson does not count."""
    for person in _people(week, rule):
        for day, busy in person.days.items():
            if len(busy) < rule.limit:
                text = f"has {counted(len(busy), 'period')} on {day}, {_least(rule)}"
                yield person.case(rule.limit - len(busy), text, busy)


@kind("Max periods per day", "people", limit="required")
def max_periods_per_day(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each period of a day beyond the limit."""
    for person in _people(week, rule):
        for day, busy in person.days.items():
            if len(busy) > rule.limit:
                text = f"has {counted(len(busy), 'period')} on {day}, {_most(rule)}"
                yield person.case(len(busy) - rule.limit, text, busy)


@kind("Max periods in a row", "people", limit="required")
def max_periods_in_a_row(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each period of a run beyond the limit. A free period or a break ends a run."""
    for person in _people(week, rule):
        run: list[int] = []
        for slot in sorted(person.lessons):
            run.append(slot)
            if week.school.timeslots[slot].break_after or slot + 1 not in person.lessons:
                if len(run) > rule.limit:
                    text = f"has {len(run)} periods in a row from {week.school.when(run[0])}"
                    yield person.case(len(run) - rule.limit, f"{text}, {_most(rule)}", run)
                run = []


@kind("Max days per week", "people", limit="required")
def max_days_per_week(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each day with lessons beyond the limit."""
    for person in _people(week, rule):
        for name, days in _weeks(week.school, person):
            if len(days) > rule.limit:
                text = f"has lessons on {counted(len(days), 'day')}{name}, {_most(rule)}"
                yield person.case(len(days) - rule.limit, text)


@kind("Min days per week", "people", limit="required")
def min_days_per_week(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each day with lessons short of the limit."""
    for person in _people(week, rule):
        for name, days in _weeks(week.school, person):
            if len(days) < rule.limit:
                text = f"has lessons on {counted(len(days), 'day')}{name}, {_least(rule)}"
                yield person.case(rule.limit - len(days), text)


@kind("Even days", "people")
def even_days(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each period by which a day is longer or shorter than an equal share of their lessons."""
    for person in _people(week, rule):
        for day in windows.even_days(week.school, person.own, person.closed):
            busy = person.days.get(day.name, [])
            if times := windows.excess(day, len(busy)):
                text = f"has {counted(len(busy), 'period')} on {day.name}"
                yield person.case(times, f"{text}, and should have {windows.share(day)}", busy)


@kind("Min free periods", "people", limit=1, takes_times=True)
def min_free_periods(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each free period short of the limit, in a day's times: by default, three around midday."""
    days = list(windows.free_periods(week.school, rule))
    for person in _people(week, rule):
        for day in days:
            busy = [slot for slot in day.slots if slot in person.lessons]
            if times := windows.excess(day, len(busy)):
                first, last = (week.school.timeslots[day.slots[at]] for at in (0, -1))
                text = f"has {counted(len(day.slots) - len(busy), 'free period')} on {day.name}"
                text += f" from {clock(first.start)} to {clock(last.end)}, {_least(rule)}"
                yield person.case(times, text, busy)


@kind("Start early", "people", limit=0)
def start_early(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each free period before a day's first lesson. The limit is the days that may have one."""
    for person in _people(week, rule):
        waits = {
            busy[0]: wait
            for busy in person.days.values()
            if (wait := person.free(busy[0] - week.school.timeslots[busy[0]].period, busy[0]))
        }
        if late := sum(waits.values()) - min(rule.limit, len(waits)):
            text = f"starts late: {', '.join(map(week.school.when, waits))}"
            yield person.case(late, text, list(waits))


@kind("Isolated lessons", "people")
def isolated_lessons(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each busy period with no lesson just before or after it on that day."""
    for person in _people(week, rule):
        for busy in person.days.values():
            for slot in busy:
                if slot - 1 not in busy and slot + 1 not in busy:
                    yield person.case(1, f"has a lone lesson on {week.school.when(slot)}", [slot])


def _people(week: Week, rule: SchoolRule) -> Iterator[_Person]:
    school, closed = week.school, Availability.of(week.school)

    def arranged(lessons: list[int]) -> tuple[dict[int, list[int]], dict[str, list[int]]]:
        by_slot = week.by_slot(lessons)
        days: dict[str, list[int]] = {}
        for slot in sorted(by_slot):
            days.setdefault(school.days[school.timeslots[slot].day], []).append(slot)
        return by_slot, days

    for t in rule.teachers:
        lessons = school.teacher_lessons[t]
        yield _Person(school.teachers[t], [t], [], closed.teachers[t], lessons, *arranged(lessons))
    for g in school.parts_of(rule.groups):
        lessons = school.part_lessons[g]
        yield _Person(school.groups[g].name, [], [g], closed.parts[g], lessons, *arranged(lessons))


def _weeks(school: School, person: _Person) -> Iterator[tuple[str, list[list[int]]]]:
    """How to name each week, if there are several, and its days on which the person is busy."""
    for name, days in school.weeks.items():
        busy = [found for day in days if (found := person.days.get(school.days[day]))]
        yield f" in {week_name(name)}" if len(school.weeks) > 1 else "", busy


def _most(rule: SchoolRule) -> str:
    return f"and should have {f'at most {rule.limit}' if rule.limit else 'none'}"


def _least(rule: SchoolRule) -> str:
    return f"and should have at least {rule.limit}"
