"""The cost of a lesson's room, and of the sets of lessons that should share few rooms."""

from overnight.models.timetable.solver.kernel.compiler import compiled, inlined
from overnight.models.timetable.solver.kernel.state import NONE, RoomSet, State


@inlined
def room_cost(s: State, index: int, start: int, stop: int, room: int) -> int:
    lesson = s.lessons[index]
    cost = lesson.elsewhere
    for row in range(lesson.room_costs_from, lesson.room_costs_to):
        if s.room_costs[row].room == room:
            cost = s.room_costs[row].cost + _by_slot(s, s.room_costs[row].slot_costs, start, stop)
            break
    if room != NONE:
        unseated = lesson.students - s.rooms[room].capacity
        cost += unseated * s.now.seat_weight if unseated > 0 else 0
        cost += _by_slot(s, s.rooms[room].slot_costs, start, stop)
    return cost


@inlined
def _by_slot(s: State, costs: int, start: int, stop: int) -> int:
    """The rows of `costs` from there on are running totals."""
    return s.costs[costs + stop] - s.costs[costs + start] if costs else 0


@inlined
def is_full(shared: RoomSet) -> bool:
    """Whether one more room would be one too many."""
    return shared.tallies_to - shared.tallies_from >= shared.most


@compiled
def change_room(s: State, lesson: int, old: int, new: int) -> int:
    """The delta of a lesson's room sets, as it changes room."""
    delta = 0
    for row in range(s.lessons[lesson].sets_from, s.lessons[lesson].sets_to):
        shared = s.room_sets[s.numbers[row]]
        if old != NONE:
            at = shared.tallies_from
            while s.tallies[at].room != old:
                at += 1
            tally = s.tallies[at]
            delta -= shared.pair_weight * (shared.housed - tally.count)
            shared.housed -= 1
            tally.count -= 1
            if tally.count == 0:
                shared.tallies_to -= 1
                delta -= shared.room_weight if is_full(shared) else 0
                tally.room = s.tallies[shared.tallies_to].room
                tally.count = s.tallies[shared.tallies_to].count
        if new != NONE:
            at = shared.tallies_from
            while at < shared.tallies_to and s.tallies[at].room != new:
                at += 1
            tally = s.tallies[at]
            if at == shared.tallies_to:
                delta += shared.room_weight if is_full(shared) else 0
                shared.tallies_to += 1
                tally.room = new
                tally.count = 0
            delta += shared.pair_weight * (shared.housed - tally.count)
            shared.housed += 1
            tally.count += 1
    return delta
