"""A table of stops: its columns, their units, and which of its rows are places and depots."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from contextlib import suppress

import overnight
from overnight.models.routing.formats import cells
from overnight.models.routing.problem import (
    MAX_STOPS,
    MAX_VEHICLE_KINDS,
    read_clock,
    refuse_too_many,
)
from overnight.models.tabular.cells import Cell, Unreadable, is_nothing, keyword, plain, tidy, yes
from overnight.models.tabular.headings import Column, Form, unit_of
from overnight.models.tabular.numbers import decimal_mark, number
from overnight.models.tabular.sheets import HEADER_WITHIN_ROWS, Sheet
from overnight.models.tabular.table import Notes, Row, Table

_SPELLINGS = {
    "name": "stopname customername locationname stop customer client site place location "
    "label id stopid customerid custno no address",
    "type": "kind role stoptype locationtype",
    "depot": "isdepot",
    "x": "xcoord xcoordinate coordx easting",
    "y": "ycoord ycoordinate coordy northing",
    "latitude": "lat",
    "longitude": "lon lng long",
    "coordinates": "coords latlon latlng latlong latitudelongitude gps",
    "demand": "load quantity qty weight volume amount units pallets parcels packages boxes",
    "opens": "open opening openingtime opentime from start starttime earliest earliesttime "
    "earliestarrival ready readytime windowstart windowfrom windowopen timewindowstart twstart "
    "twearly timefrom notbefore",
    "closes": "close closing closingtime closetime to until end endtime latest latesttime "
    "latestarrival due duedate duetime deadline windowend windowto windowclose timewindowend "
    "twend twlate timeto notafter",
    "window": "timewindow deliverywindow openinghours hours timeslot slot",
    "service": "servicetime serviceduration duration stoptime dwelltime unloadingtime",
    "vehicles": "vehiclecount numberofvehicles numvehicles fleet fleetsize trucks vans",
    "capacity": "vehiclecapacity",
    "vehicle": "vehicletype vehiclename",
}
_COLUMNS = (Column(name, also=also.replace(" ", ",")) for name, also in _SPELLINGS.items())
STOPS = Form("Stops", "", "", tuple(_COLUMNS), has_units=True)
# The ways to give a position, the better ones first.
_AXES = (("latitude", "longitude"), ("x", "y"), ("coordinates",))
_LOAD_UNITS = {
    spelling: spellings.split()[0]
    for spellings in (
        "g gram grams",
        "kg kgs kilo kilos kilograms",
        "t ton tons tonne tonnes",
        "lb lbs pounds",
        "l litres liters",
        "m3 cbm",
        "pallets pallet",
    )
    for spelling in spellings.split()
}
_TOTAL = re.compile(r"((grand |sub)?totals?|sum):?")
_MAX_NAME = 400
# A customer may be one of these too.
DEPOT_LIKE_TYPES = {"warehouse", "hub", "base"}


def axes_in(headings: set[str]) -> tuple[str, ...]:
    return next((axes for axes in _AXES if headings.issuperset(axes)), ())


def name_of(row: Row) -> str:
    return row.text("name")[:_MAX_NAME] or f"Row {row.number}"


class StopTable(Table):
    def __init__(self, sheet: Sheet, notes: Notes) -> None:
        filled = sum(map(any, sheet.rows)) - HEADER_WITHIN_ROWS - MAX_VEHICLE_KINDS
        refuse_too_many(filled, MAX_STOPS, "stops")
        super().__init__(sheet, STOPS, notes)
        self.axes = axes_in(set(self.columns))
        self.require(*self.axes or (_AXES[1] if {"x", "y"} & set(self.columns) else _AXES[0]))
        self._refuse_rivals()
        notes.faults.refuse()
        self.set_aside(*(axis for axes in _AXES if axes != self.axes for axis in axes))
        self.on_earth = "x" not in self.axes
        self.units = {h: unit_of(self.typed_heading(h)) for h in self.columns}
        found = list(self)
        if len(found) > 1 and _is_units(found[0]):
            units = found.pop(0)
            self.units |= {
                h: plain(units.cell(h)).strip("()[]") for h in self.columns if units.has(h)
            }
        self._refuse_mixed_units()
        self.rows = [self._blanked(row) for row in found]
        self.mark = decimal_mark(
            self.column("x", "y", "demand", "capacity", "service"),
            self.column("latitude", "longitude"),
            sheet.separator,
        )
        self.skipped = {row.number for row in self.rows if self._is_no_place(row)}
        self.rows = [row for row in self.rows if row.number not in self.skipped]
        if not self.rows:
            raise overnight.BadInput("there are no rows under the header")
        times = (time for row in self.rows for time in self.window(row))
        self.clock = self.on_earth or any(read_clock(time) is not None for time in times)

    def place(self, row: int, column: int | None = None) -> str:
        return self.sheet.place(row) + (
            "" if column is None else f", column {self.column_name(column)}"
        )

    def window(self, row: Row) -> tuple[Cell, Cell]:
        """Its two ends as they were typed, in one cell or in two."""
        with suppress(Unreadable):
            return cells.split_window(row.cell("window"))
        return row.cell("opens"), row.cell("closes")

    def column(self, *headings: str) -> list[Cell]:
        return [row.cell(heading) for row in self.rows for heading in headings if row.has(heading)]

    def amount(self, row: Row, heading: str, least: int = 0) -> float | None:
        return row.read(heading, lambda cell: cells.read_amount(cell, self.mark, least), None)

    def _refuse_rivals(self) -> None:
        for heading, ((rank, best), *others) in self.candidates.items():
            if others and rank > 0 and heading != "name":
                both = f"{self.column_name(best)} and {self.column_name(others[0][1])}"
                cause = f"{both} could both be the column '{heading}': to use the first,"
                self.advise(cause, f"{tidy(self.header[best])}={heading}")

    def _refuse_mixed_units(self) -> None:
        loads = [heading for heading in ("demand", "capacity") if heading in self.columns]
        units = {_LOAD_UNITS.get(self.units[h] or STOPS.word(self.typed_heading(h))) for h in loads}
        if len(units - {None}) > 1:
            both = " and ".join(self.column_name(self.columns[heading]) for heading in loads)
            self.fault(f"{both} are in different units: give both in one")

    def _blanked(self, row: Row) -> Row:
        """With an empty cell for each that says "no limit"."""
        if any(map(tidy, row.cells[len(self.header) :])):
            row.fault("", "more cells than the header has: put quotes around a cell with a comma")
        name = self.columns.get("name")
        found = ["" if at != name and _is_blank(c) else c for at, c in enumerate(row.cells)]
        return Row(self, row.index, found)

    def _is_no_place(self, row: Row) -> bool:
        """A comment or a total. Total is also a chain of petrol stations."""
        first = next(filter(None, map(plain, row.cells)), "#")
        if not any(map(row.has, self.axes)):
            return first.startswith("#") or bool(_TOTAL.fullmatch(first))
        if row is self.rows[-1] and _TOTAL.fullmatch(first):
            with suppress(Unreadable):
                *others, total = (number(cell, self.mark) for cell in self.column(self.axes[0]))
                return math.isclose(sum(others), total, abs_tol=0.5)
        return False


def _is_units(row: Row) -> bool:
    """A row under the header such as `, deg, deg, kg, min`."""
    filled = list(filter(None, map(tidy, row.cells)))
    return not row.has("name") and len(filled) > 1 and not re.search(r"(?<!m)\d", "".join(filled))


def _is_blank(cell: Cell) -> bool:
    return is_nothing(cell) or plain(cell) in ("na", "null", "any", "anytime")


def depot_rows(table: StopTable, named: object) -> set[int]:
    """By the first of these ways that finds any."""
    if named is not None:
        if not (found := {r.number for r in table.rows if plain(name_of(r)) == plain(str(named))}):
            raise overnight.BadInput(f"no row is named '{named}', which is the param depot")
        return found
    typed = "depot" in map(keyword, table.column("type"))
    ways: list[Callable[[Row], object]] = [
        lambda row: _is_marked_depot(row) or _is_depot_like(row, needs_fleet=typed),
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
    raise overnight.BadInput(
        "nothing says which row is the depot: write 'depot' in a column named 'type', "
        "or set depot=NAME",
        option="--param",
    )


def _is_marked_depot(row: Row) -> bool:
    return row.read("depot", _flag, False) or keyword(row.cell("type")) == "depot"


def _flag(cell: Cell) -> bool:
    try:
        return keyword(cell) == "depot" or yes(cell)
    except Unreadable:
        raise Unreadable("write yes or no; a stop cannot be tied to one depot") from None


def _is_depot_like(row: Row, *, needs_fleet: bool) -> bool:
    if keyword(row.cell("type")) not in DEPOT_LIKE_TYPES or is_set(row, "demand"):
        return False
    return has_fleet(row) or not needs_fleet


def is_set(row: Row, heading: str) -> bool:
    """Whether a cell holds anything but zero."""
    return bool(row.text(heading).strip("0.,:"))


def has_fleet(row: Row) -> bool:
    return is_set(row, "vehicles") or is_set(row, "capacity")
