"""Turns down most moves without touching the tracks' cells. Each test assumes no broken hard rule.

Each gives a number that the tracks' true delta cannot be below, so neither changes what is kept.
"""

from overnight.models.timetable.solver.kernel.compiler import compiled, count_bits, inlined
from overnight.models.timetable.solver.kernel.limits import limits_delta
from overnight.models.timetable.solver.kernel.state import State


@compiled
def is_promising(s: State, allowance: int) -> bool:
    """False if the move must cost its tracks more than the `allowance`."""
    least = _rough_bound(s)
    if least > allowance:
        return False
    s.now.full_moves += 1
    one, other, trades = s.steps[0].old_start, s.steps[0].start, True
    for at in range(s.now.steps):
        step = s.steps[at]
        if not s.lessons[step.lesson].simple or step.start == step.old_start:
            return True
        if not _are_same(step.old_start, step.start, one, other):
            trades = False
            days = s.slots[step.old_start].day, s.slots[step.start].day
            if not _are_same(days[0], days[1], s.slots[one].day, s.slots[other].day):
                return True
    s.now.visit += 1
    s.now.touched = 0
    if trades:
        return _trade_bound(s, least, allowance) <= allowance
    return _two_days_bound(s, least, allowance) <= allowance


@inlined
def _are_same(a: int, b: int, one: int, other: int) -> bool:
    return (a ^ b == one ^ other) & ((a == one) | (a == other))


@inlined
def _rough_bound(s: State) -> int:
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
def _trade_bound(s: State, delta: int, enough: int) -> int:
    """The delta itself, for the usual move: lessons that trade two timeslots.

    In such a move a track either has a lesson in both, and stays as it is, or one bit moves.
    It raises the rough bound, `delta`, track by track, and stops once that is more than `enough`.
    """
    for at in range(s.now.steps):
        step = s.steps[at]
        lesson = s.lessons[step.lesson]
        old, new = s.slots[step.old_start], s.slots[step.start]
        for row in range(lesson.tracks_from, lesson.tracks_to):
            number = s.numbers[row]
            track = s.tracks[number]
            left, entered = (
                s.days[number * s.now.days + old.day],
                s.days[number * s.now.days + new.day],
            )
            delta += track.cost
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
            if delta > enough:
                return delta
        delta += lesson.most_saved
    return delta


@inlined
def _two_days_bound(s: State, delta: int, enough: int) -> int:
    """The same for lessons that go between two days. It counts only their limits exactly."""
    _shift_masks(s, 1)
    for at in range(s.now.steps):
        step = s.steps[at]
        for row in range(s.lessons[step.lesson].tracks_from, s.lessons[step.lesson].tracks_to):
            track = s.tracks[s.numbers[row]]
            if track.limited and delta <= enough:
                delta += track.cost + limits_delta(s, s.numbers[row], step.old_start, step.start)
    _shift_masks(s, -1)
    return delta


@inlined
def _shift_masks(s: State, sign: int) -> None:
    for at in range(s.now.steps):
        step = s.steps[at]
        old, new = s.slots[step.old_start], s.slots[step.start]
        for row in range(s.lessons[step.lesson].tracks_from, s.lessons[step.lesson].tracks_to):
            left = s.days[s.numbers[row] * s.now.days + old.day]
            entered = s.days[s.numbers[row] * s.now.days + new.day]
            left.busy ^= old.bit
            entered.busy ^= new.bit
            left.lessons -= sign
            entered.lessons += sign
