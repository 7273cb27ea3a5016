"""Reads a CSV file of stops. Its depots are rows too, and carry the fleet."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import overnight
from overnight.models.routing import cells
from overnight.models.routing.clock import is_small_hour, shows_24_hours
from overnight.models.routing.columns import has_coordinates
from overnight.models.routing.depots import depot_rows, fleet_cells, has_fleet
from overnight.models.routing.problem import (
    Place,
    Problem,
    Stop,
    Vehicles,
)
from overnight.models.routing.sheet import find_sheet, heading
from overnight.models.routing.stop_table import COORDINATES, Row, StopTable

_UNSUPPORTED_TYPES = {"pickup", "pick-up", "pick up", "collection"}
_COLUMNS_OF_ROUTES = {"route", "order", "type", "load", "distance"}


def read_csv(source: overnight.Source) -> Problem:
    sheet = find_sheet(source.text(), has_coordinates)
    if sheet is None:
        raise overnight.BadInput(
            "no header row with coordinates: name two columns latitude and longitude, or x and y"
        )
    if {heading(cell)[0] for cell in sheet.header} >= _COLUMNS_OF_ROUTES:
        raise overnight.BadInput(
            "these are routes, which lack the fleet and the service times: use the file of stops"
        )
    return _Reader(StopTable(sheet), source.params).problem(source.stem)


class _Reader:
    def __init__(self, table: StopTable, params: Mapping[str, Any]) -> None:
        self._table, self._params = table, params
        self._depot_rows = depot_rows(table, params.get("depot"))
        self._at_depots = [row for row in table.rows if row.number in self._depot_rows]
        self._depot_fleets = set(map(fleet_cells, self._at_depots))

    def problem(self, name: str) -> Problem:
        table = self._table
        depots: dict[str, Place] = {}
        vehicles: list[Vehicles] = []
        stops: dict[str, Stop] = {}
        for row in table.rows:
            if row.number not in self._depot_rows:
                stop = self._stop(row, taken=row.name in stops)
                stops[stop.name] = stop
                continue
            place = Place(name=row.name, **self._place(row))
            # A depot's further rows are further kinds of vehicle.
            if depots.setdefault(place.name, place) != place:
                table.fault(row, f"an earlier depot '{row.name}' has another position or window")
            vehicles.append(self._vehicles(row, vehicles))
        if self._params.get("capacity") is None and any(stop.demand for stop in stops.values()):
            self._refuse_forgotten_capacity()
        self._refuse_small_hours()
        if table.faults:
            raise overnight.BadInput.of(table.faults)
        return Problem(
            name=name,
            coordinates="degrees" if table.on_earth else "plane",
            clock=table.clock and bool(table.column("opens", "closes", "window")),
            depots=list(depots.values()),
            stops=list(stops.values()),
            vehicles=vehicles,
            notes=self._notes(),
        )

    def _refuse_forgotten_capacity(self) -> None:
        """Vehicles without a limit would take every stop from those that have one."""
        lacking = [row for row in self._at_depots if "capacity" not in row.cells]
        for row in lacking if len(lacking) < len(self._at_depots) else ():
            self._table.fault(
                row, f"'{row.name}' has no value here, but other depots do", "capacity"
            )

    def _refuse_small_hours(self) -> None:
        """`2:00-4:00` may be the afternoon, unless the file shows that it means the night."""
        table = self._table
        windows = [(row, table.window(row)) for row in table.rows]
        if not any(shows_24_hours(*window) for _, window in windows):
            for row, (opens, closes) in windows:
                if is_small_hour(text := opens or closes):
                    hour, _, rest = text.partition(":")
                    advice = f"write {text} am or {int(hour) + 12}:{rest}"
                    table.fault(row, f"'{text}' may be night or day: {advice}")

    def _stop(self, row: Row, *, taken: bool) -> Stop:
        table = self._table
        if row.cells.get("type", "").casefold() in _UNSUPPORTED_TYPES:
            table.fault(row, "pickups are not supported: every load starts at the depot", "type")
        # People fill the depot's values down the whole column.
        if has_fleet(row) and fleet_cells(row) not in self._depot_fleets:
            table.fault(row, "only a depot's row can give vehicles or a capacity")
        unit = table.unit("service")
        return Stop(
            name=f"{row.name} (row {row.number})" if taken else row.name,
            **self._place(row),
            demand=table.number(row, "demand") or 0,
            service=table.read(row, "service", lambda t: cells.read_duration(t, table.mark, unit)),
        )

    def _vehicles(self, row: Row, earlier: list[Vehicles]) -> Vehicles:
        table = self._table
        count, name = table.number(row, "vehicles"), row.cells.get("vehicle", "")
        if count is not None and (count < 1 or not count.is_integer()):
            table.fault(row, "must be a whole number, 1 or more; empty means no limit", "vehicles")
            count = None
        if any((kind.depot, kind.name) == (row.name, name) for kind in earlier):
            name = f"{name} row {row.number}".strip()
        capacity = table.number(row, "capacity")
        return Vehicles(
            depot=row.name, name=name, count=int(count) if count else None, capacity=capacity
        )

    def _place(self, row: Row) -> dict[str, Any]:
        table = self._table
        for meaning in COORDINATES:
            if meaning in table.columns and meaning not in row.cells:
                table.fault(row, f"'{row.name}' has no value here", meaning)
        if "position" in table.columns:
            y, x = table.read(row, "position", cells.read_position) or (None, None)
        elif table.on_earth:
            y = table.read(row, "latitude", lambda text: cells.read_angle(text, "latitude"))
            x = table.read(row, "longitude", lambda text: cells.read_angle(text, "longitude"))
        else:
            x, y = table.number(row, "x", signed=True), table.number(row, "y", signed=True)
        if table.on_earth and x == y == 0:
            table.fault(row, f"'{row.name}' is at 0, 0, in the Atlantic: its address was not found")
        ends = table.read(row, "window", cells.split_window) or ("", "")
        if any(ends) and ("opens" in row.cells or "closes" in row.cells):
            table.fault(row, "the window is given twice, here and in another column", "window")
        opens, closes = self._time(row, "opens", ends[0]), self._time(row, "closes", ends[1])
        if table.clock and opens and closes == 0:
            closes = 24 * 60
        if closes is not None and closes < (opens or 0):
            hint = ": write 5 pm as 17:00, and 2 the next morning as 26:00" if table.clock else ""
            table.fault(row, f"'{row.name}' closes before it opens{hint}")
        return {"x": x, "y": y, "opens": opens, "closes": closes}

    def _time(self, row: Row, meaning: str, from_window: str) -> float | None:
        table = self._table
        if from_window:
            row, meaning = Row(row.number, {"window": from_window}), "window"
        unit = table.unit(meaning)
        return table.read(
            row, meaning, lambda text: cells.read_time(text, table.mark, unit, clock=table.clock)
        )

    def _notes(self) -> list[str]:
        table = self._table
        notes, used = [], set(table.columns.values())
        if unused := [cell for at, cell in enumerate(table.header) if cell and at not in used]:
            notes.append(f"Columns not used: {', '.join(unused):.500}.")
        if any(row.cells.get("service", "").strip("0.,:") for row in self._at_depots):
            notes.append("A depot's service time is not used: for loading, let it open later.")
        points = table.column("x", "y")
        if points and all(re.fullmatch(r"-?1?\d?\d[.,]\d{4,}", point) for point in points):
            notes.append(
                "x and y were read as a flat plane. If they are degrees, "
                "name the columns longitude and latitude."
            )
        return notes
