"""Finds the table on a sheet, and takes values out of its rows, collecting every fault."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import overnight
from overnight.models.faults import Faults
from overnight.models.tabular.cells import (
    NOTHING,
    Cell,
    Unreadable,
    is_nothing,
    keyword,
    quoted,
    tidy,
)
from overnight.models.tabular.headings import Form
from overnight.models.tabular.sheets import Sheet, column_letters
from overnight.models.tabular.workbooks import MAX_COLUMNS
from overnight.models.words import closest, is_swapped, listed

K = TypeVar("K")
T = TypeVar("T")

MAX_ROWS = 200_000

_ERROR_VALUES = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"}


@dataclass
class Notes:
    """What the reader has to tell the user."""

    faults: Faults = field(default_factory=Faults)
    remarks: list[str] = field(default_factory=list)
    # Whether a cell that has no effect gets a remark, where it would otherwise be refused.
    lenient: bool = False

    def remark(self, template: str, items: Iterable[object], between: str = "") -> None:
        """Put the distinct items in place of `{}`, as a list. With no items, say nothing."""
        if texts := dict.fromkeys(map(str, items)):
            joined = between.join(texts) if between else listed(texts)
            self.remarks.append(template.replace("{}", joined, 1))

    def unused(self, opening: str, sheets: Sequence[Sheet], tables: Sequence[Table]) -> None:
        """Name every other sheet and column, and the headings in `columns` that the file lacks."""
        names = [f"the {'hidden ' * sheet.hidden}sheet '{sheet.name}'" for sheet in sheets]
        for table in tables:
            where = f" on '{table.sheet.name}'" if table.sheet.name else ""
            for at in table.others:
                name = f"column {table.column_name(at)}{where}"
                if at in table.idle:
                    self.remarks.append(f"The {name} has no effect, since {table.idle[at]}.")
                else:
                    names.append(f"the {name}")
        advice = " To have a column read, say what it is with the param columns."
        self.remark(f"{opening}: {{}}.{advice * (len(names) > len(sheets))}", names)
        for table in tables:
            # A title has one cell, or two.
            above = enumerate(table.sheet.rows[: table.top])
            rows = (table.place(at) for at, row in above if sum(c != "" for c in row) > 2)
            self.remark("Left out, as standing above the header: {}.", rows)
        met = {word(h) for t in tables for h in t.header for word in (keyword, t.form.word)}
        met |= {keyword(sheet.name) for sheet in (*sheets, *(table.sheet for table in tables))}
        renames = tables[0].sheet.renames.items()
        absent = (quoted(typed) for word, (typed, _) in renames if word not in met)
        self.remark("The param columns names {}, which this file lacks.", absent)


class Table:
    def __init__(self, sheet: Sheet, form: Form, notes: Notes) -> None:
        self.sheet, self.form, self.notes = sheet, form, notes
        self.top = sheet.header(form)[0]
        self.header = sheet.rows[self.top] if sheet.rows else []
        body = [row for row in sheet.rows[self.top + 1 :] if any(cell != "" for cell in row)]
        used = {i for row in [self.header, *body] for i, cell in enumerate(row) if cell != ""}
        if len(body) > MAX_ROWS or len(used) > MAX_COLUMNS:
            cause = f"has more than the limit of {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns"
            raise overnight.BadInput(cause, place=sheet.name and f"sheet '{sheet.name}'")
        # For each heading, the rank and position of every column that spells it, the best first.
        self.candidates: dict[str, list[tuple[int, int]]] = {}
        for at, cell in enumerate(self.header):
            if cell != "" and (found := form.match(cell, sheet.renames)):
                self.candidates.setdefault(found[0], []).append((found[1], at))
        known = {at for found in self.candidates.values() for _, at in found}
        self.candidates.pop(NOTHING, None)
        self.columns = {heading: self._best(heading) for heading in self.candidates}
        # The user's own columns.
        self.others = sorted(used - set(self.columns.values()))
        # Those of them that could have been ours, and why they are not.
        self.idle: dict[int, str] = {}
        self._misspelt: list[tuple[str, str]] = []
        self._refuse_misspelt(at for at in self.others if at not in known)

    def __iter__(self) -> Iterator[Row]:
        for index in range(self.top + 1, len(self.sheet.rows)):
            cells = self.sheet.rows[index]
            if cells != self.header and any(cell != "" and tidy(cell) for cell in cells):
                yield Row(self, index, cells)

    def set_aside(self, *headings: str, since: str = "") -> None:
        """Treat these as the user's own columns."""
        found = [self.columns.pop(heading) for heading in headings if heading in self.columns]
        self.others = sorted({*self.others, *found})
        self.idle |= dict.fromkeys(found if since else (), since)

    def ask_about(self, words: Collection[str], headings: Sequence[str]) -> None:
        """Refuse a column that is headed by one of these, and so could be any of the headings."""
        for at in (at for at in self.others if at < len(self.header)):
            cell = self.header[at]
            if keyword(cell) in words and not self.form.match(cell, self.sheet.renames):
                cause = f"{quoted(cell)} may mean {listed(map(quoted, headings), last='or')}."
                asked = [_question(tidy(cell), [*headings, NOTHING])]
                self.advise(f"{cause} Rename it, or", f"{tidy(cell)}={headings[0]}", at, asked)

    def typed_heading(self, heading: str) -> Cell:
        return self.header[self.columns[heading]] if heading in self.columns else ""

    def column_name(self, at: int) -> str:
        heading = self.header[at] if at < len(self.header) else ""
        return quoted(heading) if tidy(heading) else column_letters(at)

    def require(self, *headings: str, why: str = "") -> bool:
        """One message, in any language, with the headings found and those needed."""
        if missing := [name for name in headings if name not in self.columns]:
            # In another language, a heading that is near one of ours is not a typing error.
            for fault in self._misspelt:
                self.notes.faults.discard(*fault)
            missing = [name for name in headings if name not in self.candidates]
            found = listed(quoted(cell) for cell in self.header if tidy(cell)) or "none"
            lacking = listed(map(quoted, missing), last="or") + (why and f", {why}")
            self.advise(
                f"there is no column {lacking}. Found: {found}. Needed: {listed(headings)}. "
                "Rename yours, or with their headings in place of the dots,",
                ", ".join(f"...={name}" for name in missing),
                remedies=[*self._questions(missing)],
            )
        return not missing

    def place(self, row: int, column: int | None = None) -> str:
        return self.sheet.place(row, column)

    def fault(self, cause: str, column: int | None = None) -> None:
        self.notes.faults.add(self.place(self.top, column), cause)

    def advise(
        self,
        cause: str,
        columns: str,
        column: int | None = None,
        remedies: Sequence[overnight.Remedy] | None = None,
    ) -> None:
        """A fault of the header that the param `columns` can mend."""
        if remedies is None:
            typed, _, meant = columns.rpartition("=")
            remedies = [_question(typed, [meant])]
        cause = f'{cause} set columns="{columns}"'
        self.notes.faults.add(self.place(self.top, column), cause, "--param", remedies)

    def _questions(self, missing: Sequence[str]) -> Iterator[overnight.Remedy]:
        """For every unknown column, since one that is not needed may still be meant."""
        free = [c.heading for c in self.form.columns if c.meaning or not self.form.meaning]
        free = [heading for heading in free if heading not in self.candidates]
        for cell in self.header:
            if tidy(cell) and not self.form.match(cell, self.sheet.renames):
                yield _question(tidy(cell), [*dict.fromkeys([*missing, *free]), NOTHING])

    def _best(self, heading: str) -> int:
        self.candidates[heading].sort()
        (rank, best), *others = self.candidates[heading]
        for at in (at for its_rank, at in others if its_rank == rank):
            self.fault(f"there are two columns '{heading}': rename or join them", at)
        return best

    def _refuse_misspelt(self, columns: Iterable[int]) -> None:
        """A column 'Pined' would pass for one of the user's own, and its pins would be lost."""
        absent = {w: h for w, (h, _) in self.form.spellings.items() if h not in self.columns}
        for at in columns:
            word = self.form.word(cell := self.header[at] if at < len(self.header) else "")
            alike = [known for known in absent if abs(len(known) - len(word)) <= 1 < len(known) - 3]
            swapped = (known for known in absent if is_swapped(word, known))
            if near := closest(word, alike, 0.85) or next(swapped, None):
                cause = f"unknown column {quoted(cell)}: did you mean '{absent[near]}'?"
                asked = [_question(tidy(cell), [absent[near], NOTHING])]
                cause += f' If so, set columns="{tidy(cell)}={absent[near]}". If not, rename it, or'
                self.advise(cause, f"{tidy(cell)}={NOTHING}", at, asked)
                self.columns[absent[near]] = at
                self._misspelt += list(self.notes.faults)[-1:]


