"""The ejection search's choice of a room for a lesson, and its repair of hard room sets."""

from overnight.models.timetable.solver.kernel.compiler import compiled, inlined
from overnight.models.timetable.solver.kernel.conflicts import (
    BLOCKED,
    add_conflict,
    add_occupants,
    lift_conflicts,
    price_of,
)
from overnight.models.timetable.solver.kernel.limits import CHANGES, TRAVEL, faults
from overnight.models.timetable.solver.kernel.random_numbers import below
from overnight.models.timetable.solver.kernel.rooms import is_full, room_cost
from overnight.models.timetable.solver.kernel.state import HARD, NONE, RoomSet, State
from overnight.models.timetable.solver.kernel.tracks import stop_of

# Where leaving a planned room costs much, a bundle keeps to it until its weight passes this.
PLANNED_ROOM_WEIGHT = 1 << 14
_ROOMS_TRIED = 64


@compiled
def pick_room(s: State, index: int, start: int) -> None:
    """Leave the cheapest room in the lesson's `picked`, and list its occupants as conflicts.

    If the lesson is on trial, what the room would do to its limits and room sets counts too.
    """
    lesson, bundle = s.lessons[index], s.bundles[index]
    rooms = lesson.rooms_to - lesson.rooms_from
    bundle.picked = NONE
    if rooms == 1 and s.numbers[lesson.rooms_from] == NONE:
        return
    stop = stop_of(s, index, start)
    tries = rooms if rooms < _ROOMS_TRIED else _ROOMS_TRIED
    is_held = bundle.planned_room != NONE and (lesson.move_cost != 0 or not lesson.flexible)
    if is_held and s.bundles[bundle.leader].weight < PLANNED_ROOM_WEIGHT:
        tries = 0
    lowest, at = BLOCKED, below(s, rooms)
    for tried in range(0 if bundle.planned_room == NONE else -1, tries):
        at = at + 1 if at + 1 < rooms else 0
        room = bundle.planned_room if tried < 0 else s.numbers[lesson.rooms_from + at]
        price, previous = 0, NONE
        if room != NONE and s.tracks[room].clash >= HARD:
            for slot in range(start, stop):
                cell = s.cells[room * s.now.slots + slot]
                if cell.count and cell.who != previous:
                    price += price_of(s, cell.who)
                    previous = cell.who
        if price >= lowest:
            continue
        cost = room_cost(s, index, start, stop, room)
        price += BLOCKED if cost >= s.now.forbidden else cost > 0
        if price < lowest and rooms > 1 and room != NONE and lesson.start != NONE:
            price += _later_price(s, index, room)
        if price < lowest:
            bundle.picked, lowest = room, price
            if price == 0:
                break
    if lowest >= BLOCKED:
        s.now.price += BLOCKED
    elif bundle.picked != NONE and s.tracks[bundle.picked].clash >= HARD:
        add_occupants(s, bundle.picked, start, stop)


@inlined
def _later_price(s: State, index: int, room: int) -> int:
    """A guess at what the repairs will eject if a lesson on trial takes this room."""
    lesson, weight = s.lessons[index], s.bundles[s.now.placing].weight
    price = 0
    for row in range(lesson.sets_from, lesson.sets_to):
        shared = s.room_sets[s.numbers[row]]
        if _is_hard(shared) and is_full(shared):
            known = False
            for at in range(shared.tallies_from, shared.tallies_to):
                known |= s.tallies[at].room == room
            price += 0 if known else _cheapest_room(s, shared)[1]
    lesson.room = room
    for row in range(lesson.tracks_from, lesson.tracks_to if lesson.zoned else 0):
        day = s.days[s.numbers[row] * s.now.days + s.slots[lesson.start].day]
        for at in range(day.limits_from, day.upper_to):
            limit = s.limits[s.numbers[at]]
            if CHANGES <= limit.measure <= TRAVEL:
                price += weight * faults(s, s.numbers[row], limit, False)
    lesson.room = NONE
    return price


@inlined
def _is_hard(shared: RoomSet) -> bool:
    return shared.pair_weight + shared.room_weight >= HARD


@compiled
def _cheapest_room(s: State, shared: RoomSet) -> tuple[int, int]:
    """The room that is cheapest for the set to give up, and that price."""
    cheapest, lowest = NONE, BLOCKED
    for at in range(shared.tallies_from, shared.tallies_to):
        room, price = s.tallies[at].room, 0
        for row in range(shared.members_from, shared.members_to):
            price += price_of(s, s.numbers[row]) if s.lessons[s.numbers[row]].room == room else 0
        if price < lowest or (price == lowest < BLOCKED and room < cheapest):
            cheapest, lowest = room, price
    return cheapest, lowest


@inlined
def repair_room_sets(s: State, index: int) -> None:
    """Where a lesson on trial gives a set one room too many, empty the cheapest other one."""
    for at in range(s.lessons[index].sets_from, s.lessons[index].sets_to):
        shared = s.room_sets[s.numbers[at]]
        if _is_hard(shared) and shared.tallies_to - shared.tallies_from > shared.most:
            room = _cheapest_room(s, shared)[0]
            if room == NONE:
                s.now.price += BLOCKED
                return
            for row in range(shared.members_from, shared.members_to):
                if s.lessons[s.numbers[row]].room == room:
                    add_conflict(s, s.numbers[row])
            lift_conflicts(s)
