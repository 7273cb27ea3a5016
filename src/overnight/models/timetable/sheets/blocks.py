"""Reads the column Block: rows with one label run at the same times, for different pupils."""

from __future__ import annotations

from typing import Any

from overnight.models.tabular.cells import is_nothing
from overnight.models.tabular.table import Row
from overnight.models.timetable.sheets.entries import Entries, object_to
from overnight.models.timetable.sheets.names import ALL, Names
from overnight.models.timetable.sheets.roster import Register

_Lessons = list[tuple[Row, dict[str, Any]]]


def read_blocks(lessons: Entries, groups: Register, rules: Entries) -> list[set[str]]:
    """Add each block's rule. Returns the groups of each block, which share no pupils."""
    labels, blocks = Names("block"), dict[str, _Lessons]()
    for row, lesson in zip(lessons.rows, lessons.values, strict=True):
        if row and row.has("Block") and not is_nothing(row.cell("Block")):
            blocks.setdefault(labels.adopt(row.text("Block")), []).append((row, lesson))
    found = []
    for label, members in blocks.items():
        if everyone := [
            row for row, its in members if ALL in (its["teachers"], its["studentGroups"])
        ]:
            everyone[0].fault("Block", f"a lesson for all leaves nobody for the rest of '{label}'")
            continue
        _object_to_busy_teachers(members)
        _divide_classes(label, members, groups)
        for week in dict.fromkeys(row.text("Week") for row, _ in members):
            its = [(row, lesson["id"]) for row, lesson in members if row.text("Week") == week]
            if not week and len(its) < len(members):
                its[0][0].fault("Week", f"other rows of the block '{label}' name their weeks")
            block = {"block": f"{label} ({week})" if week else label}
            rules.add(its[0][0], {"rule": "Same start", "lessons": [x for _, x in its]} | block)
        found.append({name for _, lesson in members for name in lesson["studentGroups"]})
    return found


def _object_to_busy_teachers(members: _Lessons) -> None:
    first: dict[str, tuple[Row, dict[str, Any]]] = {}
    for row, lesson in members:
        for teacher in lesson["teachers"]:
            other, its = first.setdefault(teacher, (row, lesson))
            if any(its[key] != lesson[key] for key in ("subject", "studentGroups")):
                advice = "give each block a label of its own"
                cause = f"{teacher} cannot teach this and row {other.number} at once: {advice}"
                return object_to(row, "Block", cause)
    return None


def _divide_classes(label: str, members: _Lessons, groups: Register) -> None:
    """A class that several rows name is divided among them."""

    def option(row: Row, lesson: dict[str, Any]) -> tuple[str, ...]:
        # In a timetable, another teacher for one lesson is a stand-in, and no other set.
        return lesson["subject"], *lesson["teachers"] * row.has("Per week")

    options: dict[str, set[tuple[str, ...]]] = {}
    for row, lesson in members:
        for name in lesson["studentGroups"]:
            options.setdefault(name, set()).add(option(row, lesson))

    def part(name: str, row: Row, words: tuple[str, ...]) -> str:
        has_sets = sum(other[0] == words[0] for other in options[name]) > 1
        return groups.add(f"{name} {' '.join(words if has_sets else words[:1])} ({label})", row)

    for row, lesson in members:
        lesson["studentGroups"] = [
            part(name, row, option(row, lesson)) if len(options[name]) > 1 else name
            for name in lesson["studentGroups"]
        ]
