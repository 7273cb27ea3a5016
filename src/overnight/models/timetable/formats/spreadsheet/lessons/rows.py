"""Which rows of the Lessons sheet are lessons, and which of them are one lesson together."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import overnight
from overnight.models.tabular.cells import Cell, folded, is_nothing, keyword, shown, tidy
from overnight.models.tabular.table import Notes, Row, Table
from overnight.models.timetable.formats.spreadsheet.entries import own_headings
from overnight.models.timetable.formats.spreadsheet.lessons.blocks import with_block_labels
from overnight.models.timetable.formats.spreadsheet.lessons.lengths import lengths_of
from overnight.models.timetable.formats.spreadsheet.resources.combined_names import means_everyone
from overnight.models.timetable.formats.spreadsheet.resources.names import SEPARATOR
from overnight.models.timetable.formats.spreadsheet.schema import BELL_TIMES
from overnight.models.timetable.school import limits
from overnight.models.words import listed

_NAMES = ("Subject", "Teacher", "Group")
_PEOPLE = ("Teacher", "Co-teacher", "Group")
_TOTAL = re.compile("(sub|grand)?totals?|sum$")
_YEARS = {"year", "yeargroup", "grade", "level"}


def lesson_rows(table: Table, notes: Notes) -> list[Row]:
    """The rows that are lessons, and no totals, section headings or footnotes."""
    is_timetable = table.columns.keys() & {"Day", "Length"}
    if not table.require("Subject", "Teacher", "Group", *([] if is_timetable else ["Per week"])):
        return []
    if keyword(table.typed_heading("Per week")) == "per" and "Day" in table.columns:
        table.advise("'Per' may be a count or a period: for a period,", "Per=Period")
    if sum(row.has("Subject") for row in table) > limits.LESSONS:
        raise overnight.BadInput(f"has more rows than the limit of {limits.LESSONS:,} lessons")
    filled = [(row, [h for h in table.columns if row.has(h)]) for row in table]
    skipped = [row for row, its in filled if len({*its} - {BELL_TIMES}) < 2 and its != [BELL_TIMES]]
    rows = [row for row, its in filled if len({*its} - {BELL_TIMES}) > 1]
    rows = list(_joined_where_merged(with_block_labels(rows))) if rows else []
    totals = _totals(rows)
    rows = [row for row in rows if row.index not in totals]
    if left_out := sorted({*totals, *(row.index for row in skipped)}):
        where = f" of sheet '{table.sheet.name}'" if table.sheet.name else ""
        numbers = listed(str(index + 1) for index in left_out)
        notes.remarks.append(f"Left out, as holding no lesson: row {numbers}{where}.")
    if not rows:
        table.fault("there are no lessons below the header")
    _refuse_classes_without_year(table, rows)
    return rows


def _joined_where_merged(rows: list[Row]) -> Iterator[Row]:
    """A count that is merged over rows is one count, so they are one row with all their people."""
    table, said = rows[0].table, []
    column = table.columns.get("Per week", -1)

    def lesson(row: Row) -> object:
        # The options of a block share a count too, and stay rows of their own.
        option = [row.text(h) for h in ("Block", "Subject", "Teacher") if row.has("Block")]
        return table.sheet.merged.get((row.index, column), row.index), option

    for _, found in groupby(rows, lesson):
        first, *more = its = list(found)
        if more:
            cells = [_joint_cell(its, at) for at in range(max(len(row.cells) for row in its))]
            first = replace(first, cells=cells)
            said.append(f"{first.number} to {more[-1].number}")
        yield first
    if said:
        cause = f"Taught together, since one 'Per week' is merged over them: rows {listed(said)}"
        table.notes.remarks.append(f"{cause}. For lessons apart, give each row its own count.")


def _joint_cell(rows: list[Row], column: int) -> Cell:
    heading = next((h for h, at in rows[0].table.columns.items() if at == column), "")
    found = {folded(row.at(column)): row.at(column) for row in rows}
    cells = [cell for word, cell in found.items() if word or heading == "Subgroup"]
    if heading in _PEOPLE:
        everyone = [cell for cell in cells if means_everyone(tidy(cell))]
        cells = everyone[:1] or [cell for cell in cells if not is_nothing(cell)] or cells[:1]
    elif heading and len(cells) > 1:
        cause = f"one 'Per week' is merged over rows that differ in '{heading}'"
        advice = "give each row its own count, and a Block if they run at the same times"
        rows[0].fault("Per week", f"{cause}: {advice}")
        del cells[1:]
    return cells[0] if len(cells) == 1 else SEPARATOR.join(map(shown, cells))


def _totals(rows: list[Row]) -> set[int]:
    """The indexes of totals. Four may follow two and two by chance, so a sum alone is no proof."""
    found, subjects, doubtful, sums = set[int](), set[str](), list[Row](), _Sums()
    last = {(h, folded(row.cell(h))): row for row in rows for h in ("Teacher", "Group")}
    for row in rows:
        words = [keyword(row.cell(heading)) for heading in _NAMES if row.has(heading)]
        says_so = any(map(_TOTAL.match, words))
        owners = sums.matching(row)
        if (
            _TOTAL.fullmatch(keyword(row.cell("Subject")))
            or (len(words) < 2 and (says_so or owners or not words))
            or (says_so and owners)
        ):
            found.add(row.index)
            sums.begin_section(row)
            continue
        if any(last.get(owner, rows[-1]) is row for owner in owners):
            doubtful.append(row)
        else:
            subjects.add(folded(row.cell("Subject")))
        sums.add(row)
    for row in (row for row in doubtful if folded(row.cell("Subject")) not in subjects):
        count = row.text("Per week")
        cause = f"{count} is the sum of rows above: delete a total, or for lessons write {count}x"
        if is_nothing(row.cell("Teacher")) or not all(map(row.has, _NAMES)):
            row.fault("Per week", cause)
        else:
            row.table.notes.remarks.append(f"Row {row.number} was taken as lessons, but {cause}.")
    return found


class _Sums:
    """What the rows so far add up to: all, those since a total, and each teacher's and group's."""

    def __init__(self) -> None:
        self._section = ("Section", "")
        self._rows, self._periods, self._numbers = (Counter[tuple[str, str]]() for _ in range(3))

    def begin_section(self, row: Row) -> None:
        self._section = ("Section", str(row.index))

    def add(self, row: Row) -> None:
        periods = sum(lengths_of(row)) if row.has("Per week") else 0
        for owner in self._owners(row):
            self._rows[owner] += 1
            self._periods[owner] += periods
            # A spreadsheet's own sum skips text such as 2+1.
            self._numbers[owner] += periods * row.text("Per week").isdecimal()

    def matching(self, row: Row) -> list[tuple[str, str]]:
        """Whose sum the row's count is."""
        count = row.text("Per week")
        return [
            owner
            for owner in (self._owners(row) if count.isdecimal() and count != "0" else ())
            if self._rows[owner] > 1
            and count in (str(self._periods[owner]), str(self._numbers[owner]))
        ]

    def _owners(self, row: Row) -> list[tuple[str, str]]:
        people = [(h, folded(row.cell(h))) for h in ("Teacher", "Group")]
        return [("All", ""), self._section, *(p for p in people if not is_nothing(p[1]))]


def _refuse_classes_without_year(table: Table, rows: Sequence[Row]) -> None:
    """With the year in a column of the user's own, 7 A and 8 A would be the one group A."""
    for at, heading in enumerate(map(str, own_headings(table))):
        years: dict[str, str] = {}
        for row in rows if keyword(heading) in _YEARS else ():
            group, year = row.text("Group"), tidy(row.others[at])
            is_letter = len(group) == 1 and group.isalnum()
            if is_letter and year and years.setdefault(group, year) != year:
                cause = f"'{group}' is in {heading} {years[group]} and {year}"
                row.fault("Group", f"{cause}: write the class's whole name, as in '{year}{group}'")
