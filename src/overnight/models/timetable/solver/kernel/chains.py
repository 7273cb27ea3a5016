"""Proposes moves. One lesson goes to a new place, and what is in its way goes the other way.

With nothing in the way that is a plain change; with one lesson, a swap; with more, a Kempe chain.
Limits such as gaps glue a lesson to its neighbour, so some moves begin with both.
"""

from overnight.models.timetable.solver.kernel.compiler import inlined
from overnight.models.timetable.solver.kernel.links import SAME
from overnight.models.timetable.solver.kernel.lower_bounds import is_promising
from overnight.models.timetable.solver.kernel.moves import add_step
from overnight.models.timetable.solver.kernel.random_numbers import below
from overnight.models.timetable.solver.kernel.rooms import room_cost
from overnight.models.timetable.solver.kernel.state import HARD, NONE, State
from overnight.models.timetable.solver.kernel.tracks import stop_of

# Of a hundred moves, those that change only the room, and all that draw a room at random.
_ROOM_ONLY, _NEW_ROOM = 10, 50
# The same for a `flexible` lesson, whose other moves look for a free room if they need one.
_FLEXIBLE_ROOM_ONLY, _FLEXIBLE_NEW_ROOM = 8, 13
_ROOMS_TRIED = 12


@inlined
def begin_move(s: State, index: int, strict: bool) -> bool:
    """Choose a place for a lesson. False if that is where it already is."""
    lesson = s.lessons[index]
    start, room = lesson.start, lesson.room
    choice, flexible = below(s, 100), lesson.flexible and strict
    if choice >= (_FLEXIBLE_ROOM_ONLY if flexible else _ROOM_ONLY):
        start = s.numbers[lesson.starts_from + below(s, lesson.starts_to - lesson.starts_from)]
    if choice < (_FLEXIBLE_NEW_ROOM if flexible else _NEW_ROOM):
        room = _another_room(s, index)
    if lesson.move_cost and choice % 4 == 0:
        start = start if lesson.given_start == NONE else lesson.given_start
        room = room if lesson.given_room == NONE else lesson.given_room
    elif not strict and choice % 4 == 1:
        # Where some rule must be broken, it may be best to break one of times or rooms.
        start = start if lesson.pinned else below(s, s.now.slots)
        if choice < 50:
            room = lesson.any_room_from + below(s, lesson.any_room_to - lesson.any_room_from)
    s.now.stamp += 1
    s.now.steps = 0
    add_step(s, index, start, room)
    return start != lesson.start or room != lesson.room


@inlined
def _another_room(s: State, index: int) -> int:
    lesson = s.lessons[index]
    if lesson.sets_from != lesson.sets_to and below(s, 2):
        shared = s.room_sets[s.numbers[lesson.sets_from]]
        if shared.tallies_to - shared.tallies_from > 1:
            used = shared.tallies_to - shared.tallies_from
            return s.tallies[shared.tallies_from + below(s, used)].room
    return s.numbers[lesson.rooms_from + below(s, lesson.rooms_to - lesson.rooms_from)]


@inlined
def add_neighbour(s: State) -> bool:
    """Take along a lesson that comes just before or after the first, in one of its tracks."""
    step = s.steps[0]
    lesson, shift = s.lessons[step.lesson], step.start - step.old_start
    if abs(shift) <= lesson.length or lesson.tracks_from == lesson.tracks_to:
        return False
    slot = step.old_start + (lesson.length if below(s, 2) else -1)
    if min(slot, slot + shift) < 0 or max(slot, slot + shift) >= s.now.slots:
        return False
    if s.slots[slot].day != s.slots[step.old_start].day:
        return False
    if s.slots[slot + shift].day != s.slots[step.start].day:
        return False
    track = s.numbers[lesson.tracks_from + below(s, lesson.tracks_to - lesson.tracks_from)]
    cell = s.cells[track * s.now.slots + slot]
    return cell.count == 1 and _pull(s, cell.who, shift, NONE, 2)


@inlined
def extend_move(s: State, longest: int, by_rooms: bool) -> bool:
    """Add the lessons that must give way. False if a clash remains because one cannot.

    Unless it goes `by_rooms`, it leaves the clashes in rooms to `rehouse`.
    """
    now = s.now
    at = 0
    while at < now.steps:
        step = s.steps[at]
        at += 1
        lesson = s.lessons[step.lesson]
        shift = step.start - step.old_start
        # A long lesson that slides by less than its length jumps over its neighbour.
        back = -shift
        if 0 < abs(shift) < lesson.length:
            back = -lesson.length if shift > 0 else lesson.length
        for slot in range(step.start, stop_of(s, step.lesson, step.start)):
            if by_rooms and step.room != NONE and s.tracks[step.room].clash >= HARD:
                cell = s.cells[step.room * now.slots + slot]
                if cell.count == 1 and not _pull(s, cell.who, back, step.old_room, longest):
                    return False
            for row in range(lesson.tracks_from, lesson.exclusive_to if shift else 0):
                cell = s.cells[s.numbers[row] * now.slots + slot]
                if cell.count == 1 and not _pull(s, cell.who, back, NONE, longest):
                    return False
        for row in range(lesson.links_from, lesson.ties_to if shift else 0):
            link = s.links[row]
            was = s.numbers[link.scale + step.old_start]
            if link.kind == SAME and s.numbers[link.scale + step.start] == was:
                continue
            if not _pull(s, link.other, shift, NONE, longest):
                return False
    return True


@inlined
def _pull(s: State, index: int, shift: int, room: int, longest: int) -> bool:
    lesson = s.lessons[index]
    if lesson.mark == s.now.stamp:
        return True
    start = lesson.start + shift
    if s.now.steps >= longest or start < 0 or start >= s.now.slots:
        return False
    if lesson.pinned and (shift or lesson.given_room != NONE):
        return False
    if s.costs[lesson.start_costs + start] >= HARD:
        return False
    add_step(s, index, start, lesson.room if room == NONE else room)
    return True


@inlined
def swaps_twins(s: State) -> bool:
    return (
        s.now.steps == 2
        and s.lessons[s.steps[0].lesson].twin == s.lessons[s.steps[1].lesson].twin
        and s.steps[0].start != s.steps[0].old_start
        and s.steps[1].start == s.steps[0].old_start
    )


@inlined
def rehouse(s: State, allowance: int) -> bool:
    """Find another room for each lesson of the move whose own is taken. False if there is none."""
    screened = False
    for at in range(s.now.steps):
        step = s.steps[at]
        if _is_free(s, at, step.room):
            continue
        # Most moves fail on their times alone, and that is cheaper to find out.
        if not screened and not is_promising(s, allowance):
            return False
        screened = True
        stop = stop_of(s, step.lesson, step.start)
        most = room_cost(s, step.lesson, step.start, stop, step.room) + allowance
        for _ in range(_ROOMS_TRIED):
            room = _another_room(s, step.lesson)
            if _is_free(s, at, room) and room_cost(s, step.lesson, step.start, stop, room) <= most:
                step.room = room
                break
        else:
            return False
    return True


@inlined
def _is_free(s: State, at: int, room: int) -> bool:
    """Whether a step can have the room, once the move's lessons have left their places."""
    if room == NONE:
        return True
    step = s.steps[at]
    for slot in range(step.start, stop_of(s, step.lesson, step.start)):
        cell = s.cells[room * s.now.slots + slot]
        if cell.count > 1 or (cell.count and s.lessons[cell.who].mark != s.now.stamp):
            return False
    for other in range(s.now.steps):
        if other != at and s.steps[other].room == room and s.steps[other].start == step.start:
            return False
    return True
