"""Reads how groups are divided: from the Groups sheet, and from names such as `7A French`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, product
from math import prod
from typing import Any

from overnight.models.tabular.cells import Cell, Unreadable, folded, plain, shown
from overnight.models.tabular.table import Row, grouped
from overnight.models.timetable.formats.spreadsheet.entries import Entries
from overnight.models.timetable.formats.spreadsheet.names import ALL_EXCEPT
from overnight.models.timetable.formats.spreadsheet.resources.group_names import (
    SPAN,
    divisions_of,
    is_a_year,
    parents_by_name,
)
from overnight.models.timetable.formats.spreadsheet.resources.reader import Resources, head_count
from overnight.models.timetable.school import limits
from overnight.models.timetable.school.groups import CROSSING
from overnight.models.words import listed

MAX_CROSSED_SUBGROUPS = 2_000
# Up to this many, every combination of a class's listed divisions has a subgroup.
_EVERY_COMBINATION = 500


class Divisions:
    """Each group's subgroups. Two divisions of one group share pupils, so they are crossed."""

    def __init__(self, groups: Resources) -> None:
        self._groups, self._notes = groups, groups.notes
        divided = ((name, row) for name, row in groups.rows if row.has("Subgroups"))
        self._divisions = grouped((name, self._declare(row)) for name, row in divided)
        self._declared = set(self._divisions)

    def read_parents(self, asked: Mapping[str, Row]) -> None:
        """Once the lessons have named their groups. `asked` are the names that rules use."""
        groups = self._groups
        asked = {**asked, **groups_named([row for _, row in groups.rows], groups, "Part of")}
        if new := [name for name in asked if groups.names.find(name) is None]:
            # 'Year 7' needs no lesson of its own to stand for 7A and 7B.
            for name in filter(parents_by_name([*groups.names.all, *new]).get, new):
                groups.inferred.add(groups.use(name, asked[name], ""))
        parents = ((n, row.read_list("Part of", groups.names.several)) for n, row in groups.rows)
        for parent, parts in grouped((p, name) for name, its in parents for p in its).items():
            groups.unlisted.pop(parent, None)
            declared = {part for division in self._divisions.get(parent, []) for part in division}
            if rest := [part for part in parts if part not in declared]:
                self._divisions.setdefault(parent, []).append(rest)
        self._declared = set(self._divisions)

    def infer(self, lessons: Entries, concurrent: Sequence[set[str]], *, all_listed: bool) -> None:
        """With `all_listed` the Groups sheet has the last word, as in a workbook that we wrote."""
        groups = self._groups
        subjects = grouped({(n, x["subject"]) for x in lessons.values for n in x["studentGroups"]})
        beside = grouped((name, at) for at, names in enumerate(concurrent) for name in names)
        # The subgroups that blocks made, which need no remark.
        options = {
            name
            for row, lesson in lessons
            for name in lesson["studentGroups"]
            if row.has("Block") and folded(name).endswith(folded(f"({row.text('Block')})"))
        }
        inner, told, apart, unjoined = self._inner(), [], [], []
        for parent, parts in parents_by_name(groups.names.all).items():
            within, is_new = _reach([parent], inner), groups.unlisted.keys() & {parent, *parts}
            is_closed = parent in self._declared or (all_listed and not is_new)
            parts = [p for p in parts if not within & _reach([p], inner) and p not in groups.joint]
            if left := [p for p in parts if is_closed and p not in groups.unlisted]:
                unjoined += [f"{parent} and {part}" for part in left if groups.names.find(parent)]
            if parts := [part for part in parts if part not in left]:
                found = self._divisions.setdefault(groups.names.adopt(parent), [])
                found += divisions_of(parent, parts, subjects, beside)
                groups.inferred.update(parts)
                if guessed := [part for part in parts if part not in options]:
                    told.append(f"{parent} into {listed(guessed)}")
                    sides = [", ".join(d) for d in found if not options.issuperset(d)]
                    sides += [f"the blocks of {parent}"] * (len(sides) < len(found))
                    apart += [" | ".join(sides)] * (len(sides) > 1)
        for found_names, remark in (
            (told, "Subgroups were told by their names: {}. A Groups sheet can say otherwise."),
            (apart, _KEPT_APART),
            (unjoined, "Taken to share no pupils, as the Groups sheet does not join them: {}."),
        ):
            self._notes.remark(remark, found_names, between="; ")
        if not all_listed:
            self._check_small_groups(lessons)

    def entries(self) -> Entries:
        found: dict[str, dict[str, Any]] = {n: {"name": n} for n in self._groups.names.all}
        rows, inner = dict(reversed(self._groups.rows)), self._inner()
        for name, row in self._groups.rows:
            students = row.read("Students", head_count, None)
            if students is not None and found[name].setdefault("students", students) != students:
                row.fault("Students", f"an earlier row gives {name} another size")
        # The innermost first, so that a year is crossed with all that its classes are made of.
        for name in sorted(self._divisions, key=lambda name: len(_reach([name], inner))):
            divisions = list(filter(None, self._divisions[name]))
            sizes = [sum(found[part].get("students", 0) for part in d) for d in divisions]
            if any(sizes):
                found[name].setdefault("students", min(max(sizes), limits.STUDENTS))
            for crossing in self._crossings(name, divisions, inner):
                found.setdefault(both := CROSSING.join(crossing), {"name": both})
                for part in crossing:
                    inner.setdefault(part, []).append(both)
        self._groups.names.overlapping = lambda names: _overlapping(inner, names)
        entries = Entries()
        for name in self._groups.names.all:
            entries.add(rows.get(name), found.pop(name) | {"subgroups": inner.get(name) or None})
        for name in filter(inner.get, found):
            entries.add(None, found[name] | {"subgroups": inner[name]})
        return entries

    def follow_from(self, lessons: Entries) -> bool:
        """Whether the rows of lessons would give the same groups without the Groups sheet."""
        taught = {name for lesson in lessons.values for name in lesson["studentGroups"]}
        return not self._declared and all(name in taught for name, _ in self._groups.rows)

    def _inner(self) -> dict[str, list[str]]:
        return {name: [p for d in found for p in d] for name, found in self._divisions.items()}

    def _crossings(
        self, name: str, divisions: list[list[str]], inner: Mapping[str, list[str]]
    ) -> Iterable[tuple[str, ...]]:
        if len(divisions) < 2:
            return []
        leaves = [sorted(n for n in _reach(d, inner) if not inner.get(n)) for d in divisions]
        if all(leaves) and sum(map(len, leaves)) == len(set().union(*leaves)):
            divisions = leaves
        every = prod(map(len, divisions))
        several = [division for division in divisions if len(division) > 1]
        least = max(len(several), *map(len, divisions), 2)
        prime = next(n for n in count(least) if all(n % m for m in range(2, n)))
        if every <= max(prime**2, _EVERY_COMBINATION * (name in self._declared)):
            if every <= MAX_CROSSED_SUBGROUPS:
                return product(*divisions)
        elif prime**2 <= MAX_CROSSED_SUBGROUPS:
            # An orthogonal array: far fewer combinations, in which every two subgroups still meet.
            ordered = sorted(divisions, key=len, reverse=True)
            return dict.fromkeys(
                tuple(d[(a + b * step) % prime % len(d)] for step, d in enumerate(ordered))
                for a, b in product(range(prime), repeat=2)
            )
        cause = f"the divisions of {name} make more than {MAX_CROSSED_SUBGROUPS:,} combinations"
        self._notes.faults.add("", cause)
        return []

    def _declare(self, row: Row) -> list[str]:
        names = self._groups.names

        def parse(cell: Cell) -> list[str]:
            if len(parts := names.split(cell)) > limits.GROUPS:
                raise Unreadable(f"names more than the limit of {limits.GROUPS:,} groups")
            return [names.adopt(part) for part in parts]

        return row.read_list("Subgroups", parse)

    def _check_small_groups(self, lessons: Entries) -> None:
        """A lone group with few lessons, as 'Choir' or 'Years 7-9', may draw on other groups."""
        groups, inner, loads = self._groups, self._inner(), Counter[str]()
        for lesson in lessons.values:
            loads.update(dict.fromkeys(lesson["studentGroups"], lesson["periods"]))
        tied = {*inner, *(part for parts in inner.values() for part in parts)}
        most = max(loads.values(), default=0)
        classes = {name for name in loads if re.fullmatch(r"\d+ ?[^\W\d_]", name)}
        # Beside a class 8B, 'Years 7-9' is no class, however many lessons it has.
        spans = {name for name in loads if classes and SPAN.fullmatch(plain(name))}
        busy = {name for name in loads if 3 * loads[name] > most} - spans
        doubtful = loads.keys() - busy - classes - tied
        small = [name for name in groups.names.all if name in doubtful]
        years_are_classes = any(map(is_a_year, busy))
        advice = "list its classes with ';' between them, or as its Subgroups on a Groups sheet"
        for name in small:
            if name in groups.unlisted and is_a_year(name) and not years_are_classes:
                cause = f"nothing says who is in '{name}': {advice}"
                groups.unlisted[name].fault_or_remark("Group", cause)
        remark = "Taken to share no pupils with any other group: {}. If one is made up of classes"
        self._notes.remark(f"{remark}, {advice}.", small)


_KEPT_APART = (
    "Subgroups on different sides of a bar may share pupils, so they never meet at once: {}. "
    "If they share none, give their rows one Block, or list them on one row of a Groups sheet."
)


def groups_named(rows: Iterable[Row], groups: Resources, *headings: str) -> dict[str, Row]:
    """What these columns say, whether or not there is such a group."""
    return {
        name: row
        for row in rows
        for heading in filter(row.has, headings)
        for name in groups.names.split(re.sub(f"(?i)^{ALL_EXCEPT}", "", shown(row.cell(heading))))
    }


def _reach(names: Iterable[str], links: Mapping[str, list[str]]) -> set[str]:
    found = set(names)
    fresh = set(found)
    while fresh := {other for name in fresh for other in links.get(name, ())} - found:
        found |= fresh
    return found


def _overlapping(inner: Mapping[str, list[str]], names: list[str]) -> set[str]:
    """The groups, those within them, and those around any of these."""
    outer = grouped((part, name) for name, parts in inner.items() for part in parts)
    return _reach(_reach(names, inner), outer)
