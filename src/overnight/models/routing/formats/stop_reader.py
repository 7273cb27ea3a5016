"""Reads a table of stops. Its depots are rows too, and carry the fleet."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from statistics import median
from typing import Any

import overnight
from overnight.models.routing.formats import cells
from overnight.models.routing.formats.stop_table import (
    DEPOT_LIKE_TYPES,
    STOPS,
    StopTable,
    axes_in,
    depot_rows,
    has_fleet,
    is_set,
    name_of,
)
from overnight.models.routing.problem import MAX_NUMBER, Place, Problem, Stop, Vehicles
from overnight.models.tabular.cells import keyword, plain, quoted
from overnight.models.tabular.headings import refuse_unknown_targets
from overnight.models.tabular.sheets import Sheet, read_sheets
from overnight.models.tabular.table import Notes, Row, only_sheet

_DELIVERIES = {"", "stop", "delivery", "deliver", "drop", "dropoff", "customer", "client", "order"}
_PICKUPS = {"pickup", "collection", "collect", "return", "returns"}
_COLUMNS_OF_ROUTES = {"route", "order", "type", "load", "distance"}


def read_stops(source: overnight.Source) -> Problem:
    notes = Notes()
    sheets = [sheet for sheet in read_sheets(source, STOPS) if any(map(any, sheet.rows))]
    sheet = _stops_sheet(sheets)
    refuse_unknown_targets(sheet.renames, [STOPS])
    if set(map(keyword, sheet.rows[sheet.header(STOPS)[0]])) >= _COLUMNS_OF_ROUTES:
        raise overnight.BadInput(
            "these are routes, which lack the fleet and the service times: use the file of stops"
        )
    table = StopTable(sheet, notes)
    notes.unused("Not used", [other for other in sheets if other is not sheet], [table])
    return _Reader(table, source.params).problem(source.stem)


def _stops_sheet(sheets: list[Sheet]) -> Sheet:
    if not sheets:
        raise overnight.BadInput("is empty")
    found = [sheet for sheet in sheets if axes_in(sheet.header(STOPS)[1])]
    advice = "put the depots and stops of one plan on one sheet, in a file of its own"
    return only_sheet(found, f"list places: {advice}") or sheets[0]


class _Reader:
    def __init__(self, table: StopTable, params: Mapping[str, Any]) -> None:
        self._table, self._params = table, params
        self._depot_rows = depot_rows(table, params.get("depot"))
        self._at_depots = [row for row in table.rows if row.number in self._depot_rows]
        self._fleets = set(map(_fleet, self._at_depots))
        self._kinds = {plain(row.cell("vehicle")) for row in self._at_depots}

    def problem(self, name: str) -> Problem:
        table = self._table
        depots: dict[str, Place] = {}
        vehicles: list[Vehicles] = []
        stops: dict[str, Stop] = {}
        places = [self._place(row) for row in table.rows]
        for row, fields in zip(table.rows, places, strict=True):
            if row.number not in self._depot_rows:
                taken = f" (row {row.number})" * (name_of(row) in stops)
                stops[name_of(row) + taken] = self._stop(row, name_of(row) + taken, fields)
                continue
            place = Place(name=name_of(row), **fields)
            # A depot's further rows are further kinds of vehicle.
            if depots.setdefault(place.name, place) != place:
                row.fault("", f"an earlier depot '{place.name}' has another position or window")
            vehicles.append(self._vehicles(row, vehicles))
        self._refuse_idle_capacity(loaded=any(stop.demand for stop in stops.values()))
        self._refuse_small_hours()
        table.notes.faults.refuse()
        if table.on_earth:
            self._refuse_swapped(places)
        self._remark()
        return Problem(
            name=name,
            coordinates="degrees" if table.on_earth else "plane",
            clock=table.clock and bool(table.column("opens", "closes", "window")),
            depots=list(depots.values()),
            stops=list(stops.values()),
            vehicles=vehicles,
            notes=table.notes.remarks,
        )

    def _refuse_idle_capacity(self, *, loaded: bool) -> None:
        lacking = [row for row in self._at_depots if not row.has("capacity")]
        in_file, in_params = lacking != self._at_depots, self._params.get("capacity") is not None
        if (in_file or in_params) and "demand" not in self._table.columns:
            self._table.require("demand", why="so the capacity would limit nothing")
        # Vehicles without a limit would take every stop from those that have one.
        for row in lacking if in_file and loaded and not in_params else ():
            row.fault("capacity", f"'{name_of(row)}' has no value here, but other depots do")

    def _refuse_small_hours(self) -> None:
        """`2:00-4:00` may be the afternoon, unless the file shows that it means the night."""
        windows = [(row, self._table.window(row)) for row in self._table.rows]
        if not any(cells.shows_24_hours(*window) for _, window in windows):
            for row, (opens, closes) in windows:
                if cells.is_small_hour(opens or closes):
                    hour, _, rest = (text := plain(opens or closes)).partition(":")
                    advice = f"write {text} am or {int(hour) + 12}:{rest}"
                    row.fault("", f"'{text}' may be night or day: {advice}")

    def _refuse_swapped(self, places: list[dict[str, Any]]) -> None:
        """A place far from the rest, which would be among them with its two numbers exchanged."""
        points = [(place["x"], place["y"]) for place in places]
        home = points[self._table.rows.index(self._at_depots[0])]
        middle = [
            median(axis) for axis in zip(*points, *[home] * (len(points) % 2 == 0), strict=True)
        ]
        usual = median(math.dist(point, middle) for point in points) * (len(points) > 2)
        for row, (x, y) in zip(self._table.rows, points, strict=True):
            if math.dist((x, y), middle) > 10 * max(math.dist((y, x), middle), usual, 0.1):
                row.fault("", f"'{name_of(row)}' seems to have its latitude and longitude swapped")
        self._table.notes.faults.refuse()

    def _stop(self, row: Row, name: str, fields: dict[str, Any]) -> Stop:
        table = self._table
        if (kind := keyword(row.cell("type"))) in _PICKUPS:
            row.fault("type", "pickups are not supported: every load starts at the depot")
        elif kind not in _DELIVERIES | DEPOT_LIKE_TYPES | {"depot"}:
            cause = f"{quoted(row.cell('type'))} is no known type: write stop or depot, or"
            advice = f'set columns="{table.typed_heading("type")}=-" to leave the column out'
            row.fault("type", f"{cause} {advice}")
        # People fill the depot's values down the whole column.
        if has_fleet(row) and _fleet(row) not in self._fleets:
            row.fault("", "only a depot's row can give vehicles or a capacity")
        if row.has("vehicle") and self._kinds != {plain(row.cell("vehicle"))}:
            row.fault("vehicle", "a stop cannot be tied to one kind of vehicle: clear this cell")
        unit = table.units.get("service", "")
        service = row.read("service", lambda c: cells.read_duration(c, table.mark, unit), None)
        return Stop(name=name, **fields, demand=table.amount(row, "demand") or 0, service=service)

    def _vehicles(self, row: Row, earlier: list[Vehicles]) -> Vehicles:
        count, name, depot = self._table.amount(row, "vehicles"), row.text("vehicle"), name_of(row)
        if count is not None and (count < 1 or not count.is_integer()):
            row.fault("vehicles", "must be a whole number, 1 or more; empty means no limit")
        if any((kind.depot, kind.name) == (depot, name) for kind in earlier):
            name = f"{name} row {row.number}".strip()
        capacity = self._table.amount(row, "capacity")
        return Vehicles(depot=depot, name=name, count=int(count or 0) or None, capacity=capacity)

    def _place(self, row: Row) -> dict[str, Any]:
        table = self._table
        for axis in (axis for axis in table.axes if not row.has(axis)):
            row.fault(axis, f"'{name_of(row)}' has no value here")
        if "coordinates" in table.axes:
            y, x = row.read("coordinates", cells.read_position, None) or (None, None)
        elif table.on_earth:
            y = row.read("latitude", lambda cell: cells.read_angle(cell, "latitude"), None)
            x = row.read("longitude", lambda cell: cells.read_angle(cell, "longitude"), None)
        else:
            x, y = (table.amount(row, axis, -MAX_NUMBER) for axis in table.axes)
        if table.on_earth and x == y == 0:
            row.fault(
                "", f"'{name_of(row)}' is at 0, 0, in the Atlantic: was its address not found?"
            )
        ends = row.read("window", cells.split_window, ("", ""))
        if any(ends) and (row.has("opens") or row.has("closes")):
            row.fault("window", "the window is given twice, here and in another column")
        opens, closes = self._time(row, "opens", ends[0]), self._time(row, "closes", ends[1])
        if table.clock and opens and closes == 0:
            closes = 24 * 60
        if closes is not None and closes < (opens or 0):
            hint = ": write 5 pm as 17:00, and 2 the next morning as 26:00" if table.clock else ""
            row.fault("", f"'{name_of(row)}' closes before it opens{hint}")
        return {"x": x, "y": y, "opens": opens, "closes": closes}

    def _time(self, row: Row, heading: str, from_window: str) -> float | None:
        table, heading = self._table, "window" if from_window else heading
        unit = table.units.get(heading, "")
        return row.read(
            heading,
            lambda cell: cells.read_time(from_window or cell, table.mark, unit, clock=table.clock),
            None,
        )

    def _remark(self) -> None:
        table, notes = self._table, self._table.notes
        notes.remark("Left out, as holding no place: row {}.", sorted(table.skipped))
        for heading, advice in (("service", ": for loading, let it open later"), ("demand", "")):
            rows = [row.number for row in self._at_depots if is_set(row, heading)]
            notes.remark(f"A depot's {heading} is not used (row {{}}){advice}.", rows)
        marked = (row for row in table.rows if keyword(row.cell("type")) == "depot")
        rows = [row.number for row in marked if row.number not in self._depot_rows]
        notes.remark("Visited as a stop, since the param depot names another: row {}.", rows)
        points = table.column("x", "y")
        if points and all(re.fullmatch(r"-?1?\d?\d[.,]\d{4,}", plain(point)) for point in points):
            notes.remarks.append(
                "x and y were read as a flat plane. If they are degrees, "
                "name the columns longitude and latitude."
            )


def _fleet(row: Row) -> tuple[str, str]:
    return row.text("vehicles"), row.text("capacity")
