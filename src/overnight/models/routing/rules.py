"""The objective: routes checked from the problem alone, with no help from the search."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import overnight
from overnight.models.routing.measures import DEFAULT_KM_PER_HOUR, Measures
from overnight.models.routing.problem import Problem, Solution
from overnight.models.routing.schedule import Trip, drive

# By how much a rule is broken, in the problem's own units, and the sentence that says so.
Violations = Iterator[tuple[float, str]]

MAX_VIOLATIONS_REMARKED = 5


def total_distance(problem: Problem, solution: Solution) -> overnight.Score | float:
    """The distance, or a Score if a hard rule is broken."""
    scores = [rule.score for rule in explain(problem, solution)]
    total = sum((s for s in scores if isinstance(s, overnight.Score)), overnight.Score())
    return total.soft if total.feasible else total


def explain(problem: Problem, solution: Solution) -> list[overnight.Rule]:
    measures = Measures(problem)
    trips = drive(measures, solution)
    visited = Counter(visit.place for trip in trips for visit in trip.stops)
    missed = [f"{name} is on no route" for name, at in measures.stop_at.items() if not visited[at]]
    distance = sum(trip.distance for trip in trips) / measures.distance_scale
    return [
        overnight.Rule("Every stop is served", overnight.Score(unset=len(missed)), missed),
        _hard("Only the problem's stops, once each", _strays(measures, solution, visited)),
        _hard("Fleet size", _extra_vehicles(problem, trips)),
        _hard("Capacity", _overloads(measures, trips)),
        _hard("Time windows", _late_visits(measures, trips)),
        _hard("Route length", _long_routes(measures, trips)),
        overnight.Rule("Distance", overnight.Score(soft=distance)),
    ]


def violations(problem: Problem, solution: Solution) -> list[str]:
    return [case for rule in explain(problem, solution) for case in rule.violations]


def remarks(problem: Problem, solution: Solution) -> list[str]:
    broken = violations(problem, solution)
    said = [f"{case}." for case in broken[:MAX_VIOLATIONS_REMARKED]]
    if len(broken) > len(said):
        more = len(broken) - len(said)
        said.append(f"Hard rules are broken in {more:,} more places: `overnight score` lists them.")
    return [*said, *assumptions(problem)]


def assumptions(problem: Problem) -> list[str]:
    said = list(problem.notes)
    if problem.coordinates == "degrees" and problem.distances is None:
        said.append("Distances are kilometres in a straight line, not by road.")
    guessed = problem.coordinates == "degrees" and not (problem.speed or problem.durations)
    if guessed and problem.is_timed:
        said.append(f"Times assume {DEFAULT_KM_PER_HOUR:g} km/h; the param speed sets another.")
    return said


def _hard(name: str, cases: Violations) -> overnight.Rule:
    found = list(cases)
    score = overnight.Score(hard=-sum(amount for amount, _ in found))
    return overnight.Rule(name, score, [sentence for _, sentence in found])


def _strays(measures: Measures, solution: Solution, visited: Counter[int]) -> Violations:
    for name, at in measures.stop_at.items():
        if visited[at] > 1:
            yield visited[at] - 1, f"{name} is visited {visited[at]} times"
    for route in solution.routes:
        if route.stops and (route.depot, route.vehicle) not in measures.kind_at:
            vehicle = f"vehicle '{route.vehicle}'" if route.vehicle else "unnamed vehicle"
            yield 1, f"The problem has no {vehicle} at a depot '{route.depot}'"
        for name in route.stops:
            if name not in measures.stop_at:
                yield 1, f"The problem has no stop '{name}'"


def _extra_vehicles(problem: Problem, trips: list[Trip]) -> Violations:
    used = Counter(trip.kind for trip in trips)
    for at, kind in enumerate(problem.fleet):
        if kind.count and used[at] > kind.count:
            sentence = f"{used[at]} routes leave {kind.label}, which has vehicles for {kind.count}"
            yield used[at] - kind.count, sentence


def _overloads(measures: Measures, trips: list[Trip]) -> Violations:
    for trip in trips:
        if (over := trip.load - measures.capacity[trip.kind]) > 0:
            load, excess = measures.show_load(trip.load), measures.show_load(over)
            sentence = f"Route {trip.number} carries {load}, which is {excess} too much"
            yield over / measures.load_scale, sentence


def _late_visits(measures: Measures, trips: list[Trip]) -> Violations:
    places = measures.problem.places
    for trip in trips:
        for visit in trip.visits:
            if visit.late:
                name, late = places[visit.place].name, measures.show_duration(visit.late)
                when = f"at {measures.show_time(visit.arrives)}, {late} late"
                yield visit.late / measures.time_scale, f"Route {trip.number} reaches {name} {when}"


def _long_routes(measures: Measures, trips: list[Trip]) -> Violations:
    for trip in trips:
        if (over := trip.duration - measures.max_duration[trip.kind]) > 0:
            sentence = f"Route {trip.number} takes {measures.show_duration(over)} too long"
            yield over / measures.time_scale, sentence
        if (over := trip.distance - measures.max_distance[trip.kind]) > 0:
            sentence = f"Route {trip.number} goes {measures.show_distance(over)} too far"
            yield over / measures.distance_scale, sentence
