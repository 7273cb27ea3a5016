"""For the solver's layout and the proofs, until they read terms."""

from collections.abc import Iterator

from overnight.models.timetable.rules.times import Closing
from overnight.models.timetable.school import School, SchoolRule
from overnight.models.timetable.terms import Lessons, Rooms


def closed_by(school: School, rule: SchoolRule) -> frozenset[int]:
    return rule.closed(school) if isinstance(rule, Closing) else frozenset()


def lessons_under(school: School, rule: SchoolRule) -> Lessons:
    lessons: Lessons = rule.all_lessons(school)
    return lessons


def wanted_rooms(school: School, rule: SchoolRule) -> Iterator[tuple[int, frozenset[int]]]:
    for term, _, _ in rule.priced(school):
        if isinstance(term, Rooms):
            yield from ((lesson, term.allowed) for lesson in term.lessons)
