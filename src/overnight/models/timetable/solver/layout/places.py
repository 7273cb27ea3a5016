"""Turns the rules of times and rooms into costs to look up, and lists of places worth trying."""

from __future__ import annotations

from bisect import bisect_left
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from overnight.models.timetable.rules import by_name, rooms, times, whole_school
from overnight.models.timetable.school import School
from overnight.models.timetable.solver.kernel.state import HARD, NONE
from overnight.models.timetable.solver.layout.tables import Tables, cost_of

_TIME_RULES = {kind.name for kind in (times.UnavailableTimes, times.AllowedTimes)}
_ROOM_RULES = {kind.name for kind in (rooms.AllowedRooms, rooms.HomeRooms)}
_UNLIMITED = 2**30

# The cost of being in none of some rooms, and those rooms.
_Wishes = tuple[tuple[int, frozenset[int]], ...]


def lay_out_starts(school: School, tables: Tables) -> None:
    slots = np.arange(len(school.timeslots))
    day_to = tables.arrays["slots"]["day_to"]
    under: list[list[int]] = [[] for _ in school.lessons]
    for number, rule in enumerate(school.rules):
        if rule.kind in _TIME_RULES or rule.kind == times.AllowedStarts.name:
            for index in by_name.lessons_under(school, rule):
                under[index].append(number)

    @cache
    def by_start(number: int, length: int) -> Any:
        rule = school.rules[number]
        if rule.kind == times.AllowedStarts.name:
            return (1 - _marked(len(slots), rule.timeslots)) * cost_of(rule)
        closed = np.cumsum([0, *_marked(len(slots), by_name.closed_by(school, rule)).tolist()])
        return (closed[np.minimum(slots + length, day_to)] - closed[:-1]) * cost_of(rule)

    @cache
    def unfit(length: int) -> Any:
        return np.array([not school.fits(length, slot) for slot in range(len(slots))]) * HARD

    @cache
    def row(length: int, numbers: tuple[int, ...]) -> tuple[int, int, int]:
        costs = sum((by_start(number, length) for number in numbers), unfit(length))
        hard = costs // HARD
        return tables.costs(costs), *tables.numbers(np.flatnonzero(hard == hard.min()).tolist())

    rows = []
    for lesson, numbers, given in zip(school.lessons, under, school.given, strict=True):
        found = row(lesson.periods, tuple(numbers))
        if lesson.pinned and given.start is not None:
            found = (found[0], *tables.numbers([given.start]))
        rows.append(found)
    tables.columns("lessons", "start_costs starts_from starts_to", rows)


def lay_out_rooms(school: School, tables: Tables) -> None:
    _lay_out_room_times(school, tables)
    seat_cost = sum(cost_of(r) for r in school.rules if r.kind == whole_school.RoomCapacity.name)
    tables.arrays["now"]["seat_weight"] = seat_cost
    seats = tables.arrays["rooms"]["capacity"].tolist()
    sizes = [*sorted(set(seats)), _UNLIMITED]
    room_costs: list[list[tuple[int, frozenset[int]]]] = [[] for _ in school.lessons]
    for rule in school.rules:
        if rule.kind in _ROOM_RULES:
            for index, wanted in by_name.wanted_rooms(school, rule):
                room_costs[index].append((cost_of(rule), wanted))
    wish_rows: list[tuple[int, int]] = []

    @cache
    def priced(own: _Wishes) -> tuple[int, int, int]:
        first = len(wish_rows)
        for room in _named(own):
            wish_rows.append((room, sum(cost for cost, wanted in own if room not in wanted)))
        return sum(cost for cost, _ in own), first, len(wish_rows)

    @cache
    def choices(own: _Wishes, least_seats: int, optional: bool) -> tuple[int, int]:
        hard = [wanted for cost, wanted in own if cost >= HARD]
        if hard:
            allowed = sorted(frozenset.intersection(*hard)) or _named(own)
        else:
            allowed = _named(own) if optional else list(range(len(seats)))
        roomy = [room for room in allowed if seats[room] >= least_seats]
        roomless = optional and not (hard and roomy)
        return tables.numbers([*roomy, NONE] if roomless else roomy or allowed or range(len(seats)))

    rows = []
    for lesson, own, given in zip(
        school.lessons, map(tuple, room_costs), school.given, strict=True
    ):
        if lesson.needs_room == "no":
            options = tables.numbers([NONE])
        elif lesson.pinned and given.room is not None:
            options = tables.numbers([given.room])
        else:
            least = sizes[bisect_left(sizes, lesson.students)] if seat_cost >= HARD else 0
            hard_only = tuple(wish for wish in own if wish[0] >= HARD)
            optional = lesson.needs_room == "optional"
            options = choices(own if optional else hard_only, least, optional)
        rows.append((*priced(own), *options))
    tables.columns("lessons", "elsewhere room_costs_from room_costs_to rooms_from rooms_to", rows)
    tables.fill("room_costs", wish_rows)


def _lay_out_room_times(school: School, tables: Tables) -> None:
    costs: dict[int, NDArray[np.int64]] = {}
    for rule in school.rules:
        if rule.kind in _TIME_RULES and rule.rooms:
            closed = _marked(len(school.timeslots), by_name.closed_by(school, rule)) * cost_of(rule)
            for room in rule.rooms:
                costs[room] = costs.get(room, 0) + closed
    rows = [
        (
            _UNLIMITED if room.capacity is None else room.capacity,
            tables.costs(costs[index]) if index in costs else 0,
        )
        for index, room in enumerate(school.rooms)
    ]
    tables.fill("rooms", rows)


def _named(room_costs: _Wishes) -> list[int]:
    return sorted({room for _, wanted in room_costs for room in wanted})


def _marked(size: int, slots: frozenset[int]) -> NDArray[np.int64]:
    marks = np.zeros(size, np.int64)
    marks[list(slots)] = 1
    return marks
