"""The placed bundles that must leave for another to be placed, and the price of ejecting them.

Clashes and links are read off the timetable as it is. The rest of a start's conflicts are found by
placing the bundle on trial, in `repairs`.
"""

from overnight.models.timetable.solver.kernel.compiler import compiled, inlined
from overnight.models.timetable.solver.kernel.links import broken
from overnight.models.timetable.solver.kernel.rooms import change_room
from overnight.models.timetable.solver.kernel.state import NONE, State
from overnight.models.timetable.solver.kernel.tracks import occupy, stop_of

# The price of a start that no ejection can free.
BLOCKED = 1 << 40


@inlined
def price_of(s: State, lesson: int) -> int:
    """What it would add to the price to eject this lesson too."""
    leader = s.bundles[lesson].leader
    if leader == s.now.placing:
        return BLOCKED
    return 0 if s.bundles[leader].mark == s.now.stamp else s.bundles[leader].weight


@inlined
def add_conflict(s: State, lesson: int) -> None:
    leader = s.bundles[lesson].leader
    if s.bundles[leader].mark != s.now.stamp:
        s.bundles[leader].mark = s.now.stamp
        s.now.price += s.bundles[leader].weight
        s.conflicts[s.now.conflicts].value = leader
        s.now.conflicts += 1


@inlined
def add_occupants(s: State, track: int, start: int, stop: int) -> None:
    for slot in range(start, stop):
        cell = s.cells[track * s.now.slots + slot]
        if cell.count:
            add_conflict(s, cell.who)


@compiled
def find_clashes(s: State, leader: int, first: int) -> None:
    """Begin a new list, with what shares a track's timeslot with the bundle or breaks its links."""
    now = s.now
    now.stamp += 1
    now.placing = index = leader
    now.conflicts = now.lifted = now.price = 0
    while index != NONE:
        lesson, start = s.lessons[index], first + s.bundles[index].offset
        stop = stop_of(s, index, start)
        for row in range(lesson.tracks_from, lesson.exclusive_to):
            add_occupants(s, s.numbers[row], start, stop)
            if now.price > now.ceiling:
                return
        for row in range(lesson.links_from, lesson.links_to):
            if s.links[row].weight >= now.forbidden and broken(s, s.links[row], index, start):
                add_conflict(s, s.links[row].other)
        index = s.bundles[index].next


@compiled
def lift_conflicts(s: State) -> None:
    """Take the listed bundles off their tracks. Each remembers where it was."""
    while s.now.lifted < s.now.conflicts:
        leader = s.conflicts[s.now.lifted].value
        s.now.lifted += 1
        s.bundles[leader].left = s.lessons[leader].start
        set_bundle(s, leader, NONE)


@compiled
def undo_trial(s: State) -> None:
    if s.lessons[s.now.placing].start != NONE:
        set_bundle(s, s.now.placing, NONE)
    for row in range(s.now.lifted):
        set_bundle(s, s.conflicts[row].value, s.bundles[s.conflicts[row].value].left)
    s.now.lifted = 0


@compiled
def set_bundle(s: State, leader: int, first: int) -> int:
    """Place a bundle in its `picked` rooms, or take it off with NONE. Returns the clashes made."""
    sign = -1 if first == NONE else 1
    clashes, index = 0, leader
    while index != NONE:
        lesson, bundle = s.lessons[index], s.bundles[index]
        if first == NONE:
            bundle.picked = lesson.room
        else:
            lesson.start = first + bundle.offset
        stop = stop_of(s, index, lesson.start)
        for row in range(lesson.tracks_from, lesson.tracks_to):
            pairs = occupy(s, s.numbers[row], index, lesson.start, stop, sign)
            clashes += pairs if row < lesson.exclusive_to else 0
            s.outlooks[s.numbers[row]].unplaced -= sign * lesson.length
        if bundle.picked != NONE:
            set_room(s, index, bundle.picked, sign)
        lesson.start = NONE if first == NONE else lesson.start
        index = bundle.next
    return clashes


@compiled
def set_room(s: State, index: int, room: int, sign: int) -> None:
    """Put a placed lesson that has no room into this one (sign 1), or take it out again (-1)."""
    lesson = s.lessons[index]
    occupy(s, room, index, lesson.start, stop_of(s, index, lesson.start), sign)
    old, lesson.room = lesson.room, room if sign > 0 else NONE
    change_room(s, index, old, lesson.room)
