"""Finds the table on a sheet, and takes values out of its rows, collecting every fault."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, TypeVar

import overnight
from overnight.models.timetable.sheets.book import Cell, Sheet
from overnight.models.timetable.sheets.forms import Form
from overnight.models.timetable.sheets.kept import to_json
from overnight.models.timetable.sheets.values import Unreadable, keyword, quoted, tidy

T = TypeVar("T")

HEADER_WITHIN_ROWS = 50
MAX_ROWS = 200_000
MAX_COLUMNS = 1_000
MAX_NAMES = 3_000_000
# The search for a near name is slow, and nobody reads more faults than this.
MAX_FAULTS = 200

_ERROR_VALUES = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"}


@dataclass
class Notes:
    """What the reader has to tell the user."""

    faults: dict[tuple[str, str], None] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def fault(self, place: str, cause: str) -> None:
        self.faults[place, cause] = None
        if len(self.faults) >= MAX_FAULTS:
            self.refuse_faults()

    def refuse_faults(self) -> None:
        if self.faults:
            raise overnight.BadInput.of(self.faults)


def header_of(sheet: Sheet, form: Form) -> tuple[int, set[str]]:
    """The first row that has the most of the form's headings, and which those are."""
    found = [form.headings_in(row[:MAX_COLUMNS]) for row in sheet.rows[:HEADER_WITHIN_ROWS]]
    most = max(map(len, found), default=0)
    rows = [index for index, headings in enumerate(found) if len(headings) == most]
    # Above a table of one column, a title such as "Rooms" looks like its header.
    if most == 1 and len(rows) > 1 and not any(map(any, sheet.rows[rows[0] + 1 : rows[1]])):
        del rows[0]
    return (rows[0], found[rows[0]]) if rows else (0, set())


class Table:
    def __init__(self, sheet: Sheet, form: Form, notes: Notes) -> None:
        self.sheet, self.form, self.notes = sheet, form, notes
        self._top = header_of(sheet, form)[0]
        self._header = sheet.rows[self._top] if sheet.rows else []
        self.columns = self._find_columns()
        body = [row for row in sheet.rows[self._top + 1 :] if any(cell != "" for cell in row)]
        used = {i for row in [self._header, *body] for i, cell in enumerate(row) if cell != ""}
        if len(body) > MAX_ROWS or len(used) > MAX_COLUMNS:
            cause = f"has more than the limit of {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns"
            raise overnight.BadInput(cause, place=sheet.name and f"sheet '{sheet.name}'")
        self.others = sorted(used - set(self.columns.values()))
        self._refuse_misspelt()

    def __iter__(self) -> Iterator[Row]:
        for index in range(self._top + 1, len(self.sheet.rows)):
            cells = self.sheet.rows[index]
            if cells != self._header and any(cell != "" and tidy(cell) for cell in cells):
                yield Row(self, index, cells)

    @property
    def other_headings(self) -> list[object]:
        return Row(self, self._top, self._header).others

    def typed_heading(self, heading: str) -> str:
        return keyword(self._header[self.columns[heading]]) if heading in self.columns else ""

    def require(self, *headings: str) -> bool:
        for heading in (missing := [name for name in headings if name not in self.columns]):
            found = ", ".join(quoted(cell) for cell in self._header[:12] if tidy(cell))
            self.fault(f"there is no column '{heading}'" + (f", only {found}" if found else ""))
        return not missing

    def place(self, column: int | None = None) -> str:
        return self.sheet.place(self._top, column)

    def fault(self, cause: str, column: int | None = None) -> None:
        self.notes.fault(self.place(column), cause)

    def _find_columns(self) -> dict[str, int]:
        positions: dict[str, list[int]] = {}
        for index, cell in enumerate(self._header):
            positions.setdefault(keyword(cell) if cell != "" else "", []).append(index)
        columns: dict[str, int] = {}
        for word, heading in self.form.spellings.items():
            if word in positions and heading not in columns:
                columns[heading], *repeats = positions[word]
                for repeat in repeats:
                    self.fault(f"there are two columns '{heading}': rename or join them", repeat)
        return columns

    def _refuse_misspelt(self) -> None:
        """A column 'Pined' would pass for one of the user's own, and its pins would be lost."""
        absent = {word: h for word, h in self.form.spellings.items() if h not in self.columns}
        for index in self.others:
            cell = self._header[index] if index < len(self._header) else ""
            if (word := keyword(cell)) in self.form.spellings:
                continue
            alike = [known for known in absent if abs(len(known) - len(word)) <= 1 < len(known) - 3]
            if near := get_close_matches(word, alike, n=1, cutoff=0.85):
                cause = f"did you mean '{absent[near[0]]}'? If not, rename the column"
                self.fault(f"unknown column {quoted(cell)}: {cause}", index)
                self.columns[absent[near[0]]] = index


