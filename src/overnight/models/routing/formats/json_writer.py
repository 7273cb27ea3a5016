"""Routes as JSON, with their times and loads."""

from __future__ import annotations

import json
from typing import Any

from overnight.models.routing.measures import Measures
from overnight.models.routing.problem import Problem, Solution
from overnight.models.routing.rules import violations
from overnight.models.routing.schedule import drive


def write_json(problem: Problem, solution: Solution) -> str:
    """The solution, with more beside it. It reads back as a solution."""
    measures, places, fleet = Measures(problem), problem.places, problem.fleet
    trips = drive(measures, solution)

    def time(value: int) -> str | float:
        return measures.show_time(value) if problem.clock else _plain(value / measures.time_scale)

    routes = []
    for trip in trips:
        route: dict[str, Any] = {
            "depot": fleet[trip.kind].depot,
            "vehicle": fleet[trip.kind].name,
            "stops": [places[visit.place].name for visit in trip.stops],
            "load": _plain(trip.load / measures.load_scale),
            "distance": _plain(trip.distance / measures.distance_scale),
        }
        if problem.is_timed:
            route["leaves"], route["returns"] = time(trip.leaves), time(trip.visits[-1].arrives)
            route["starts"] = [time(visit.starts) for visit in trip.stops]
        routes.append(route)
    broken = violations(problem, solution)
    distance = _plain(sum(trip.distance for trip in trips) / measures.distance_scale)
    document = {"distance": distance, "feasible": not broken, "broken": broken, "routes": routes}
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _plain(number: float) -> float:
    return int(number) if number.is_integer() else number
