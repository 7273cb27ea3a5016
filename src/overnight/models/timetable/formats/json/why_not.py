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
from overnight.models.timetable.impossible.report import Report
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


def rule_places(school: School) -> dict[int, str]:
    """Where each rule was written, by its position in the school's list."""
    written = unwrap(school.document).get("rules") or []
    places = school.origin.get("rulePlaces")
    if "format" not in school.origin:
        places = [f"rules[{index}]" for index in range(len(written))]
    if not isinstance(places, list) or len(places) != len(written):
        return {}
    found, at = {}, 0
    for index, _, rule in entries(school):
        # The school's list has the document's rules in their order, after the defaults.
        at = school.rules.index(rule, at)
        found[at] = str(places[index])
        at += 1
    return found


def _digest(school: School) -> str:
    pins = [at for at, lesson in zip(school.given, school.lessons, strict=True) if lesson.pinned]
    parts = (school.timeslots, school.rooms, school.teachers, school.groups, school.lessons)
    rules = json.dumps(unwrap(school.document).get("rules"), sort_keys=True, default=str)
    return hashlib.sha256(ascii((*parts, school.weeks, pins, rules)).encode()).hexdigest()[:16]
