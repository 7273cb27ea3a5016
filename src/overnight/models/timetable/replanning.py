"""Solving again from a timetable that people already use, and moving as little of it as can be."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import overnight
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.formats.json.solutions import placed, solution_of
from overnight.models.timetable.rules import whole_school
from overnight.models.timetable.school import Document, School

# A moved lesson weighs this many times the school's heaviest soft rule.
_MOVE_FACTOR = 1000
_HEAVIEST_MOVE = 1_000_000


def keeping(school: School, keep: bool | None) -> School:
    """With the rule `Moved lessons`, if asked for. Unasked, if our own file was edited."""
    unplaced = all(placement.start is None for placement in school.given)
    if keep and school.lessons and unplaced:
        raise overnight.BadInput("keep=true needs a timetable to keep, but no lesson is placed")
    if not _keeps(school, keep) or unplaced:
        return school
    heaviest = max((rule.weight or 1 for rule in school.rules), default=1)
    moved = whole_school.MovedLessons(weight=min(_MOVE_FACTOR * heaviest, _HEAVIEST_MOVE))
    return replace(school, rules=[*school.rules, moved])


def start_from(
    school: School, earlier: Document, params: Mapping[str, Any]
) -> tuple[School, Document]:
    """The earlier timetable is where the search begins, and also the one to keep."""
    from overnight.models.timetable.formats.spreadsheet.matching import carried_over

    timetable = carried_over(school, read_school(earlier))
    start = solution_of(school, timetable)
    if _keeps(school, params["keep"]):
        # To write a room beside a pin would pin the room too.
        lessons = zip(school.lessons, school.given, timetable, strict=True)
        school = read_school(placed(school, [own if x.pinned else at for x, own, at in lessons]))
    return school, start


def _keeps(school: School, keep: bool | None) -> bool:
    return school.was_edited if keep is None else keep
