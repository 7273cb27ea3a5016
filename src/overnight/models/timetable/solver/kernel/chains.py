"""Proposes moves. One lesson goes to a new place, and what is in its way goes the other way.

With nothing in the way that is a plain change; with one lesson, a swap; with more, a Kempe chain.
"""

from overnight.models.timetable.solver.kernel.compiler import inlined
from overnight.models.timetable.solver.kernel.links import SAME
from overnight.models.timetable.solver.kernel.moves import add_step
from overnight.models.timetable.solver.kernel.random_numbers import below
from overnight.models.timetable.solver.kernel.state import HARD, NONE, State
from overnight.models.timetable.solver.kernel.tracks import stop_of

# Of a hundred moves, those that change only the room, and all that change the room.
_ROOM_ONLY = 10
_NEW_ROOM = 50


@inlined
def begin_move(s: State, index: int, strict: bool) -> bool:
    """Choose a place for a lesson. False if that is where it already is."""
    lesson = s.lessons[index]
    start, room = lesson.start, lesson.room
    choice = below(s, 100)
    if choice >= _ROOM_ONLY:
        start = s.numbers[lesson.starts_from + below(s, lesson.starts_to - lesson.starts_from)]
    if choice < _NEW_ROOM:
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
def extend_move(s: State, longest: int) -> bool:
    """Add the lessons that must give way. False if a clash remains because one cannot."""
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
            if step.room != NONE and s.tracks[step.room].clash >= HARD:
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