@dataclass(frozen=True)
class Row:
    table: Table
    index: int
    cells: list[Cell]

    def cell(self, heading: str) -> Cell:
        return self._at(self.table.columns.get(heading, len(self.cells)))

    def has(self, heading: str) -> bool:
        return bool(tidy(self.cell(heading)))

    def text(self, heading: str) -> str:
        return self.read(heading, tidy, "")

    def read(self, heading: str, parse: Callable[[Cell], T], default: T) -> T:
        """The cell's value. An empty cell gives the default, and so does a faulty one."""
        if text := tidy(cell := self.cell(heading)):
            try:
                if text in _ERROR_VALUES:
                    raise Unreadable(f"holds the error {text}")
                return parse(cell)
            except Unreadable as error:
                self.fault(heading, str(error))
        return default

    def read_list(self, heading: str, parse: Callable[[Cell], list[T]]) -> list[T]:
        return self.read(heading, parse, list[T]())

    def require(self, heading: str, advice: str = "") -> bool:
        if not self.has(heading):
            self.fault(heading, f"'{heading}' is empty{advice and f': {advice}'}")
        return self.has(heading)

    @property
    def others(self) -> list[object]:
        """The user's own cells."""
        return [to_json(self._at(index)) for index in self.table.others]

    def place(self, heading: str = "") -> str:
        return self.table.sheet.place(self.index, self.table.columns.get(heading))

    def fault(self, heading: str, cause: str) -> None:
        self.table.notes.fault(self.place(heading), cause)

    def _at(self, index: int) -> Cell:
        return self.cells[index] if index < len(self.cells) else ""


class Entries:
    """One list of a school's document, with the row that each entry came from."""

    def __init__(self) -> None:
        self.values: list[dict[str, Any]] = []
        self.rows: list[Row | None] = []
        self._names = 0
        self._lessons_under: dict[str, list[str]] = {}

    def add(self, row: Row | None, value: dict[str, Any]) -> None:
        self.count(row, sum(len(field) for field in value.values() if isinstance(field, list)))
        self.values.append(value)
        self.rows.append(row)

    def add_for_lessons(self, row: Row, rule: dict[str, Any], ids: list[str]) -> None:
        """Rows that ask the same of their lessons share one rule."""
        if not ids:
            return
        if (key := repr(rule)) not in self._lessons_under:
            self.add(row, rule | {"lessons": self._lessons_under.setdefault(key, [])})
        self._lessons_under[key] += ids

    def count(self, row: Row | None, names: int) -> None:
        """A short cell, such as "all except Ada", can stand for a long list."""
        self._names += names
        if self._names > MAX_NAMES:
            cause = f"the rows so far list more than the limit of {MAX_NAMES:,} names and times"
            raise overnight.BadInput(cause, place=row.place() if row else "")


def rows_of(tables: Iterable[Table], *required: str) -> list[Row]:
    """The rows of those tables that have the columns. A sheet with nothing on it needs none."""
    return [
        row
        for table in tables
        if (table.columns or table.others) and table.require(*required)
        for row in table
    ]
