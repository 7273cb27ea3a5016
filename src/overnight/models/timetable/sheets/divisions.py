"""Reads how groups are divided: from the Groups sheet, and from names such as `7A French`."""

from __future__ import annotations

from functools import partial
from itertools import product
from math import prod
from typing import Any

from overnight.models.tabular.cells import Cell, Unreadable
from overnight.models.tabular.table import Notes, Row
from overnight.models.timetable.reading import limits
from overnight.models.timetable.sheets.entries import Entries
from overnight.models.timetable.sheets.roster import Register, head_count
from overnight.models.timetable.words import listed

MAX_CROSSED_SUBGROUPS = 500
# One of these follows the name of its class in that of a subgroup.
SUBGROUP_MARKS = " /:(_.-"


class Divisions:
    """Each group's subgroups. Two divisions of one group share pupils, so they are crossed."""

    def __init__(self, groups: Register, notes: Notes) -> None:
        self._groups, self._notes = groups, notes
        self._divisions: dict[str, list[list[str]]] = {}
        members: dict[str, list[str]] = {}
        for name, row in groups.rows:
            if parts := self._declare(row, "Subgroups"):
                self._divisions.setdefault(name, []).append(parts)
            for parent in row.read_list("Part of", groups.names.several):
                members.setdefault(parent, []).append(name)
        for parent, parts in members.items():
            declared = {part for division in self._divisions.get(parent, []) for part in division}
            if rest := [part for part in parts if part not in declared]:
                self._divisions.setdefault(parent, []).append(rest)

    def entries(self) -> Entries:
        self._infer()
        found: dict[str, dict[str, Any]] = {n: {"name": n} for n in self._groups.names.all}
        rows = dict(reversed(self._groups.rows))
        for name, row in self._groups.rows:
            if (students := row.read("Students", head_count, None)) is not None:
                found[name]["students"] = students
        for name, divisions in self._divisions.items():
            parts = [part for division in divisions for part in division]
            found[name].setdefault("subgroups", []).extend(parts)
            if len(divisions) > 1 and prod(map(len, divisions)) > MAX_CROSSED_SUBGROUPS:
                cause = f"its divisions make more than {MAX_CROSSED_SUBGROUPS} combinations"
                rows.get(name, self._groups.rows[0][1]).fault("Subgroups", cause)
            elif len(divisions) > 1:
                for crossing in product(*divisions):
                    for part in crossing:
                        found[part].setdefault("subgroups", []).append(" ∩ ".join(crossing))
        self._groups.names.overlapping = partial(_overlapping, found)
        entries = Entries()
        for name, group in found.items():
            entries.add(rows.get(name), group)
        return entries

    def _declare(self, row: Row, heading: str) -> list[str]:
        names = self._groups.names

        def parse(cell: Cell) -> list[str]:
            if len(parts := names.split(cell)) > limits.GROUPS:
                raise Unreadable(f"names more than the limit of {limits.GROUPS:,} groups")
            return [names.adopt(part) for part in parts]

        return row.read_list(heading, parse)

    def _infer(self) -> None:
        """Beside a class 7A, an unlisted '7A French' can only be a part of it."""
        inferred: dict[str, list[str]] = {}
        for name in self._groups.unlisted:
            cuts = [at for at, mark in enumerate(name[:200]) if mark in SUBGROUP_MARKS]
            parents = (self._groups.names.find(name[:cut]) for cut in reversed(cuts) if cut)
            if parent := next((found for found in parents if found and found != name), None):
                inferred.setdefault(parent, []).append(name)
        for parent, parts in inferred.items():
            self._divisions.setdefault(parent, [[]])[-1].extend(parts)
        if inferred:
            families = (f"{parent} into {listed(parts)}" for parent, parts in inferred.items())
            self._notes.remarks.append(
                "Subgroups were told by their names, and taken to share no pupils: "
                f"{listed(families)}. A Groups sheet can say otherwise."
            )


def _overlapping(groups: dict[str, dict[str, Any]], names: list[str]) -> set[str]:
    """The groups, those within them, and those around any of these."""
    inner = {name: group.get("subgroups", []) for name, group in groups.items()}
    outer: dict[str, list[str]] = {}
    for name, subgroups in inner.items():
        for subgroup in subgroups:
            outer.setdefault(subgroup, []).append(name)
    found = set(names)
    for links in (inner, outer):
        fresh = set(found)
        while fresh := {other for name in fresh for other in links.get(name, ())} - found:
            found |= fresh
    return found
