"""A table of stops: its columns, their units, and which of its rows are places and depots."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from itertools import product

import overnight
from overnight.models.routing.formats.stops import cells
from overnight.models.routing.formats.stops.columns import FLEET, LOADS, STOPS, WINDOWS
from overnight.models.routing.formats.stops.marked_rows import unmarked
from overnight.models.routing.formats.stops.shown_words import (
    show_units,
    shown_angle,
    shown_money,
    shown_time,
)
from overnight.models.routing.formats.stops.values import Values, word_of
from overnight.models.routing.problem import (
    MAX_STOPS,
    MAX_VEHICLE_KINDS,
    read_clock,
    refuse_too_many,
)
from overnight.models.tabular.cells import (
    NOTHING,
    Cell,
    Unreadable,
    folded,
    is_nothing,
    keyword,
    plain,
    quoted,
    tidy,
    yes,
)
from overnight.models.tabular.headings import Form, unit_of
from overnight.models.tabular.numbers import decimal_mark, number
from overnight.models.tabular.sheets import HEADER_WITHIN_ROWS, Sheet, column_letters
from overnight.models.tabular.table import Notes, Row, Table
from overnight.models.tabular.totals import without_totals
from overnight.models.tabular.unread import check_unread
from overnight.models.words import listed

# The ways to give a position, the better ones first.
_AXES = (("latitude", "longitude"), ("x", "y"), ("coordinates",))
_TOTAL = re.compile(r"((grand |sub)?totals?|sum):?")
# Each is one letter from a heading of ours, but is no slip of the finger.
_ORDINARY_WORDS = {"cost", "trip", "drive", "prior", "vehicleno"}
_NO_LIMIT = {"na", "null", "any", "anytime", "any time", "all day"}
# A name may have 500 characters, with the row number that is added to a repeated one.
MAX_NAME = 400
_OF_WORDS = ("type", "priority", "depot", "needs")
_OF_TIMES = (*(heading for headings in WINDOWS for heading in headings), "shift", "break")
_OF_AMOUNTS = ("service", "max duration", "max distance")
_OF_MONEY = ("distance cost", "hourly cost", "fixed cost")
_DATED = re.compile(r"(\d{1,4}[-./]\d\d?[-./]\d{1,4}),?[ t](\d.*)")
# A customer may be one of these too.
DEPOT_LIKE_TYPES = {"warehouse", "hub", "base"}


def axes_in(headings: set[str]) -> tuple[str, ...]:
    return next((axes for axes in _AXES if headings.issuperset(axes)), ())


def name_of(row: Row) -> str:
    return row.text("name")[:MAX_NAME] or f"Row {row.number}"


def type_of(row: Row) -> str:
    return word_of(row.cell("type"))


class TypedTable(Table):
    """What the sheets of stops and of vehicles share."""

    def __init__(
        self, sheet: Sheet, form: Form, notes: Notes, params: Mapping[str, object]
    ) -> None:
        super().__init__(sheet, form, notes)
        self.values = Values(params)
        self._first_column = {self.heading(at): at for at in reversed(range(len(self.header)))}
        self._refuse_rivals()
        # These headings may each have several columns, such as a weight and a volume.
        self.loads = {
            h: sorted(at for _, at in self.candidates.get(h, ()))
            for h in LOADS
            if h in self.columns
        }
        self.use(*(at for columns in self.loads.values() for at in columns))
        self.units = {at: unit_of(cell) for at, cell in enumerate(self.header)}
        found = list(self)
        if len(found) > 1 and _is_units(found[0]):
            units = enumerate(found.pop(0).cells)
            self.units |= {at: plain(cell).strip("()[]") for at, cell in units if tidy(cell)}
        read = {*self.columns.values(), *(at for each in self.loads.values() for at in each)}
        found = unmarked(self, found, read, params.get("hidden_rows"))
        if form is FLEET:
            found = without_totals(self, found)
        left_out = {row.index for row in self} - {row.index for row in found}
        check_unread(sheet, notes, self.top, read, left_out)
        self._show_words({row.index for row in found})
        self.rows = [self._blanked(row) for row in found]
        self._set_marks()
        self._restate()

    def place(self, row: int, column: int | None = None) -> str:
        where = self.sheet.place(row)
        return where if column is None else f"{where}, column {self.column_name(column)}"

    def use(self, *columns: int) -> None:
        """These are no longer among the user's own columns."""
        self.others = [at for at in self.others if at not in columns]

    def heading(self, at: int) -> str:
        return tidy(self.header[at])[:MAX_NAME] if at < len(self.header) else ""

    def is_declined(self, at: int) -> bool:
        """Whether the param columns says to leave it unread."""
        return self.form.match(self.heading(at), self.sheet.renames) == (NOTHING, -1)

    def unit(self, heading: str) -> str:
        return self.units.get(self.columns.get(heading, -1), "")

    def column(self, *headings: str) -> list[Cell]:
        return [row.cell(heading) for row in self.rows for heading in headings if row.has(heading)]

    def amount(self, row: Row, heading: str, least: int = 0) -> float | None:
        mark = self.mark_of_axes if heading in ("x", "y") else self.mark
        return row.read(heading, lambda cell: cells.read_amount(cell, mark, least), None)

    def details(self, row: Row, columns: Iterable[int]) -> dict[str, str]:
        texts = ((at, tidy(row.at(at))) for at in sorted(columns))
        return {self._label(at): text for at, text in texts if text}

    def _label(self, at: int) -> str:
        """Its heading, with the column's letters if that is empty or repeated."""
        if (heading := self.heading(at)) and self._first_column[heading] == at:
            return heading
        return f"{heading or 'Column'} {column_letters(at)}"

    def _set_marks(self) -> None:
        """Positions are pasted from maps, so a point in them says nothing of the other numbers."""
        amounts = [row.at(at) for row in self.rows for each in self.loads.values() for at in each]
        amounts += self.column("service", *_OF_MONEY)
        amounts = [
            re.sub(r" ?[^\W\d]\w*$", "", c[:100]) if isinstance(c, str) else c for c in amounts
        ]
        plane, degrees = self.column("x", "y"), self.column("latitude", "longitude")
        commas = [[cell for cell in each if "," in plain(cell)] for each in (plane, degrees)]
        self.mark = decimal_mark([*amounts, *commas[0]], commas[1], self.sheet.separator)
        self.mark_of_axes = decimal_mark([*amounts, *plane], [], self.sheet.separator)

    def _columns_of(self, headings: Iterable[str]) -> set[int]:
        return {self.columns[heading] for heading in headings if heading in self.columns}

    def _show_words(self, rows: Container[int]) -> None:
        """Puts into the sheet's cells the words that their formats show."""
        times, amounts = map(self._columns_of, (_OF_TIMES, _OF_AMOUNTS))
        amounts.update(at for each in self.loads.values() for at in each)
        show_units(self.sheet, self.notes, self.values, lambda r, at: r in rows and at in amounts)
        restate = dict.fromkeys(times, shown_time)
        restate |= dict.fromkeys(self._columns_of(("latitude", "longitude")), shown_angle)
        restate |= dict.fromkeys(self._columns_of(_OF_MONEY), shown_money)
        for row, at, before, after in self.sheet.looks.words:
            if row in rows and at in restate:
                self.sheet.rows[row][at] = restate[at](self.sheet.rows[row][at], before, after)
        self.sheet.show_codes({*self.others, *times})

    def _restate(self) -> None:
        """Puts each cell as it is meant: in our words, and with no date."""
        words, times = map(self._columns_of, (_OF_WORDS, _OF_TIMES))
        dates: dict[str, Row] = {}
        for row in self.rows:
            for at, cell in enumerate(row.cells):
                if at in words:
                    row.cells[at] = self.values.of(cell)
                elif at in times and (dated := _DATED.fullmatch(plain(cell))):
                    dates.setdefault(dated[1], row)
                    row.cells[at] = dated[2]
                elif at in times:
                    row.cells[at] = self.values.word_by_word(cell)
        if len(dates) > 1:
            days = listed((f"{quoted(day)} in row {row.number}" for day, row in dates.items()), 4)
            advice = "give each day a file, or for one night write the times without dates"
            self.fault(f"the times are on several days ({days}), and a plan is for one: {advice}")

    def _best(self, heading: str) -> int:
        return min(self.candidates[heading])[1] if heading in LOADS else super()._best(heading)

    def _refuse_misspelt(self, columns: Iterable[int]) -> None:
        own = (at for at in columns if self.form.word(self.heading(at)) not in _ORDINARY_WORDS)
        super()._refuse_misspelt(own)

    def _refuse_rivals(self) -> None:
        for heading, ((rank, best), *others) in self.candidates.items():
            if others and rank > 0 and heading not in ("name", "vehicle", *LOADS):
                self.refuse_both(best, others[0][1], heading)

    def refuse_both(self, first: int, second: int, heading: str) -> None:
        both = f"{self.column_name(first)} and {self.column_name(second)}"
        cause = f"{both} could both be the column '{heading}': to use the first,"
        self.advise(cause, f"{self.heading(first)}={heading}")

    def _blanked(self, row: Row) -> Row:
        """With an empty cell for each that says "no limit"."""
        if any(map(tidy, row.cells[len(self.header) :])):
            row.fault("", "more cells than the header has: put quotes around a cell with a comma")
        kept = {self.columns.get("name"), *self.others}
        found = ["" if at not in kept and is_blank(c) else c for at, c in enumerate(row.cells)]
        return Row(self, row.index, found)


