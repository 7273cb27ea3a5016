"""Turns each supported kind of FET constraint into the timetable model's own rules."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from overnight.models.timetable.formats.fet.file import Node
from overnight.models.timetable.formats.fet.references import References
from overnight.models.timetable.rules import Rule, people, rooms, sets, times

Entry = dict[str, Any]
Reader = Callable[[Node, References], Iterator[Entry]]


def weight_of(node: Node) -> int | str:
    """FET's percentage: 100 is hard, and anything less is a soft weight of that size."""
    text = node.text("Weight_Percentage").strip() or "100"
    try:
        percentage = float(text)
    except ValueError:
        percentage = math.nan
    if not 0 <= percentage <= 100:
        node.fault(f"<Weight_Percentage> should be from 0 to 100, not '{text:.40}'")
        return 0
    return "hard" if percentage == 100 else max(round(percentage), int(percentage > 0))


def _entry(kind: type[Rule], node: Node, **fields: Any) -> Entry:
    return {"rule": kind.name, **fields, "weight": weight_of(node)}


def _nothing(node: Node, find: References) -> Iterator[Entry]:
    return iter(())


def _unavailable(who: str, node: Node, find: References) -> Iterator[Entry]:
    whose = {who: getattr(find, who)(node)}
    yield _entry(times.UnavailableTimes, node, **whose, timeslots=find.timeslots(node))


def _preferred_times(kind: type[Rule], node: Node, find: References) -> Iterator[Entry]:
    yield _entry(kind, node, lessons=find.activities(node), timeslots=find.timeslots(node))


def _preferred_rooms(node: Node, find: References) -> Iterator[Entry]:
    entry = _entry(rooms.AllowedRooms, node, lessons=find.activities(node), rooms=find.rooms(node))
    # Even at 0% FET may use such a room, in place of a home room.
    yield entry | {"weight": entry["weight"] or 1}


def _home_rooms(who: str, node: Node, find: References) -> Iterator[Entry]:
    yield _entry(rooms.HomeRooms, node, **{who: getattr(find, who)(node)}, rooms=find.rooms(node))


def _between(kind: type[Rule], node: Node, find: References) -> Iterator[Entry]:
    if len(lessons := find.activities(node)) > 1:
        yield _entry(kind, node, lessons=lessons)


def _min_days(node: Node, find: References) -> Iterator[Entry]:
    lessons, days = find.activities(node), node.number("MinDays", most=1000)
    if len(lessons) < 2:
        return
    yield (entry := _entry(sets.MinDaysBetween, node, lessons=lessons, limit=days))
    # FET holds these two even where the constraint's weight is 0.
    if entry["weight"] != "hard" and node.flag("Consecutive_If_Same_Day", False):
        yield {"rule": sets.AdjacentIfSameDay.name, "lessons": lessons}
    if entry["weight"] != "hard" and len(lessons) > 2:
        yield {"rule": sets.MaxLessonsPerDay.name, "lessons": lessons, "limit": 2}


def _limit(
    kind: type[Rule], tag: str, who: str, everyone: bool, node: Node, find: References
) -> Iterator[Entry]:
    whose = {who: "all" if everyone else getattr(find, who)(node)}
    yield _entry(kind, node, **whose, limit=node.number(tag, most=2000))
    if kind is people.MinPeriodsPerDay and not node.flag("Allow_Empty_Days", who == "teachers"):
        yield _entry(people.MinDaysPerWeek, node, **whose, limit=len(find.file.days))


_LIMITS = {
    "MaxGapsPerWeek": (people.MaxGapsPerWeek, "Max_Gaps"),
    "MaxGapsPerDay": (people.MaxGapsPerDay, "Max_Gaps"),
    "MinHoursDaily": (people.MinPeriodsPerDay, "Minimum_Hours_Daily"),
    "MaxHoursDaily": (people.MaxPeriodsPerDay, "Maximum_Hours_Daily"),
    "MaxHoursContinuously": (people.MaxPeriodsInARow, "Maximum_Hours_Continuously"),
    "MinDaysPerWeek": (people.MinDaysPerWeek, "Minimum_Days_Per_Week"),
    "MaxDaysPerWeek": (people.MaxDaysPerWeek, "Max_Days_Per_Week"),
    "EarlyMaxBeginningsAtSecondHour": (people.StartEarly, "Max_Beginnings_At_Second_Hour"),
}
_WHOSE = {
    "Teacher": ("teachers", False),
    "Teachers": ("teachers", True),
    "StudentsSet": ("groups", False),
    "Students": ("groups", True),
}

READERS: dict[str, Reader] = {
    # The conflict rules and room capacity always hold, and breaks are left out of the week.
    "BasicCompulsoryTime": _nothing,
    "BasicCompulsorySpace": _nothing,
    "BreakTimes": _nothing,
    "TeacherNotAvailableTimes": partial(_unavailable, "teachers"),
    "StudentsSetNotAvailableTimes": partial(_unavailable, "groups"),
    "RoomNotAvailableTimes": partial(_unavailable, "rooms"),
    "ActivityPreferredStartingTime": partial(_preferred_times, times.AllowedStarts),
    "MinDaysBetweenActivities": _min_days,
    "ActivitiesSameStartingTime": partial(_between, sets.SameStart),
    "ActivitiesSameStartingDay": partial(_between, sets.SameDay),
    "ActivitiesNotOverlapping": partial(_between, sets.NotOverlapping),
    "TwoActivitiesConsecutive": partial(_between, sets.Consecutive),
    "TwoActivitiesGrouped": partial(_between, sets.Adjacent),
    **{
        f"{which}Preferred{what}": partial(_preferred_times, kind)
        for which in ("Activity", "Activities", "Subactivities")
        for what, kind in (
            ("StartingTimes", times.AllowedStarts),
            ("TimeSlots", times.AllowedTimes),
        )
    },
    **{
        f"{which}Preferred{what}": _preferred_rooms
        for which in ("Activity", "Subject", "ActivityTag", "SubjectActivityTag")
        for what in ("Room", "Rooms")
    },
    **{
        f"{prefix}Home{what}": partial(_home_rooms, _WHOSE[prefix][0])
        for prefix in ("Teacher", "StudentsSet")
        for what in ("Room", "Rooms")
    },
    **{
        prefix + suffix: partial(_limit, *limit, *whose)
        for prefix, whose in _WHOSE.items()
        for suffix, limit in _LIMITS.items()
    },
}
