"""Reads the column Block: rows with one label run at the same times, for different pupils."""

from __future__ import annotations

from collections import Counter
from typing import Any

from overnight.models.tabular.cells import NO, YES, folded, is_nothing, numbering, quoted
from overnight.models.tabular.table import Row
from overnight.models.timetable.formats.spreadsheet.entries import Entries, object_to
from overnight.models.timetable.formats.spreadsheet.resources.names import ALL, Names
from overnight.models.timetable.formats.spreadsheet.resources.reader import Register
from overnight.models.words import listed

_Lessons = list[tuple[Row, dict[str, Any]]]


def with_block_labels(rows: list[Row]) -> list[Row]:
    """The rows, with nothing under Block but labels: people also answer that heading yes or no."""
    if "Block" not in rows[0].table.columns:
        return rows
    by_word: dict[str, list[Row]] = {}
    for row in rows:
        by_word.setdefault(folded(row.cell("Block")), []).append(row)
    letters = {ord(word) for word in by_word if len(word) == 1 and word.isalpha()}
    # N beside M is a label, and so is X beside Y.
    answers = (YES | NO) - {chr(letter + step) for letter in letters for step in (-2, -1, 1, 2)}
    answers -= set() if by_word.keys() - {""} == {"0", "1"} else {"1"}
    none = {word for word in by_word if word in answers & NO or is_nothing(word)}
    notes = rows[0].table.notes
    for word, (row, *more) in by_word.items():
        label = quoted(row.cell("Block"))
        advice = "leave it empty for no block, and give each block a label such as 'Option 1'"
        if word in none:
            notes.remarks += [f"Under Block, {label} was taken as no block."] * (word in ("0", "n"))
        elif word in answers:
            object_to(row, "Block", f"{label} does not say which block: {advice}")
        elif numbering(row.cell("Block")):
            continue
        elif none:
            at_once = listed(dict.fromkeys(r.text("Subject") for r in (row, *more)))
            notes.remarks.append(f"{label} was taken as a block, which runs {at_once} at once.")
        elif row.has("Per week"):
            row.fault("Block", f"every row has a Block, so {label} may mean none: {advice}")
    return [r.with_cell("Block", "") if folded(r.cell("Block")) in none else r for r in rows]


def read_blocks(lessons: Entries, groups: Register, rules: Entries) -> list[set[str]]:
    """Add each block's rule. Returns the groups of each block, which share no pupils."""
    labels, blocks = Names("block"), dict[str, _Lessons]()
    for row, lesson in zip(lessons.rows, lessons.values, strict=True):
        if row and row.has("Block"):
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


def _shared_rows(label: str, members: _Lessons) -> set[int]:
    """Teachers of a subject take turns with one class, if their periods fit the block together."""
    courses: dict[object, Counter[frozenset[str]]] = {}
    rows: dict[tuple[object, frozenset[str]], dict[int, Row]] = {}
    for row, lesson in members:
        if row.has("Per week"):
            course = lesson["subject"], frozenset(lesson["studentGroups"])
            teachers = frozenset(lesson["teachers"])
            courses.setdefault(course, Counter())[teachers] += lesson["periods"]
            rows.setdefault((course, teachers), {})[row.index] = row
    longest = max((max(periods.values()) for periods in courses.values()), default=0)
    found: set[int] = set()
    for key, periods in courses.items():
        short = {teachers: n for teachers, n in periods.items() if n < longest}
        if len(short) < 2 or sum(sorted(short.values())[:2]) > longest:
            continue
        its = [row for teachers in short for row in rows[key, teachers].values()]
        numbers = listed(str(row.number) for row in its)
        advice = "give each teaching group's rows a Subgroup, such as 'Set 1'"
        if sum(short.values()) > longest:
            its[0].fault("Block", f"which of the rows {numbers} share a class? To say, {advice}")
        elif not its[0].has("Subgroup"):
            said = f"In '{label}', the teachers of rows {numbers} take turns with one class"
            its[0].table.notes.remarks.append(f"{said}. If they teach at once, {advice}.")
        found |= {row.index for row in its}
    return found


def _divide_classes(label: str, members: _Lessons, groups: Register) -> None:
    """A class that several rows name is divided among them."""
    shared = _shared_rows(label, members)

    def option(row: Row, lesson: dict[str, Any]) -> tuple[str, ...]:
        # In a timetable, another teacher for one lesson is a stand-in, and no other set.
        is_set = row.has("Per week") and row.index not in shared
        return lesson["subject"], *lesson["teachers"] * is_set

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
