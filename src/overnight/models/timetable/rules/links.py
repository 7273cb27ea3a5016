"""How lessons lie in relation to each other. The kernel's side is `kernel/links.py`."""

from collections.abc import Iterator
from itertools import combinations, pairwise

from overnight.models.timetable.rules import windows
from overnight.models.timetable.rules.kind import Case, Week, kind
from overnight.models.timetable.school import SchoolRule
from overnight.models.timetable.words import counted, week_name


@kind("Min days between", "sets", limit=1)
def min_days_between(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """For each pair of the lessons, each day that they are too close. 1 means different days."""
    advice = f"{rule.limit} days apart" if rule.limit > 1 else "on different days"
    for a, b in _pairs(week, rule):
        if (short := rule.limit - abs(week.day(a) - week.day(b))) > 0:
            yield _case(week, a, b, f"should be {advice}", short)


@kind("Adjacent if same day", "sets")
def adjacent_if_same_day(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each pair of the lessons that shares a day, with a period or a break between them."""
    for a, b in _pairs(week, rule):
        first, second = sorted((a, b), key=lambda lesson: week.spans[lesson][0])
        parted = week.school.timeslots[week.spans[first][-1]].break_after
        if week.day(a) == week.day(b) and (parted or not _leads_into(week, first, second)):
            yield _case(week, a, b, "share a day, so they should be back to back")


@kind("Same start", "sets")
def same_start(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each pair of the lessons that starts at different times."""
    for a, b in _pairs(week, rule):
        if week.spans[a][0] != week.spans[b][0]:
            yield _case(week, a, b, "should start together")


@kind("Same day", "sets")
def same_day(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each pair of the lessons on different days."""
    for a, b in _pairs(week, rule):
        if week.day(a) != week.day(b):
            yield _case(week, a, b, "should be on the same day")


@kind("Consecutive", "sets")
def consecutive(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each lesson that does not come straight after the one listed before it, breaks apart."""
    for a, b in _neighbours(week, rule):
        if not _leads_into(week, a, b):
            yield _case(week, a, b, "should be consecutive, in that order")


@kind("Adjacent", "sets")
def adjacent(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """As `Consecutive`, but each two may come in either order."""
    for a, b in _neighbours(week, rule):
        if not _leads_into(week, a, b) and not _leads_into(week, b, a):
            yield _case(week, a, b, "should be next to each other")


@kind("Min days taught", "sets", limit="required")
def min_days_taught(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each day by which the lessons fall short of being on that many days."""
    for lessons in rule.lesson_sets:
        days = len({week.day(lesson) for lesson in week.placed(lessons)})
        if days < rule.limit:
            text = f"is taught on {counted(days, 'day')}, and should be on {rule.limit}"
            yield Case(rule.limit - days, f"{week.school.describe(lessons[0])} {text}", lessons)


@kind("Max lessons per day", "sets", limit="required")
def max_lessons_per_day(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each of the lessons beyond that many on one day."""
    for lessons in rule.lesson_sets:
        by_day: dict[int, list[int]] = {}
        for lesson in week.placed(lessons):
            by_day.setdefault(week.day(lesson), []).append(lesson)
        for day, found in by_day.items():
            if len(found) > rule.limit:
                text = f"{week.school.days[day]} has {week.name_all(found)}"
                text += f", but should have at most {rule.limit} of them"
                yield Case(len(found) - rule.limit, text, found)


@kind("Even weeks", "sets")
def even_weeks(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """In a cycle of weeks, each period by which a week has more or less than its share of them."""
    for lessons in rule.lesson_sets:
        for window in windows.even_weeks(week.school, lessons):
            busy = len(week.by_slot(lessons).keys() & window.slots)
            if times := windows.excess(window, busy):
                text = f"{week.school.describe(lessons[0])} has {counted(busy, 'period')} in "
                text += f"{week_name(window.name)}, and should have {windows.share(window)}"
                yield Case(times, text, lessons)


def _pairs(week: Week, rule: SchoolRule) -> Iterator[tuple[int, int]]:
    for lessons in rule.lesson_sets:
        yield from combinations(week.placed(lessons), 2)


def _neighbours(week: Week, rule: SchoolRule) -> Iterator[tuple[int, int]]:
    for lessons in rule.lesson_sets:
        yield from ((a, b) for a, b in pairwise(lessons) if a in week.spans and b in week.spans)


def _leads_into(week: Week, first: int, second: int) -> bool:
    return week.day(first) == week.day(second) and week.spans[first].stop == week.spans[second][0]


def _case(week: Week, a: int, b: int, advice: str, times: int = 1) -> Case:
    return Case(times, f"{week.describe(a)} and {week.describe(b)} {advice}", [a, b])
