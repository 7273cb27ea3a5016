"""The cost of a lesson's room, and the delta of the rules that keep lessons in one room."""

from overnight.models.timetable.solver.kernel.compiler import compiled, inlined
from overnight.models.timetable.solver.kernel.state import NONE, State


@inlined
def room_cost(s: State, index: int, start: int, stop: int, room: int) -> int:
    """`Allowed rooms`, `Home rooms`, `Room capacity` and the room's own times."""
    lesson = s.lessons[index]
    cost = lesson.elsewhere
    for row in range(lesson.room_costs_from, lesson.room_costs_to):
        if s.room_costs[row].room == room:
            cost = s.room_costs[row].cost
            break
    if room != NONE:
        unseated = lesson.students - s.rooms[room].capacity
        cost += unseated * s.now.seat_weight if unseated > 0 else 0
        if s.rooms[room].slot_costs:
            for slot in range(start, stop):
                cost += s.costs[s.rooms[room].slot_costs + slot]
    return cost


@compiled
def change_room(s: State, lesson: int, old: int, new: int) -> int:
    """The delta of `Teacher room stability` and `One room per course`, as a lesson changes room."""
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
                delta -= shared.room_weight if shared.housed else 0
                shared.tallies_to -= 1
                tally.room = s.tallies[shared.tallies_to].room
                tally.count = s.tallies[shared.tallies_to].count
        if new != NONE:
            at = shared.tallies_from
            while at < shared.tallies_to and s.tallies[at].room != new:
                at += 1
            tally = s.tallies[at]
            if at == shared.tallies_to:
                delta += shared.room_weight if shared.housed else 0
                shared.tallies_to += 1
                tally.room = new
                tally.count = 0
            delta += shared.pair_weight * (shared.housed - tally.count)
            shared.housed += 1
            tally.count += 1
    return delta
