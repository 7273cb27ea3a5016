"""The teachers, groups and lessons that a rule is for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from overnight.models.timetable.rules.rule import Rule
from overnight.models.timetable.school import School
from overnight.models.timetable.terms import Lessons, Who
from overnight.models.timetable.words import listed

NO_LESSON = "no lesson matches it"


def teachers(school: School, chosen: Iterable[int]) -> Iterator[tuple[Who, Lessons]]:
    for teacher in chosen:
        who = Who(school.teachers[teacher], teachers=(teacher,))
        yield who, tuple(school.teacher_lessons[teacher])


def parts(school: School, groups: Iterable[int]) -> Iterator[tuple[Who, Lessons]]:
    """A rule for a divided group holds for each of its undivided parts."""
    for part in school.parts_of(groups):
        yield Who(school.groups[part].name, groups=(part,)), tuple(school.part_lessons[part])


class ForPeople(Rule):
    teachers: tuple[int, ...] = ()
    groups: tuple[int, ...] = ()

    def people(self, school: School) -> list[tuple[Who, Lessons]]:
        return [*teachers(school, self.teachers), *parts(school, self.groups)]

    def why_idle(self, school: School) -> str:
        if any(lessons for _, lessons in self.people(school)):
            return ""
        names = [school.teachers[teacher] for teacher in self.teachers]
        names += [school.groups[group].name for group in self.groups]
        return f"no lesson is for {listed(names, last='or')}" if names else NO_LESSON


class ForLessons(Rule):
    # One set for a list of lessons, or one for each course.
    lesson_sets: tuple[Lessons, ...] = ()

    @property
    def lessons(self) -> list[int]:
        return [lesson for lessons in self.lesson_sets for lesson in lessons]

    def why_idle(self, school: School) -> str:
        return "" if self.lesson_sets else NO_LESSON
