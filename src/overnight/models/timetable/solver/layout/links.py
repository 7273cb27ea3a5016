"""Turns the rules between lessons into the kernel's links, and the rigid ones into bundles."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, pairwise

from overnight.models.timetable.rules import sets
from overnight.models.timetable.school import School
from overnight.models.timetable.solver.kernel import links as kinds
from overnight.models.timetable.solver.kernel.state import HARD, NONE
from overnight.models.timetable.solver.layout.tables import Tables, cost_of

_EVERY_PAIR = {
    sets.MinDaysBetween.name: kinds.MIN_DAYS_BETWEEN,
    sets.AdjacentIfSameDay.name: kinds.ADJACENT_IF_SAME_DAY,
    sets.SameStart.name: kinds.SAME_START,
    sets.SameDay.name: kinds.SAME_DAY,
}
_NEIGHBOURS = {
    sets.Consecutive.name: (kinds.BEFORE, kinds.AFTER),
    sets.Adjacent.name: (kinds.ADJACENT, kinds.ADJACENT),
}
_TIES = {kinds.SAME_START, kinds.SAME_DAY, kinds.BEFORE, kinds.AFTER, kinds.ADJACENT}

# The other lesson, the kind, the limit and the weight.
_Link = tuple[int, int, int, int]


def lay_out_links(school: School, tables: Tables) -> None:
    ties: list[list[_Link]] = [[] for _ in school.lessons]
    others: list[list[_Link]] = [[] for _ in school.lessons]
    for lesson, link in _links(school):
        (ties if link[3] >= HARD and link[1] in _TIES else others)[lesson].append(link)
    rows: list[_Link] = []
    ranges = []
    for tied, rest in zip(ties, others, strict=True):
        ranges.append((len(rows), len(rows) + len(tied), len(rows) + len(tied) + len(rest)))
        rows += tied + rest
    tables.fill("links", rows)
    tables.columns("lessons", "links_from ties_to links_to", ranges)
    _lay_out_bundles(school, tables, ties)


def _links(school: School) -> Iterator[tuple[int, _Link]]:
    for rule in school.rules:
        terms = (rule.limit, cost_of(rule))
        for lessons in rule.lesson_sets:
            if (kind := _EVERY_PAIR.get(rule.kind)) is not None:
                for a, b in combinations(lessons, 2):
                    yield a, (b, kind, *terms)
                    yield b, (a, kind, *terms)
            elif both := _NEIGHBOURS.get(rule.kind):
                for a, b in pairwise(lessons):
                    yield a, (b, both[0], *terms)
                    yield b, (a, both[1], *terms)


def _lay_out_bundles(school: School, tables: Tables, ties: list[list[_Link]]) -> None:
    lessons = tables.arrays["lessons"]
    own_starts = lessons[["starts_from", "starts_to"]].tolist()
    rows: dict[int, tuple[int, ...]] = {}
    for leader in range(len(school.lessons)):
        if leader in rows:
            continue
        if not ties[leader]:
            rows[leader] = (leader, NONE, 0, *own_starts[leader])
            continue
        offsets = _offsets(school, ties, leader)
        starts = set(tables.listed(*own_starts[leader]))
        for member, offset in offsets.items():
            starts &= {
                start - offset
                for start in tables.listed(*own_starts[member])
                if school.timeslots[start].period - offset >= 0
                and start - offset <= school.day_slots[school.timeslots[start].day][-1]
            }
        shared = tables.numbers(sorted(starts))
        for member, following in pairwise([*offsets, NONE]):
            rows[member] = (leader, following, offsets[member], *shared)
    tables.blank("bundles", len(rows))
    in_order = [rows[lesson] for lesson in range(len(rows))]
    tables.columns("bundles", "leader next offset starts_from starts_to", in_order)


def _offsets(school: School, ties: list[list[_Link]], leader: int) -> dict[int, int]:
    """How far after the leader's start each lesson that is rigidly tied to it starts."""
    offsets, queue = {leader: 0}, [leader]
    for lesson in queue:
        for other, kind, _, _ in ties[lesson]:
            steps = {
                kinds.SAME_START: 0,
                kinds.BEFORE: school.lessons[lesson].periods,
                kinds.AFTER: -school.lessons[other].periods,
            }
            if kind in steps and other not in offsets:
                offsets[other] = offsets[lesson] + steps[kind]
                queue.append(other)
    return offsets
