"""Vehicle routing with capacities, time windows and several depots, searched by PyVRP."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import overnight
from overnight.models.routing import regions
from overnight.models.routing.demo import generate
from overnight.models.routing.formats import csv_tables
from overnight.models.routing.formats.detection import read_solution, recognize, screen
from overnight.models.routing.formats.html import view, write_html
from overnight.models.routing.formats.json_writer import write_json
from overnight.models.routing.formats.sol import write_sol
from overnight.models.routing.formats.stop_reader import read_stops
from overnight.models.routing.formats.vrplib import read_vrplib
from overnight.models.routing.params import Params, configure
from overnight.models.routing.problem import Place, Problem, Route, Solution, Stop, Vehicles
from overnight.models.routing.rules import explain, remarks, total_distance
from overnight.models.tabular.sheets import FORMATS

__all__ = [
    "Place",
    "Problem",
    "Route",
    "Solution",
    "Stop",
    "Vehicles",
    "routing",
    "routing_by_region",
]


def _load_pyvrp(problem: Problem) -> None:
    try:
        import_module("overnight.models.routing.search")
    except ModuleNotFoundError as error:
        raise overnight.MissingExtra("routing", "Vehicle routing") from error


def _solve(problem: Problem, run: overnight.Run) -> Solution:
    from overnight.models.routing.search import search

    return search(problem, run)


_OPTIONS: dict[str, Any] = {
    "version": "1",
    "minimize": total_distance,
    "params": Params,
    "screen": screen,
    "configure": configure,
    "readers": {"vrp": read_vrplib, **dict.fromkeys(FORMATS, read_stops)},
    "writers": {
        "sol": write_sol,
        "json": write_json,
        "csv": csv_tables.write_csv,
        "html": write_html,
    },
    "answers_in": {"vrp": "sol", **dict.fromkeys(FORMATS, "csv")},
    "read_solution": read_solution,
    "explain": explain,
    "remarks": remarks,
    "generate": generate,
    "problem_writers": {"csv": csv_tables.write_stops_csv},
    "view": view,
}

routing = overnight.model(name="routing", prepare=_load_pyvrp, recognize=recognize, **_OPTIONS)(
    _solve
)

# A region comes from a problem that is already configured and checked.
_region = overnight.model(
    name="routing-one-region", version="1", minimize=total_distance, prepare=_load_pyvrp, view=view
)(_solve)

routing_by_region = overnight.chain(
    "routing-by-region",
    overnight.partitioned(
        "routing-all-regions", version="1", split=regions.split, solve=_region, merge=regions.merge
    ),
    routing,
    **_OPTIONS,
)
