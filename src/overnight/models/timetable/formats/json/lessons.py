"""Reads a document's lessons, with the teachers and groups that they name."""

from __future__ import annotations

from typing import Literal

from overnight.models.timetable.formats.json.fields import Fields, id_of, is_id
from overnight.models.timetable.school import Id, Lesson, course_name, limits
from overnight.models.timetable.school.groups import Group


class Roster:
    """The teachers and groups so far. Naming one in a lesson is enough to make it exist."""

    def __init__(self, document: Fields) -> None:
        # Another program's own lists of these names, in another shape, are just unknown fields.
        teachers = [] if document.lists("teachers", dict) else document.names("teachers")
        groups = document.objects("groups", limits.GROUPS, required=False)
        self.teachers = {name: index for index, name in enumerate(teachers)}
        self.groups: list[Group] = []
        self._positions: dict[str, int] = {}
        self._declared: dict[str, Fields] = {}
        for fields in () if document.lists("groups", str) else groups:
            name = fields.text("name")
            if self._declared.setdefault(name, fields) is not fields:
                fields.fault("name", f"{self._declared[name].place} is named '{name}' too")
        for name in self._declared:
            self.group(name)

    def teacher(self, name: str) -> int:
        return self.teachers.setdefault(name, len(self.teachers))

    def group(self, name: str, within: tuple[str, ...] = ()) -> int:
        if name in self._positions:
            return self._positions[name]
        index = self._positions[name] = len(self.groups)
        self.groups.append(Group(name, 0, (), (index,)))
        if (fields := self._declared.get(name)) is None:
            return index
        within, names = (*within, name), fields.names("subgroups")
        if loop := set(within).intersection(names):
            fields.fault("subgroups", f"'{min(loop)}' would be a part of itself")
        elif names and len(within) > limits.SUBGROUP_DEPTH:
            fields.fault("subgroups", f"nested more than {limits.SUBGROUP_DEPTH} levels deep")
        else:
            subgroups = tuple(self.group(subgroup, within) for subgroup in names)
            parts = self.parts(subgroups) or (index,)
            students = fields.number("students", self.students(parts), 0, limits.STUDENTS)
            self.groups[index] = Group(name, students, subgroups, parts)
        return index

    def parts(self, groups: tuple[int, ...]) -> tuple[int, ...]:
        if len(groups) == 1:
            return self.groups[groups[0]].parts
        return tuple(sorted({part for group in groups for part in self.groups[group].parts}))

    def students(self, groups: tuple[int, ...]) -> int:
        return sum(self.groups[group].students for group in groups)


def read_lesson(fields: Fields, ids: dict[str, str], roster: Roster) -> Lesson:
    own_id = _lesson_id(fields, ids)
    subject = fields.text("subject")
    teachers = tuple(map(roster.teacher, _one_or_many(fields, "teacher")))
    group_names = _one_or_many(fields, "studentGroup")
    groups = tuple(map(roster.group, group_names))
    pinned = fields.flag("pinned", False)
    if pinned and not fields.has("timeslot"):
        fields.fault("pinned", "a pinned lesson needs a timeslot")
    course = course_name(subject, group_names)
    if not isinstance(fields.values.get("course"), dict):
        course = fields.text("course", course)
    return Lesson(
        id=own_id,
        subject=subject,
        teachers=teachers,
        groups=groups,
        parts=roster.parts(groups),
        periods=fields.number("periods", 1, 1, limits.PERIODS_PER_DAY),
        students=_students(fields, roster.students(groups)),
        course=course,
        needs_room=_needs_room(fields),
        pinned=pinned,
        tags=_tags(fields),
    )


def _lesson_id(fields: Fields, ids: dict[str, str]) -> Id:
    if fields.has("id"):
        return fields.own_id(ids)
    # Clients of OptaPlanner's ActiveMQ quickstart expect a message that begins with these words.
    cause = f"The planningId (null) of {fields.place} is not allowed: every lesson needs an id"
    fields.faults.add("", cause)
    return fields.place


def _one_or_many(fields: Fields, key: str) -> list[str]:
    if not fields.has(f"{key}s"):
        return [fields.text(key)]
    names = fields.names(f"{key}s")
    return list(dict.fromkeys([fields.text(key), *names])) if fields.has(key) else names


def _tags(fields: Fields) -> tuple[str, ...]:
    """Another program's own field of this name may have any shape, so none is refused."""
    given = fields.values.get("tags")
    tags = given if isinstance(given, list) else [given]
    names = (id_of(tag) if isinstance(tag, dict) else tag for tag in tags)
    return tuple(dict.fromkeys(str(name) for name in names if is_id(name) and name != ""))


def _students(fields: Fields, default: int) -> int:
    if isinstance(pupils := fields.values.get("students"), list):
        return len(pupils)
    return fields.number("students", default, 0, limits.STUDENTS)


def _needs_room(fields: Fields) -> Literal["yes", "no", "optional"]:
    value = fields.values.get("needsRoom")
    if value == "optional":
        return "optional"
    if value is not None and not isinstance(value, bool):
        fields.wrong("needsRoom", 'true, false or "optional"')
    if value is False:
        return "optional" if fields.has("room") and fields.values.get("pinned") else "no"
    return "yes"
