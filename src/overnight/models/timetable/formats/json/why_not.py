"""A result's `whyNot`: what its job found out about the rules that conflict."""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from dataclasses import replace

import pydantic

from overnight.models.timetable.formats.json import unwrap
from overnight.models.timetable.formats.json.solutions import WHY_NOT
from overnight.models.timetable.formats.json.unused import entries
from overnight.models.timetable.impossible.report import Place, Report
from overnight.models.timetable.school import Document, School, Timetable


def stored_form(school: School, timetable: Timetable, report: Report) -> Document:
    # Read as a problem, the result pins the rooms that its pinned lessons were given.
    digests = sorted({_digest(school), _digest(replace(school, given=timetable))})
    return {WHY_NOT: report.model_copy(update={"digests": digests}).model_dump(by_alias=True)}


def stored_report(school: School, solution: Document) -> Report | None:
    """None if there is none, or if the school has been edited since."""
    if (stored := unwrap(solution).get(WHY_NOT)) is not None:
        with suppress(pydantic.ValidationError):
            report = Report.model_validate(stored)
            return report if _digest(school) in report.digests else None
    return None


def rule_places(school: School) -> dict[int, Place]:
    """Where each rule was written, by its position in the school's list."""
    written = unwrap(school.document).get("rules") or []
    places = school.origin.get("rulePlaces")
    if "format" not in school.origin:
        places = [f"rules[{index}]" for index in range(len(written))]
    if not isinstance(places, list) or len(places) != len(written):
        return {}
    found, at = {}, 0
    positions = {str(lesson.id): index for index, lesson in enumerate(school.lessons)}
    for index, _, rule in entries(school):
        # The school's list has the document's rules in their order, after the defaults.
        at = school.rules.index(rule, at)
        found[at] = _place(places[index], positions)
        at += 1
    return found


def _place(written: object, positions: dict[str, int]) -> Place:
    if not isinstance(written, dict):
        return str(written)
    rows = ((str(row), ids) for row, ids in written.items() if isinstance(ids, list))
    return {positions[x]: row for row, ids in rows for x in map(str, ids) if x in positions}


def _digest(school: School) -> str:
    pins = [at for at, lesson in zip(school.given, school.lessons, strict=True) if lesson.pinned]
    parts = (school.timeslots, school.rooms, school.teachers, school.groups, school.lessons)
    rules = json.dumps(unwrap(school.document).get("rules"), sort_keys=True, default=str)
    return hashlib.sha256(ascii((*parts, school.weeks, pins, rules)).encode()).hexdigest()[:16]
