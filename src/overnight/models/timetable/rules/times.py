"""When a lesson may be. The kernel looks these costs up in tables from `search/places.py`."""

from collections.abc import Iterator

from overnight.models.timetable.rules.kind import Case, Week, kind
from overnight.models.timetable.school import Placement, School, SchoolRule
from overnight.models.timetable.words import counted, listed


@kind("Unavailable times", "times")
def unavailable_times(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each period of a lesson in one of the timeslots."""
    return _out_of_hours(week, rule)


@kind("Allowed times", "times")
def allowed_times(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each period of a lesson outside the timeslots. With a weight, they are preferred times."""
    return _out_of_hours(week, rule)


@kind("Allowed starts", "times")
def allowed_starts(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each lesson that starts outside the timeslots."""
    starts = listed(map(week.school.when, sorted(rule.timeslots)), most=10, last="or")
    for lesson in week.placed(lessons_under(week.school, rule)):
        if week.spans[lesson][0] not in rule.timeslots:
            advice = f"should start on {starts}" if starts else "has no allowed start"
            yield Case(1, f"{week.describe(lesson)} {advice}", [lesson])


@kind("Unbroken lessons", "built in")
def unbroken_lessons(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each lesson that runs across a break or past the end of its day."""
    for lesson, span in week.spans.items():
        periods = week.school.lessons[lesson].periods
        if periods > 1 and not week.school.fits(periods, span[0]):
            text = f"{week.describe(lesson)} has no {counted(periods, 'period')} without a break"
            yield Case(1, text, [lesson])


@kind("Pinned lessons", "built in")
def pinned_lessons(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """Each pinned lesson that has left its timeslot or its room."""
    return (case for case in _moves(week) if week.school.lessons[case.lessons[0]].pinned)


@kind("Moved lessons", "built in")
def moved_lessons(week: Week, rule: SchoolRule) -> Iterator[Case]:
    """With `keep=true`, each lesson that has left the timeslot or the room that it came with."""
    return _moves(week)


def closed_by(school: School, rule: SchoolRule) -> frozenset[int]:
    """The timeslots in which a rule wants no period of a lesson."""
    if rule.kind == allowed_times.name:
        return frozenset(range(len(school.timeslots))) - rule.timeslots
    return rule.timeslots if rule.kind == unavailable_times.name else frozenset()


def lessons_under(school: School, rule: SchoolRule) -> list[int]:
    """The lessons that a rule names, and those of its teachers and groups."""
    lessons = set(rule.lessons)
    lessons.update(*(school.teacher_lessons[teacher] for teacher in rule.teachers))
    lessons.update(*(school.part_lessons[part] for part in school.parts_of(rule.groups)))
    return sorted(lessons)


def _out_of_hours(week: Week, rule: SchoolRule) -> Iterator[Case]:
    school = week.school
    closed = closed_by(school, rule)
    state = "not available" if rule.hard else "better left free"
    for lesson in week.placed(lessons_under(school, rule)):
        if periods := len(closed.intersection(week.spans[lesson])):
            found = school.lessons[lesson]
            teachers = [teacher for teacher in rule.teachers if teacher in found.teachers]
            groups = [g for g in rule.groups if set(school.groups[g].parts) & set(found.parts)]
            names = [school.teachers[t] for t in teachers] + [*school.made_groups.named(groups)]
            verb = "is" if len(names) == 1 else "are"
            why = f"when {listed(names)} {verb} {state}" if names else "outside its times"
            yield Case(periods, f"{week.describe(lesson)} falls {why}", [lesson], teachers, groups)
    rooms = set(rule.rooms)
    for lesson, room in week.rooms.items() if rooms else ():
        if room in rooms and (periods := len(closed.intersection(week.spans[lesson]))):
            text = f"{week.describe(lesson)} falls when {school.rooms[room].name} is {state}"
            yield Case(periods, text, [lesson], rooms=[room])


def _moves(week: Week) -> Iterator[Case]:
    school = week.school
    for lesson in week.spans:
        was, now = school.given[lesson], week.timetable[lesson]
        if was.start not in (None, now.start) or was.room not in (None, now.room):
            text = f"moved from {_place(school, was)} to {_place(school, now)}"
            yield Case(1, f"{school.describe(lesson)} {text}", [lesson])


def _place(school: School, placement: Placement) -> str:
    when = [] if placement.start is None else [school.when(placement.start)]
    where = [] if placement.room is None else [school.rooms[placement.room].name]
    return " in ".join(when + where)
