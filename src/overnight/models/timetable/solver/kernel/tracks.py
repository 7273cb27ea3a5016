"""Enters a lesson in a track, and counts the pairs that clash there or follow each other."""

from overnight.models.timetable.solver.kernel.compiler import inlined
from overnight.models.timetable.solver.kernel.state import State


@inlined
def occupy(s: State, track: int, lesson: int, start: int, stop: int, sign: int) -> int:
    """Add a lesson to a track (sign 1) or take it out (-1). Returns the change in pairs."""
    pairs = 0
    day = s.days[track * s.now.days + s.slots[start].day]
    day.lessons += sign
    bit = 1 << s.slots[start].period
    while True:
        cell = s.cells[track * s.now.slots + start]
        others = cell.count + (sign >> 1)
        pairs += others
        cell.count += sign
        cell.who ^= lesson
        day.busy ^= bit if others == 0 else 0
        start += 1
        if start == stop:
            return sign * pairs
        bit <<= 1


@inlined
def follow(s: State, track: int, start: int, stop: int, sign: int) -> int:
    """Add a lesson (sign 1) or take it out (-1). Returns the change in pairs that follow."""
    row = track * s.now.slots
    s.cells[row + start].starts += sign
    s.cells[row + stop - 1].ends += sign
    pairs = 0
    for slot in range(s.slots[start].before_from, start):
        pairs += s.cells[row + slot].ends
    for slot in range(stop, s.slots[stop - 1].after_to):
        pairs += s.cells[row + slot].starts
    return sign * pairs