def _question(typed: str, headings: Sequence[str]) -> overnight.Remedy:
    answers = (("Leave it out" if h == NOTHING else h, f"{typed}={h}") for h in headings)
    return overnight.Remedy(f"What is the column {quoted(typed)}?", "columns", tuple(answers))


@dataclass(frozen=True)
class Row:
    table: Table
    index: int
    cells: list[Cell]

    @property
    def number(self) -> int:
        return self.index + 1

    def at(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else ""

    def cell(self, heading: str) -> Cell:
        return self.at(self.table.columns.get(heading, len(self.cells)))

    def with_cell(self, heading: str, cell: Cell) -> Row:
        column = self.table.columns[heading]
        return replace(self, cells=[*map(self.at, range(column)), cell, *self.cells[column + 1 :]])

    def has(self, heading: str) -> bool:
        return bool(tidy(self.cell(heading)))

    def gives(self, heading: str) -> bool:
        """Whether the cell has a value, and not just a dash or "none"."""
        return self.has(heading) and not is_nothing(self.cell(heading))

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
    def others(self) -> list[Cell]:
        """The user's own cells."""
        return list(map(self.at, self.table.others))

    def place(self, heading: str = "") -> str:
        return self.table.place(self.index, self.table.columns.get(heading))

    def fault(self, heading: str, cause: str) -> None:
        self.table.notes.faults.add(self.place(heading), cause)

    def fault_or_remark(self, heading: str, cause: str, lenient: bool | None = None) -> None:
        """A fault, or if the reading is lenient a remark."""
        if self.table.notes.lenient if lenient is None else lenient:
            self.remark(f"At {self.place(heading)}, {cause}.")
        else:
            self.fault(heading, cause)

    def remark(self, text: str) -> None:
        self.table.notes.remarks.append(text)


def rows_of(tables: Iterable[Table], *required: str) -> list[Row]:
    """The rows of those tables that have the columns. A sheet with nothing on it needs none."""
    return [
        row
        for table in tables
        if (table.columns or table.others) and table.require(*required)
        for row in table
    ]


def grouped(pairs: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    """The values under each key, both in the order in which they come."""
    found: dict[K, list[T]] = {}
    for key, value in pairs:
        found.setdefault(key, []).append(value)
    return found


def only_sheet(sheets: Sequence[Sheet], complaint: str) -> Sheet | None:
    """The one that was meant, of those that could be. Hidden ones give way to the others."""
    if len(found := [sheet for sheet in sheets if not sheet.hidden] or sheets) > 1:
        names = listed(quoted(sheet.name) for sheet in found)
        raise overnight.BadInput(f"the sheets {names} each {complaint}")
    return found[0] if found else None
