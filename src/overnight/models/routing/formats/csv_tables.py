"""Routes as a CSV file, with their times and loads; and stops as one."""

from __future__ import annotations

from collections.abc import Iterator

import overnight
from overnight.models.routing.measures import Measures, show_number
from overnight.models.routing.problem import Place, Problem, Route, Solution
from overnight.models.routing.schedule import Trip, Visit, drive
from overnight.models.tabular.cells import clock_text, keyword
from overnight.models.tabular.csv_text import write_rows
from overnight.models.tabular.headings import Column, Form
from overnight.models.tabular.numbers import number
from overnight.models.tabular.sheets import read_sheets
from overnight.models.tabular.table import Notes, Row, Table

_TIMES = ("arrives", "starts", "leaves", "opens", "closes", "late")
_ROUTES = Form("Routes", "", "", tuple(map(Column, ("route", "type", "name", "order", "vehicle"))))


def write_csv(problem: Problem, solution: Solution) -> str:
    measures = Measures(problem)
    rows = [row for trip in drive(measures, solution) for row in _rows(measures, trip)]
    served = {row["name"] for row in rows if row["type"] == "stop"}
    rows += [
        {"type": "unserved", **_place(problem, stop), "demand": show_number(stop.demand)}
        for stop in problem.stops
        if stop.name not in served
    ]
    header = ["route", "vehicle", "order", "type", "name", *_axes(problem)]
    header += ["demand", "load", "distance", *(_TIMES if problem.is_timed else ())]
    if not any(kind.name for kind in problem.fleet):
        header.remove("vehicle")
    return _table(header, rows)


def _rows(measures: Measures, trip: Trip) -> Iterator[dict[str, str]]:
    """`load` is what is on board on leaving, and `distance` what has been driven so far."""
    problem, places = measures.problem, measures.problem.places
    load, driven = trip.load, 0
    departure = Visit(measures.home[trip.kind], 0, trip.leaves, trip.leaves, trip.leaves, 0)
    for order, visit in enumerate([departure, *trip.visits]):
        load, driven = load - measures.demand[visit.place], driven + visit.leg
        is_stop = visit.place >= measures.first_stop
        yield {
            "route": str(trip.number),
            "vehicle": problem.fleet[trip.kind].name,
            "order": str(order),
            "type": "stop" if is_stop else "depot",
            **_place(problem, places[visit.place]),
            "demand": measures.show_load(measures.demand[visit.place]) if is_stop else "",
            "load": measures.show_load(load),
            "distance": show_number(driven / measures.distance_scale),
            "arrives": measures.show_time(visit.arrives) if order else "",
            "starts": measures.show_time(visit.starts) if is_stop else "",
            "leaves": measures.show_time(visit.leaves) if is_stop or not order else "",
            "late": show_number(visit.late / measures.time_scale) if visit.late else "",
        }


def read_routes_csv(problem: Problem, source: overnight.Source) -> Solution:
    """Reads back what `write_csv` wrote, perhaps with rows moved by hand."""
    # The param columns is about the file of stops.
    sheets, notes = read_sheets(overnight.Source(source.name, source.data), _ROUTES), Notes()
    found = [sheet for sheet in sheets if sheet.header(_ROUTES)[1] >= {"route", "type", "name"}]
    if not found:
        raise overnight.BadInput("no routes here: give a file of them", option="--solution")
    routes: dict[str, list[Row]] = {}
    for row in Table(found[0], _ROUTES, notes):
        if row.has("route") and ("order" not in row.table.columns or row.require("order")):
            routes.setdefault(row.text("route"), []).append(row)
    for rows in routes.values():
        rows.sort(key=lambda row: row.read("order", number, 0.0))
    notes.faults.refuse()
    return Solution(routes=[_route(problem, rows) for rows in routes.values()])


def _route(problem: Problem, rows: list[Row]) -> Route:
    depots = [row for row in rows if keyword(row.cell("type")) == "depot"]
    return Route(
        depot=depots[0].text("name") if depots else problem.depots[0].name,
        vehicle=(depots or rows)[0].text("vehicle"),
        stops=[row.text("name") for row in rows if row not in depots],
    )


def write_stops_csv(problem: Problem) -> str:
    depots = {depot.name: depot for depot in problem.depots}
    rows = [
        {
            "type": "depot",
            **_place(problem, depots[kind.depot]),
            "vehicles": _optional(kind.count),
            "capacity": _optional(kind.capacity),
        }
        for kind in problem.fleet
    ] + [
        {
            "type": "stop",
            **_place(problem, stop),
            "demand": show_number(stop.demand),
            "service": _optional(stop.service),
        }
        for stop in problem.stops
    ]
    header = ["name", "type", *_axes(problem), "demand", "opens", "closes", "service"]
    header += ["vehicles", "capacity"]
    return _table(header, rows)


def _table(header: list[str], rows: list[dict[str, str]]) -> str:
    return write_rows([header, *([row.get(column, "") for column in header] for row in rows)])


def _axes(problem: Problem) -> tuple[str, str]:
    return ("latitude", "longitude") if problem.coordinates == "degrees" else ("x", "y")


def _place(problem: Problem, place: Place) -> dict[str, str]:
    x, y = _optional(place.x), _optional(place.y)
    row = {"name": place.name, "x": x, "y": y, "longitude": x, "latitude": y}
    for key, time in (("opens", place.opens), ("closes", place.closes)):
        clock = problem.clock and time is not None
        row[key] = clock_text(round(60 * (time or 0))) if clock else _optional(time)
    return row


def _optional(number: float | None) -> str:
    return "" if number is None else show_number(number)
