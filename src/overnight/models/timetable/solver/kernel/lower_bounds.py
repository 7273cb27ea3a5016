"""Turns down most moves without touching the tracks' cells. Both tests assume no broken hard rule.

Each gives a number that the tracks' true delta cannot be below, so neither changes what is kept.
"""

from overnight.models.timetable.solver.kernel.compiler import count_bits, inlined
from overnight.models.timetable.solver.kernel.limits import limits_delta
from overnight.models.timetable.solver.kernel.state import HARD, State


@inlined
def rough_bound(s: State) -> int:
    """At best, a move repairs all that is wrong in its lessons' tracks."""
    saved = 0
    for at in range(s.now.steps):
        lesson = s.lessons[s.steps[at].lesson]
        saved += lesson.most_saved
        if s.steps[at].start != s.steps[at].old_start or lesson.zoned:
            for row in range(lesson.tracks_from, lesson.tracks_to):
                saved += s.tracks[s.numbers[row]].cost
    return -saved


@inlined
def close_bound(s: State) -> int:
    """The delta itself, for the usual move: `simple` lessons that trade two timeslots.

    In such a move a track either has a lesson in both, and stays as it is, or one bit moves.
    """
    one, other = s.steps[0].old_start, s.steps[0].start
    delta = 0
    s.now.visit += 1
    s.now.touched = 0
    for at in range(s.now.steps):
        step = s.steps[at]
        lesson = s.lessons[step.lesson]
        if not lesson.simple or step.start ^ step.old_start != one ^ other:
            return -HARD
        if step.start != one and step.start != other:
            return -HARD
        old, new = s.slots[step.old_start], s.slots[step.start]
        for row in range(lesson.tracks_from, lesson.tracks_to):
            number = s.numbers[row]
            track = s.tracks[number]
            left, entered = (
                s.days[number * s.now.days + old.day],
                s.days[number * s.now.days + new.day],
            )
            if entered.busy & new.bit:
                continue
            left.busy ^= old.bit
            pairs = count_bits(entered.busy & new.near) - count_bits(left.busy & old.near)
            delta += track.follow * pairs
            if track.limited:
                entered.busy ^= new.bit
                left.lessons -= 1
                entered.lessons += 1
                delta += limits_delta(s, number, step.old_start, step.start)
                entered.busy ^= new.bit
                left.lessons += 1
                entered.lessons -= 1
            left.busy ^= old.bit
    return delta
