"""What the rows of lessons must say when they stand alone, as in CSV, and what they cannot say."""

from __future__ import annotations

from overnight.models.timetable.rules.rooms import room_capacity
from overnight.models.timetable.school import Lesson, School
from overnight.models.timetable.sheets.divisions import SUBGROUP_MARKS
from overnight.models.timetable.sheets.forms import ANY_ROOM
from overnight.models.timetable.sheets.rule_rows import Record, RuleRows


def need_to_state(record: Record, lesson: Lesson) -> str:
    """The cell 'Needs room'. Empty where the row's rooms, without a Rooms sheet, tell it."""
    room, allowed, preferred = map(record.get, ("Room", "Allowed rooms", "Preferred rooms"))
    if lesson.needs_room == "yes" and not (allowed or preferred):
        return ANY_ROOM
    told = "yes" if room or allowed else "optional" if preferred else "no"
    return "" if lesson.needs_room == told else lesson.needs_room


def left_out(school: School, rules: RuleRows) -> str:
    """What the school asks of its timetable that only other sheets could hold."""
    names = list(rules.beyond_lessons)
    names += [rule.kind for rule in school.rules if rule.kind == room_capacity.name]
    for group in school.groups:
        prefixes = tuple(group.name + mark for mark in SUBGROUP_MARKS)
        if not all(school.groups[part].name.startswith(prefixes) for part in group.subgroups):
            names.append("Subgroups")
    return "; ".join(dict.fromkeys(names))
