"""The cost of the rules between two lessons."""

from overnight.models.timetable.solver.kernel.compiler import compiled, inlined
from overnight.models.timetable.solver.kernel.state import NONE, Link, State

# A link belongs to one of its two lessons. `Consecutive` is BEFORE for one and AFTER for the other.
MIN_DAYS_BETWEEN, ADJACENT_IF_SAME_DAY, SAME_START, SAME_DAY, BEFORE, AFTER, ADJACENT = range(7)


@inlined
def stop_of(s: State, lesson: int, start: int) -> int:
    stop, day_to = start + s.lessons[lesson].length, s.slots[start].day_to
    return stop if stop < day_to else day_to


@inlined
def broken(s: State, link: Link, lesson: int, start: int) -> int:
    """How many times a link counts if its own lesson starts here."""
    other = s.lessons[link.other].start
    if other == NONE:
        return 0
    days = abs(s.slots[start].day - s.slots[other].day)
    if link.kind == MIN_DAYS_BETWEEN:
        return link.limit - days if days < link.limit else 0
    if link.kind == SAME_START:
        return int(start != other)
    if days:
        return int(link.kind != ADJACENT_IF_SAME_DAY)
    before = start + s.lessons[lesson].length == other
    after = other + s.lessons[link.other].length == start
    if link.kind == ADJACENT_IF_SAME_DAY:
        last = other - 1 if before else start - 1
        return s.slots[last].break_after if before or after else 1
    if link.kind == BEFORE:
        return int(not before)
    if link.kind == AFTER:
        return int(not after)
    return int(link.kind == ADJACENT and not before and not after)


@compiled
def links_cost(s: State, lesson: int, start: int) -> int:
    cost = 0
    for row in range(s.lessons[lesson].links_from, s.lessons[lesson].links_to):
        cost += s.links[row].weight * broken(s, s.links[row], lesson, start)
    return cost
