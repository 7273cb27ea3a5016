"""The search, by PyVRP. This module alone imports it, and is itself imported only in a slot."""

from __future__ import annotations

import math
import warnings
from collections import Counter
from typing import Any

import numpy as np
import pyvrp
from pyvrp.exceptions import PenaltyBoundWarning

import overnight
from overnight.models.routing.measures import MAX_SCALED, UNLIMITED, Measures
from overnight.models.routing.problem import Problem, Route, Solution
from overnight.models.routing.schedule import locate

# Above this, PyVRP's own start (random routes, then a descent that cannot be interrupted) takes
# long enough to overrun a short limit with nothing to show.
MAX_STOPS_WITHOUT_FALLBACK = 1_500
# A problem this small has few enough solutions that more time buys nothing.
TINY_STOPS, TINY_ITERATIONS = 8, 5_000

SECONDS_A_STOP_TO_SETTLE = 0.1
SHORTEST_HISTORY = 30

Routes = list[tuple[int, list[int]]]


def search(problem: Problem, run: overnight.Run) -> Solution:
    measures = Measures(problem)
    given = run.resume_from or Solution(routes=problem.routes)
    start = _usable_routes(measures, given)
    fallback = start
    if not start and len(problem.stops) > MAX_STOPS_WITHOUT_FALLBACK:
        # Only to have a result. As a start, it leads to longer routes than PyVRP's own.
        fallback = nearest_neighbour_routes(measures)
    if fallback:
        run.report(_named(measures, fallback))
    data = _problem_data(measures, run if fallback else None)
    if data is None:
        return _named(measures, fallback)
    progress = _Progress(measures, run)
    settings = pyvrp.IteratedLocalSearchParams(
        history_length=history_length(len(problem.stops), run.time_left), callbacks=progress
    )
    with warnings.catch_warnings():
        # Its advice is for PyVRP's callers. Our user gets the broken rules by name.
        warnings.simplefilter("ignore", PenaltyBoundWarning)
        pyvrp.solve(
            data,
            stop=progress.should_stop,
            # A new attempt should not repeat the moves that the last one tried.
            seed=(run.seed + (run.attempt - 1) * 1_000_003) % 2**32,
            collect_stats=False,
            params=pyvrp.SolveParams(ils=settings),
            initial_solution=_to_pyvrp(measures, data, start) if start else None,
        )
    return progress.solution()


def history_length(stops: int, seconds: float) -> int:
    """How far back late acceptance looks. PyVRP's default needs time to settle.

    A shorter history is greedier, and ends better when the time is short for the problem's size.
    """
    default = pyvrp.IteratedLocalSearchParams().history_length
    share = min(1, seconds / (stops * SECONDS_A_STOP_TO_SETTLE))
    return max(SHORTEST_HISTORY, round(default * share))


class _Progress(pyvrp.IteratedLocalSearchCallbacks):
    """Holds the search's best until a report is due."""

    def __init__(self, measures: Measures, run: overnight.Run) -> None:
        self._measures, self._run = measures, run
        tiny = len(measures.stop_at) <= TINY_STOPS
        self._iterations_left = TINY_ITERATIONS if tiny else math.inf

    def on_start(self, ils: pyvrp.IteratedLocalSearch) -> None:
        self.on_best(ils.initial_solution)

    def on_best(self, best: pyvrp.Solution) -> None:
        self._best, self._feasible, self._unreported = best, best.is_feasible(), True

    def on_iteration(
        self,
        current: pyvrp.Solution,
        candidate: pyvrp.Solution,
        best: pyvrp.Solution,
        cost_evaluator: pyvrp.CostEvaluator,
    ) -> None:
        # PyVRP's best is only ever a feasible one. Until there is one, keep the nearest miss.
        if not self._feasible and _shortfall(candidate) < _shortfall(self._best):
            self.on_best(candidate)

    def should_stop(self, best_cost: float) -> bool:
        if self._unreported and self._run.report_due():
            self._run.report(self.solution())
            self._unreported = False
        self._iterations_left -= 1
        return self._run.should_stop() or (self._iterations_left < 0 and self._feasible)

    def solution(self) -> Solution:
        first = self._measures.first_stop
        routes = [
            (route.vehicle_type(), [first + step.idx for step in route if step.is_client()])
            for route in self._best.routes()
        ]
        return _named(self._measures, routes)


def _shortfall(solution: pyvrp.Solution) -> tuple[int, int, int]:
    broken = sum(solution.excess_load()) + solution.time_warp() + solution.excess_distance()
    return solution.num_missing_clients(), broken, solution.distance()


def _named(measures: Measures, routes: Routes) -> Solution:
    fleet, places = measures.problem.fleet, measures.problem.places
    return Solution(
        routes=[
            Route(
                depot=fleet[kind].depot,
                vehicle=fleet[kind].name,
                stops=[places[at].name for at in stops],
            )
            for kind, stops in sorted(routes, key=lambda route: route[0])
        ]
    )


