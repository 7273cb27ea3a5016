"""The schedule of each route: when each stop is reached, with what load, after what distance."""

from __future__ import annotations

from dataclasses import dataclass

from overnight.models.routing.measures import UNLIMITED, Measures
from overnight.models.routing.problem import Route, Solution


@dataclass(frozen=True)
class Visit:
    place: int
    leg: int
    arrives: int
    starts: int
    leaves: int
    late: int


@dataclass(frozen=True)
class Trip:
    """A route in the whole numbers of its `Measures`. The last visit is the return."""

    number: int
    kind: int
    leaves: int
    visits: list[Visit]
    load: int
    distance: int

    @property
    def stops(self) -> list[Visit]:
        return self.visits[:-1]

    @property
    def duration(self) -> int:
        return self.visits[-1].arrives - self.leaves


def drive(measures: Measures, solution: Solution) -> list[Trip]:
    """Leaves out empty routes, and stops and vehicles that the problem does not have."""
    routes = [found for route in solution.routes if (found := locate(measures, route))]
    starts = [at for kind, stops in routes for at in (measures.home[kind], *stops)]
    ends = [at for kind, stops in routes for at in (*stops, measures.home[kind])]
    if not routes:
        return []
    distances, times = (iter(values.tolist()) for values in measures.legs(starts, ends))
    trips = []
    for number, (kind, stops) in enumerate(routes, 1):
        legs = [(at, next(distances), next(times)) for at in (*stops, measures.home[kind])]
        leaves = _departure(measures, measures.opens[measures.home[kind]], legs)
        load = sum(measures.demand[at] for at in stops)
        visits = _visits(measures, leaves, legs)
        trips.append(Trip(number, kind, leaves, visits, load, sum(v.leg for v in visits)))
    return trips


def locate(measures: Measures, route: Route) -> tuple[int, list[int]] | None:
    """A route's kind of vehicle and its places."""
    kind = measures.kind_at.get((route.depot, route.vehicle))
    stops = [measures.stop_at[name] for name in route.stops if name in measures.stop_at]
    return (kind, stops) if kind is not None and stops else None


def _visits(measures: Measures, now: int, legs: list[tuple[int, int, int]]) -> list[Visit]:
    visits = []
    for place, distance, travel in legs:
        arrives = now + travel
        starts = max(arrives, measures.opens[place])
        now = starts + measures.service[place]
        late = max(0, starts - measures.closes[place])
        visits.append(Visit(place, distance, arrives, starts, now, late))
    return visits


def _departure(measures: Measures, earliest: int, legs: list[tuple[int, int, int]]) -> int:
    """Wait at the depot rather than on the road, as far as that makes no stop late."""
    waited, slack = 0, UNLIMITED
    for visit in _visits(measures, earliest, legs):
        waited += visit.starts - visit.arrives
        slack = min(slack, waited + max(0, measures.closes[visit.place] - visit.starts))
    return earliest + min(waited, slack)