class StopTable(TypedTable):
    def __init__(
        self, sheet: Sheet, notes: Notes, params: Mapping[str, object], *, needs_positions: bool
    ) -> None:
        filled = sum(map(any, sheet.rows)) - HEADER_WITHIN_ROWS - MAX_VEHICLE_KINDS
        refuse_too_many(filled, MAX_STOPS, "stops")
        super().__init__(sheet, STOPS, notes, params)
        self.axes = axes_in(set(self.columns))
        if needs_positions or any(axis in self.columns for axes in _AXES for axis in axes):
            self.require(*self.axes or (_AXES[1] if {"x", "y"} & set(self.columns) else _AXES[0]))
        if not self.axes:
            notes.faults.refuse()
        self.set_aside(*(axis for axes in _AXES if axes != self.axes for axis in axes))
        self.on_earth = "x" not in self.axes
        self.skipped = {row.number for row in self.rows if self._is_no_place(row)}
        self.rows = [row for row in self.rows if row.number not in self.skipped]
        if not self.rows:
            raise overnight.BadInput("there are no rows under the header")
        self._refuse_shared_loads()
        times = (time for row in self.rows for _, ends in typed_windows(row) for time in ends)
        self.clock = self.on_earth or any(read_clock(time) is not None for time in times)

    def _refuse_shared_loads(self) -> None:
        columns = [at for heading in ("demand", "pickup") for at in self.loads.get(heading, ())]
        for row, at in product(self.rows if self.sheet.merged else (), columns):
            if self.sheet.merged.get((row.index, at), row.index) != row.index:
                cause = "is merged with the row above, so the load may be each one's or their total"
                self.notes.faults.add(self.place(row.index, at), f"{cause}: give each row its own")

    def _is_no_place(self, row: Row) -> bool:
        """A comment or a total. Total is also a chain of petrol stations."""
        first = next(filter(None, map(plain, row.cells)), "#")
        if not any(map(row.has, self.axes)):
            is_total = _TOTAL.fullmatch(plain(self.values.of(first))) or self._adds_up(row)
            return first.startswith("#") or bool(is_total)
        if row is self.rows[-1] and _TOTAL.fullmatch(first):
            with suppress(Unreadable):
                *others, total = (number(c, self.mark_of_axes) for c in self.column(self.axes[0]))
                return math.isclose(sum(others), total, abs_tol=0.5)
        return False

    def _adds_up(self, row: Row) -> bool:
        """Whether it is a total in any language: a last row of one label and the loads' sum."""
        labels = sum(bool(re.search(r"[^\W\d]", plain(cell))) for cell in row.cells)
        if self.axes and row is self.rows[-1] and labels <= 1 and row.has("demand"):
            with suppress(Unreadable):
                *others, total = (number(cell, self.mark) for cell in self.column("demand"))
                return sum(map(bool, others)) > 1 and math.isclose(sum(others), total)
        return False


