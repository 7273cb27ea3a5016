"""The cost of the relations between two lessons."""

from overnight.models.timetable.solver.kernel.compiler import compiled, inlined
from overnight.models.timetable.solver.kernel.state import NONE, Link, State
from overnight.models.timetable.solver.kernel.tracks import stop_of

# As in `terms.Relation`. Each of the two lessons has a link to the other.
(
    MIN_APART,
    MAX_APART,
    SAME,
    ADJACENT_IF_SAME,
    BEFORE_IF_SAME,
    CONSECUTIVE,
    ADJACENT,
    MIN_GAP,
    MAX_GAP,
    MIN_GAP_AFTER,
    FOLLOWS,
) = range(11)


@inlined
def broken(s: State, link: Link, lesson: int, start: int) -> int:
    """How many times a link counts if its own lesson starts here."""
    other = s.lessons[link.other].start
    if other == NONE:
        return 0
    apart = abs(s.numbers[link.scale + start] - s.numbers[link.scale + other])
    if link.kind == MIN_APART:
        return link.limit - apart if apart < link.limit else 0
    if link.kind == MAX_APART:
        return apart - link.limit if apart > link.limit else 0
    if link.kind == SAME:
        return int(apart != 0)
    if apart and link.kind <= BEFORE_IF_SAME:
        return 0
    if link.reversed:
        return _out_of_order(s, link, link.other, other, lesson, start)
    return _out_of_order(s, link, lesson, start, link.other, other)


@compiled
def _out_of_order(s: State, link: Link, a: int, a_start: int, b: int, b_start: int) -> bool:
    a_stop, b_stop, kind = stop_of(s, a, a_start), stop_of(s, b, b_start), link.kind
    if kind == BEFORE_IF_SAME:
        return a_stop > b_start
    if s.slots[a_start].day != s.slots[b_start].day:
        return kind <= ADJACENT
    if kind == CONSECUTIVE:
        return a_stop != b_start
    if b_start < a_start and kind != MIN_GAP_AFTER:
        a_stop, b_start = b_stop, a_start
    if kind == ADJACENT:
        return a_stop != b_start
    if kind == ADJACENT_IF_SAME:
        return a_stop != b_start or s.slots[a_stop - 1].break_after != 0
    if kind == FOLLOWS:
        return a_stop <= b_start < s.slots[a_stop - 1].after_to
    gap = s.numbers[link.scale + b_start] - s.numbers[link.scale + a_stop - 1] - 1
    if kind == MAX_GAP:
        return gap > link.limit
    return gap < link.limit and (gap >= 0 or kind == MIN_GAP)


@compiled
def links_cost(s: State, lesson: int, start: int) -> int:
    cost = 0
    for row in range(s.lessons[lesson].links_from, s.lessons[lesson].links_to):
        cost += s.links[row].weight * broken(s, s.links[row], lesson, start)
    return cost
