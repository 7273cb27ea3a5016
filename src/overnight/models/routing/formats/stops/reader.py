"""Reads a table of stops. Its depots are rows too, and carry the fleet unless that has a sheet."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from statistics import median
from typing import Any

import overnight
from overnight.models.routing.formats.stops import cells, fleet, hours, roads
from overnight.models.routing.formats.stops.columns import FLEET, PICKUP_TYPES, ROADS, STOPS
from overnight.models.routing.formats.stops.equipment import Equipment
from overnight.models.routing.formats.stops.hours import Hours
from overnight.models.routing.formats.stops.loads import LoadColumns
from overnight.models.routing.formats.stops.own_columns import check_own_columns
from overnight.models.routing.formats.stops.pairs import join_pairs
from overnight.models.routing.formats.stops.table import (
    DEPOT_LIKE_TYPES,
    StopTable,
    TypedTable,
    axes_in,
    depot_rows,
    has_fleet,
    is_set,
    name_of,
    type_of,
    typed_windows,
)
from overnight.models.routing.problem import (
    MAX_NUMBER,
    MAX_VEHICLE_KINDS,
    MAX_WINDOWS,
    PRIORITIES,
    WORKING_DAY,
    Place,
    Problem,
    Stop,
    Vehicles,
    refuse_too_many,
)
from overnight.models.tabular.cells import (
    NO,
    Unreadable,
    folded,
    keyword,
    nearest,
    plain,
    quoted,
    tidy,
)
from overnight.models.tabular.headings import refuse_unknown_targets
from overnight.models.tabular.sheets import Sheet, read_sheets
from overnight.models.tabular.table import Notes, Row, only_sheet
from overnight.models.words import listed

_DELIVERIES = {"", "stop", "delivery", "deliver", "drop", "dropoff", "customer", "client", "order"}
_DELIVERIES |= {"visit", "depot", *DEPOT_LIKE_TYPES}
_MOST_WORDS = 8
_COLUMNS_OF_ROUTES = {"route", "order", "type", "distance"}
# The results have no column of their own for these, so they go to the driver as they were typed.
_SHOWN_AS_TYPED = ("priority", "pair", "vehicle", "driver", "needs")


def read_stops(source: overnight.Source) -> Problem:
    notes = Notes()
    sheets = [s for s in read_sheets(source, STOPS, with_looks=True) if any(map(any, s.rows))]
    if not sheets:
        raise overnight.BadInput("is empty")
    refuse_unknown_targets(sheets[0].renames, [STOPS, FLEET, ROADS])
    for sheet in sheets:
        words = set(map(keyword, sheet.rows[sheet.header(STOPS)[0]]))
        if words >= _COLUMNS_OF_ROUTES and any(word.startswith("load") for word in words):
            cause = "these are routes, which lack the fleet and the service times"
            raise overnight.BadInput(f"{cause}: use the file of stops")
    sheet = _stops_sheet(sheets)
    rest = [other for other in sheets if other is not sheet]
    of_fleet = only_sheet([s for s in rest if s.title in FLEET.titles], "list vehicles: keep one")
    of_roads = _second_files(source) or [
        (s, "")
        for s in rest
        if s is not of_fleet
        and (s.title in ROADS.titles or not s.hidden)
        and roads.is_road_table(s)
    ]
    table = StopTable(sheet, notes, source.params, needs_positions=not of_roads)
    vehicles = TypedTable(of_fleet, FLEET, notes, source.params) if of_fleet else None
    reader = _Reader(table, vehicles, source.params)
    used = {id(each) for each in (of_fleet, *(each for each, _ in of_roads))}
    unused = [other for other in rest if id(other) not in used]
    notes.unused("Not used in planning", unused, reader.tables)
    return reader.problem(source.stem, of_roads)


def _stops_sheet(sheets: list[Sheet]) -> Sheet:
    others = [sheet for sheet in sheets if sheet.title not in FLEET.titles] or sheets
    if named := [sheet for sheet in others if sheet.title == "stops" and not sheet.hidden]:
        return named[0]
    found = [sheet for sheet in others if axes_in(sheet.header(STOPS)[1])]
    advice = "put the depots and stops of one plan on one sheet, and name it 'Stops'"
    if sheet := only_sheet(found, f"list places: {advice}"):
        return sheet
    if not (others := [sheet for sheet in others if not roads.is_road_table(sheet)]):
        cause = "this is a table of roads: give the file of stops, and set distances=FILE"
        raise overnight.BadInput(cause, option="--param")
    return max(others, key=lambda sheet: len(sheet.header(STOPS)[1]))


def _second_files(source: overnight.Source) -> list[tuple[Sheet, str]]:
    """Their sheets, each with what the param says that it is."""
    found = []
    given = {
        key: str(name) for key in ("distances", "durations") if (name := source.params.get(key))
    }
    for name, key in {name: key for key, name in given.items()}.items():
        try:
            every = read_sheets(source.companion(name), ROADS, with_looks=True)
            sheets = [sheet for sheet in every if any(map(any, sheet.rows))]
        except overnight.BadInput as error:
            cause = f"{error}. A workbook can hold this table as a second sheet"
            raise overnight.BadInput(cause, place=f"the param {key}") from None
        if not (sheets := [sheet for sheet in sheets if roads.is_road_table(sheet)] or sheets[:1]):
            raise overnight.BadInput(f"{quoted(name)} is empty", place=f"the param {key}")
        file = PurePath(name).name
        said = key if len(sheets) == 1 else ""
        found += [(replace(sheet, name=f"{file} {sheet.name}".strip()), said) for sheet in sheets]
    return found


class _Reader:
    def __init__(
        self, table: StopTable, vehicles: TypedTable | None, params: Mapping[str, Any]
    ) -> None:
        self._table, self._vehicle_table, self._params = table, vehicles, params
        self._notes, self.tables = table.notes, [table, *filter(None, [vehicles])]
        self._depot_rows = depot_rows(table, params.get("depot"))
        self._at_depots = [row for row in table.rows if row.number in self._depot_rows]
        self._at_stops = [row for row in table.rows if row.number not in self._depot_rows]
        refuse_too_many(len(self._at_depots), MAX_VEHICLE_KINDS, "kinds of vehicle")
        refuse_too_many(
            len(vehicles.rows) if vehicles else 0, MAX_VEHICLE_KINDS, "kinds of vehicle"
        )
        self._loads, self._equipment = LoadColumns(self.tables, params), Equipment(self.tables)
        check_own_columns(table, self._depot_rows)
        if vehicles:
            check_own_columns(vehicles, {row.number for row in vehicles.rows})
        is_timed = any(map(typed_windows, table.rows))
        shifts = [cell for each in self.tables for cell in each.column("shift", "break")]
        self._clock = table.clock or (not is_timed and bool(params.get("speed") or shifts))
        self._windows = hours.read_day(table, self._at_depots, clock=self._clock)
        self._fleet = fleet.Fleet(self._loads, clock=self._clock)
        self._as_typed = {*table.others, *self._equipment.columns[id(table)]}
        self._as_typed |= {table.columns[h] for h in _SHOWN_AS_TYPED if h in table.columns}

    def problem(self, name: str, road_tables: list[tuple[Sheet, str]]) -> Problem:
        table, notes = self._table, self._notes
        positions = {row.number: self._position(row) for row in table.rows}
        depots = self._depots(positions)
        stops = self._stops(positions, depots)
        if any(stop.demand or stop.pickup for stop in stops):
            self._loads.refuse_gaps([kind.row for kind in self._fleet.kinds])
            receivers = {stop.deliver_to for stop in stops}
            ends = zip(self._at_stops, stops, strict=False)
            self._loads.remark_empty(
                [row for row, s in ends if not (s.deliver_to or s.name in receivers)]
            )
        vehicles = self._vehicles()
        self._fleet.refuse_double_use(depots)
        notes.faults.refuse()
        if table.axes and table.on_earth:
            self._refuse_swapped(list(positions.values()))
        typed = [*depots, *map(name_of, self._at_stops)]
        found = roads.read_roads(
            road_tables, [*depots.values(), *stops], typed, notes, table.values
        )
        if not table.axes and "distances" not in found:
            raise overnight.BadInput("there are driving times, but no distances and no coordinates")
        self._remark()
        problem = Problem(
            name=name,
            coordinates="degrees" if table.on_earth else "plane",
            clock=self._clock,
            numbered_priorities=self._has_numbered_priorities(),
            depots=list(depots.values()),
            stops=stops,
            vehicles=vehicles,
            distances=found["distances"][0] if "distances" in found else None,
            durations=found["durations"][0] if "durations" in found else None,
            units=self._loads.units,
            notes=list(dict.fromkeys(notes.remarks)),
        )
        if found:
            roads.refuse_wrong_units(problem, {key: unit for key, (_, unit) in found.items()})
        return problem

    def _depots(self, positions: dict[int, dict[str, Any]]) -> dict[str, Place]:
        """A depot's further rows are further kinds of vehicle, which may have other hours."""
        table, depots = self._table, {}
        for name in dict.fromkeys(map(name_of, self._at_depots)):
            rows = [row for row in self._at_depots if name_of(row) == name]
            opens, closes = whole_day = hours.span(
                [w for r in rows for w in self._windows[r.number]]
            )
            depot = depots[name] = Place(
                name=name,
                **positions[rows[0].number],
                opens=opens,
                closes=closes,
                service=max((t for row in rows if (t := self._service(row))), default=None),
                details=table.details(rows[0], table.others),
            )
            for row in rows:
                here, there = positions[row.number], positions[rows[0].number]
                if here != there and None not in (*here.values(), *there.values()):
                    row.fault("", f"an earlier depot '{name}' has another position")
                if len(own := self._windows[row.number]) > 1:
                    row.fault("", "a depot has one window: give each shift a row of its own")
                shift = own[0] if own and own[0] != whole_day else (None, None)
                if has_fleet(row) or not self._vehicle_table:
                    self._fleet.add(table, row, depot, shift, alone=False)
        if sheet := self._vehicle_table:
            for row in sheet.rows:
                if len(depots) > 1:
                    row.require("depot", "say which depot this vehicle is at")
                home = depots[self._depot_named(row, depots) or next(iter(depots))]
                shift = hours.span(hours.read_windows(sheet, row, clock=self._clock))
                self._fleet.add(sheet, row, home, shift, alone=True)
        return depots

    def _vehicles(self) -> list[Vehicles]:
        kinds, notes = self._fleet.kinds, self._notes
        found, is_limited = [], False
        for kind, has in zip(kinds, self._equipment.fit_out(kinds, self._at_stops), strict=True):
            vehicles = kind.vehicles.model_copy(update={"has": has})
            has_shift = vehicles.opens is not None and vehicles.closes is not None
            if self._clock and vehicles.max_duration is None and not has_shift:
                vehicles.max_duration, is_limited = WORKING_DAY, True
            found.append(vehicles)
        if is_limited and self._params.get("max_duration") is None:
            notes.remarks.append(
                f"A route takes at most {WORKING_DAY // 60} hours; "
                "the param max_duration sets another limit."
            )
        is_costed = any(kind.row.has(heading) for kind in kinds for heading in fleet.COSTS)
        if is_costed and self._params.get("distance_cost") is None:
            rows = [kind.row.number for kind in kinds if not kind.row.has("distance cost")]
            notes.remark("With no distance cost, a unit of distance costs 1 (row {}).", rows)
        return found

    def _stops(self, positions: dict[int, dict[str, Any]], depots: dict[str, Place]) -> list[Stop]:
        homes = [(depots[kind.depot], kind) for kind in self._fleet.vehicles]
        day = hours.span([(k.opens or d.opens, k.closes or d.closes) for d, k in homes])
        if self._clock:
            hours.refuse_unclear_nights([(r, self._windows[r.number]) for r in self._at_stops], day)
        self._refuse_unknown_types()
        priorities, stops = self._priorities(), dict[str, Stop]()
        reloads = self._params.get("trips") or any(kind.trips > 1 for _, kind in homes)
        fleets = set(map(self._fleet_cells, self._at_depots))
        for row in self._at_stops:
            name = name_of(row)
            while name in stops or (reloads and name in depots):
                name += f" (row {row.number})"
            # People fill the depot's values down the whole column.
            if (own := self._fleet_cells(row)) and not any(own <= each for each in fleets):
                column = self._table.column_name(min(own)[0])
                row.fault("", f"only a depot's row can give {column}, which is about vehicles")
            windows = self._windows[row.number]
            windows = hours.on_the_day(windows, day) if self._clock else windows
            if len(windows) > MAX_WINDOWS:
                row.fault("", f"'{name}' has more than the limit of {MAX_WINDOWS} windows")
            stops[name] = Stop(
                name=name,
                **positions[row.number],
                **_window_fields(windows[:MAX_WINDOWS]),
                **self._load_fields(row),
                service=self._service(row),
                priority=priorities.get(row.number),
                vehicles=self._fleet.asked_for(row),
                needs=self._equipment.of(row),
                depot=self._depot_named(row, depots),
                details=self._table.details(row, self._as_typed),
            )
        ends = zip(self._at_stops, stops.values(), strict=False)
        join_pairs(self._table, [(row, stop, _is_pickup(row)) for row, stop in ends])
        return list(stops.values())

    def _fleet_cells(self, row: Row) -> frozenset[tuple[int, str]]:
        table = self._table
        columns = [table.columns[heading] for heading in fleet.HEADINGS if heading in table.columns]
        texts = ((at, tidy(row.at(at))) for at in (*columns, *table.loads.get("capacity", ())))
        return frozenset((at, text) for at, text in texts if text.strip("0.,:"))

    def _load_fields(self, row: Row) -> dict[str, Any]:
        demand, pickup = self._loads.read(row, "demand"), self._loads.read(row, "pickup")
        if _is_pickup(row):
            if demand and pickup:
                row.fault("type", "a pickup has two loads here: for both ways, write delivery")
            demand, pickup = None, pickup or demand
        return {"demand": demand or 0, "pickup": pickup or 0}

    def _refuse_unknown_types(self) -> None:
        unknown = [r for r in self._at_stops if type_of(r) not in _DELIVERIES | PICKUP_TYPES]
        leave = f'set columns="{self._table.typed_heading("type")}=-"'
        otherwise = f"If every stop is a delivery, {leave}. If not, "
        self._ask(unknown, "type", "is no known type", ("delivery", "pickup", "depot"), otherwise)

    def _ask(
        self, rows: list[Row], heading: str, cause: str, ours: Sequence[str], otherwise: str = ""
    ) -> None:
        """One fault for all the words that a column has of its own."""
        if not (words := list({plain(r.cell(heading)): r.text(heading) for r in rows}.values())):
            return
        words = words[:_MOST_WORDS]
        remedies = [
            overnight.Remedy(
                f"What is the {heading} {quoted(word)}?",
                "values",
                tuple((meant, f"{word}={meant}") for meant in ours),
            )
            for word in words
        ]
        nor = f" (nor {listed(map(quoted, words[1:]), last='or')})" if words[1:] else ""
        advice = f"{otherwise}write {listed(ours, last='or')}, or with these in place of the dots,"
        values = ", ".join(f"{word}=..." for word in words)
        text = f"{quoted(words[0])} {cause}{nor}. {advice[0].upper()}{advice[1:]}"
        text += f' set values="{values}"'
        self._notes.faults.add(rows[0].place(heading), text, "--param", remedies)

    def _priorities(self) -> dict[int, int]:
        rows = [row for row in self._at_stops if row.has("priority")]
        found: dict[int, int] = {}
        for row in rows:
            with suppress(Unreadable):
                found[row.number] = cells.read_priority(row.cell("priority"))
        if unknown := [row for row in rows if row.number not in found]:
            self._ask(unknown, "priority", "is no priority", list(PRIORITIES))
            return {}
        if not self._has_numbered_priorities():
            return found
        # A column of ones and zeros says yes and no.
        is_flag, last = set(found.values()) <= {0, 1}, max(found.values()) + 1
        first = 1 if is_flag else min(found.values())
        self._notes.remarks.append(f"If not everything fits, priority {first} is served first.")
        ranks = {number: last if is_flag and not rank else rank for number, rank in found.items()}
        return {row.number: ranks.get(row.number, last) for row in self._at_stops}

    def _has_numbered_priorities(self) -> bool:
        typed = [row.text("priority") for row in self._at_stops if row.has("priority")]
        return bool(typed) and all(re.search(r"\d", text) for text in typed)

    def _depot_named(self, row: Row, depots: Mapping[str, Place]) -> str | None:
        typed = folded(row.cell("depot"))
        name = next((name for name in depots if folded(name) == typed), None)
        if name is None and typed not in NO and not self._params.get("depot"):
            cause = f"there is no depot {quoted(row.cell('depot'))}"
            row.fault("depot", f"{cause}: {nearest(typed, depots)}")
        return name

    def _service(self, row: Row) -> float | None:
        mark, unit = self._table.mark, self._table.unit("service")
        return row.read("service", lambda cell: cells.read_duration(cell, mark, unit), None)

    def _position(self, row: Row) -> dict[str, Any]:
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
        return {"x": x, "y": y}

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
        self._notes.faults.refuse()

    def _remark(self) -> None:
        table, notes = self._table, self._notes
        notes.remark("Left out, as holding no place: row {}.", sorted(table.skipped))
        rows = [row.number for row in self._at_depots if is_set(row, "demand")]
        notes.remark("A depot's demand is not used (row {}).", rows)
        marked = (row for row in self._at_stops if type_of(row) == "depot")
        rows = [row.number for row in marked]
        notes.remark("Visited as a stop, since the param depot names another: row {}.", rows)
        points = table.column("x", "y")
        if points and all(re.fullmatch(r"-?1?\d?\d[.,]\d{4,}", plain(point)) for point in points):
            notes.remarks.append(
                "x and y were read as a flat plane. If they are degrees, "
                "name the columns longitude and latitude."
            )


def _is_pickup(row: Row) -> bool:
    return type_of(row) in PICKUP_TYPES


def _window_fields(windows: list[Hours]) -> dict[str, Any]:
    if len(windows) > 1:
        return {"windows": [(opens or 0, closes) for opens, closes in windows]}
    return dict(zip(("opens", "closes"), windows[0], strict=True)) if windows else {}