def _is_units(row: Row) -> bool:
    """A row under the header such as `, deg, deg, kg, min`."""
    filled = list(filter(None, map(tidy, row.cells)))
    return not row.has("name") and len(filled) > 1 and not re.search(r"(?<!m)\d", "".join(filled))


def is_blank(cell: Cell) -> bool:
    return is_nothing(cell) or plain(cell) in _NO_LIMIT


def typed_windows(row: Row) -> list[tuple[tuple[str, str], tuple[Cell, Cell]]]:
    """The headings and the ends of each window as it was typed, in one cell or in two."""
    found: list[tuple[tuple[str, str], tuple[Cell, Cell]]] = []
    for window, opens, closes in WINDOWS:
        if row.has(window):
            found += [
                ((window, window), ends) for ends in row.read_list(window, cells.split_windows)
            ]
            if row.has(opens) or row.has(closes):
                row.fault(window, "the window is given twice, here and in another column")
        elif row.has(opens) or row.has(closes):
            found.append(((opens, closes), (row.cell(opens), row.cell(closes))))
    return found


def depot_rows(table: StopTable, named: object) -> set[int]:
    """By the first of these ways that finds any."""
    if named is not None:
        if not (found := {r.number for r in table.rows if plain(name_of(r)) == plain(str(named))}):
            raise overnight.BadInput(f"no row is named '{named}', which is the param depot")
        return found
    typed = any(map(_is_typed_depot, table.rows))
    if typed and set(map(folded, table.column("depot"))) <= {
        folded(name_of(row)) for row in table.rows if _is_typed_depot(row)
    }:
        # The column `depot` names depots, which may well be called "Depot" or "1".
        is_marked = _is_typed_depot
    else:
        is_marked = _is_marked_depot
    ways: list[Callable[[Row], object]] = [
        lambda row: is_marked(row) or _is_depot_like(row, needs_fleet=typed),
        lambda row: has_fleet(row) and not is_set(row, "demand"),
        lambda row: (
            re.search(r"(?i)\b(depot|warehouse)\b", name_of(row)) and not is_set(row, "demand")
        ),
    ]
    for way in ways:
        if found := {row.number for row in table.rows if way(row)}:
            if way is ways[-1] and len(found) > 1 and "demand" not in table.columns:
                break  # One of them may be a customer with such a name.
            return found
    advice = "write 'depot' in a column named 'type'"
    if types := dict.fromkeys(map(quoted, table.column("type"))):
        advice = f'if one of the types {listed(types, 6)} does, set values="THAT=depot"'
    cause = f"nothing says which row is the depot: {advice}, or set depot=NAME"
    table.notes.faults.add("", cause, "--param")
    table.notes.faults.refuse()
    return set()


def _is_marked_depot(row: Row) -> bool:
    with suppress(Unreadable):
        if keyword(row.cell("depot")) == "depot" or yes(row.cell("depot")):
            return True
    return _is_typed_depot(row)


def _is_typed_depot(row: Row) -> bool:
    return type_of(row) == "depot"


def _is_depot_like(row: Row, *, needs_fleet: bool) -> bool:
    if type_of(row) not in DEPOT_LIKE_TYPES or is_set(row, "demand"):
        return False
    return has_fleet(row) or not needs_fleet


def is_set(row: Row, heading: str) -> bool:
    """Whether a cell holds anything but zero."""
    return bool(row.text(heading).strip("0.,:"))


def has_fleet(row: Row) -> bool:
    return is_set(row, "vehicles") or is_set(row, "capacity")