def _usable_routes(measures: Measures, solution: Solution) -> Routes:
    """What still applies of routes made for another day or fleet. The search adds the rest."""
    fleet, routes = measures.problem.fleet, []
    used: Counter[int] = Counter()
    seen: set[int] = set()
    located = filter(None, (locate(measures, route) for route in solution.routes))
    for kind, stops in sorted(located, key=lambda route: -len(route[1])):
        fresh = [at for at in dict.fromkeys(stops) if at not in seen]
        if fresh and used[kind] != fleet[kind].count:
            used[kind] += 1
            seen.update(fresh)
            routes.append((kind, fresh))
    return routes


def _to_pyvrp(measures: Measures, data: pyvrp.ProblemData, routes: Routes) -> pyvrp.Solution:
    first = measures.first_stop
    return pyvrp.Solution(
        data, [pyvrp.Route(data, [at - first for at in stops], kind) for kind, stops in routes]
    )


def _problem_data(measures: Measures, run: overnight.Run | None) -> pyvrp.ProblemData | None:
    """None if `run` says to stop before the matrices are filled."""
    problem, size = measures.problem, measures.size
    distances: Any = np.empty((size, size), dtype=np.int64)
    # Without a rule about time, any travel times will do, and sharing saves a matrix.
    times = np.empty_like(distances) if problem.is_timed else distances
    for place in range(size):
        distance_row, times[place] = measures.legs_from(place)
        distances[place] = distance_row
        if run and place % 100 == 0 and run.should_stop():
            return None
    # PyVRP's penalty for one unit of overload has a ceiling, which must outweigh any detour.
    weight = 1 + int(4 * distances.max() / pyvrp.PenaltyParams().max_penalty / measures.load_scale)
    most = sum(measures.demand)
    weight = min(weight, MAX_SCALED // (most or 1))
    clients = [
        pyvrp.Client(
            at,
            delivery=[measures.demand[at] * weight],
            service_duration=measures.service[at],
            tw_early=measures.opens[at],
            tw_late=_open_ended(measures.closes[at]),
        )
        for at in measures.stop_at.values()
    ]
    vehicle_types = [
        pyvrp.VehicleType(
            min(kind.count or len(clients), len(clients)),
            capacity=[min(measures.capacity[at], most) * weight],
            start_depot=home,
            end_depot=home,
            tw_early=measures.opens[home],
            tw_late=_open_ended(measures.closes[home]),
            shift_duration=_open_ended(measures.max_duration[at]),
            max_distance=_open_ended(measures.max_distance[at]),
        )
        for at, (kind, home) in enumerate(zip(problem.fleet, measures.home, strict=True))
    ]
    locations = [pyvrp.Location(place.x or 0, place.y or 0) for place in problem.places]
    depots = [pyvrp.Depot(at) for at in range(measures.first_stop)]
    return pyvrp.ProblemData(locations, clients, depots, vehicle_types, [distances], [times])


def _open_ended(limit: int) -> int:
    """PyVRP takes the largest integer for no limit, and then skips the rule's bookkeeping."""
    return 2**63 - 1 if limit == UNLIMITED else limit


def nearest_neighbour_routes(measures: Measures) -> Routes:
    """Quick routes for a large problem, so that there is a result however short the time.

    Each vehicle takes the nearest stop that fits, until none does. Stops may be left over.
    """
    demand, service, opens, closes = map(
        np.array, (measures.demand, measures.service, measures.opens, measures.closes)
    )
    unserved = np.arange(measures.first_stop, measures.size)
    spare = {at: kind.count or unserved.size for at, kind in enumerate(measures.problem.fleet)}
    routes = []
    while unserved.size and spare:
        # Kinds take turns, so that each depot serves the stops around it.
        for kind in list(spare):
            here = home = measures.home[kind]
            way_home, time_home = measures.legs(np.arange(measures.size), home)
            now, load, driven, stops = opens[home], 0, 0, []
            latest = min(int(closes[home]), int(now) + measures.max_duration[kind])
            while unserved.size:
                distance, travel = measures.legs(here, unserved)
                starts = np.maximum(now + travel, opens[unserved])
                fits = np.flatnonzero(
                    (load + demand[unserved] <= measures.capacity[kind])
                    & (starts <= closes[unserved])
                    & (starts + service[unserved] + time_home[unserved] <= latest)
                    & (driven + distance + way_home[unserved] <= measures.max_distance[kind])
                )
                if not fits.size:
                    break
                pick = fits[starts[fits].argmin()]
                here = int(unserved[pick])
                now, load = starts[pick] + service[here], load + demand[here]
                driven += distance[pick]
                stops.append(here)
                unserved = np.delete(unserved, pick)
            spare[kind] -= 1
            if stops:
                routes.append((kind, stops))
            if not stops or not spare[kind]:
                del spare[kind]
    return routes
