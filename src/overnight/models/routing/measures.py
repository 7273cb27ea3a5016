"""A problem in whole numbers, so that no rule is broken or kept by a floating-point error."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from overnight.models.routing.problem import Problem
from overnight.models.tabular.cells import clock_text

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Integers = NDArray[Any]

EARTH_RADIUS_KM = 6371.0088
# Along the straight line, which is shorter than the road: about 40 km/h on the speedometer.
DEFAULT_KM_PER_HOUR = 30.0
UNLIMITED = 2**62
# Times the largest penalty of the search, this still fits in 64 bits.
MAX_SCALED = 10**13
_DISTANCE_SCALES = {"nearest": 1, "down": 1, "up": 1, "tenths": 10, "exact": 1000}
# Keeps 0.3 - 0.1 from being cut down to 0.1.
_NUDGE = 1e-9


class Measures:
    """Lists are by place: the depots, then the stops. A value is the user's times its scale."""

    def __init__(self, problem: Problem) -> None:
        import numpy as np

        self.problem = problem
        places, stops, fleet = problem.places, problem.stops, problem.fleet
        self.size, self.first_stop = len(places), len(problem.depots)
        self.depot_at = {depot.name: at for at, depot in enumerate(problem.depots)}
        self.stop_at = {stop.name: at for at, stop in enumerate(stops, self.first_stop)}
        self.kind_at = {(kind.depot, kind.name): at for at, kind in enumerate(fleet)}
        on_earth = problem.coordinates == "degrees"
        x, y = np.array([(place.x or 0.0, place.y or 0.0) for place in places]).T.copy()
        self._axes = [x, y]
        if on_earth:
            # Points on the unit sphere: the chord between two gives the arc, at little cost.
            x, y = np.radians(x), np.radians(y)
            self._axes = [np.cos(y) * np.cos(x), np.cos(y) * np.sin(x), np.sin(y)]

        self.speed = problem.speed or (DEFAULT_KM_PER_HOUR if on_earth else None)
        self.distance_scale = _DISTANCE_SCALES[problem.rounding]
        loads = [*(stop.demand for stop in stops), *(kind.capacity for kind in fleet)]
        self.load_scale = _scale_for(loads, self.distance_scale, 10**6)
        times = [t for place in places for t in (place.opens, place.closes)]
        times += [*(stop.service for stop in stops), *(kind.max_duration for kind in fleet)]
        least = 1000 if self.speed or problem.durations else self.distance_scale
        self.time_scale = _scale_for(times, least, 1000)

        at_depots = [0] * self.first_stop
        self.demand = at_depots + [round(stop.demand * self.load_scale) for stop in stops]
        self.service = at_depots + [round((s.service or 0) * self.time_scale) for s in stops]
        self.opens = [round((place.opens or 0) * self.time_scale) for place in places]
        self.closes = [_limit(place.closes, self.time_scale) for place in places]
        # These are by kind of vehicle.
        self.home = [self.depot_at[kind.depot] for kind in fleet]
        self.capacity = [_limit(kind.capacity, self.load_scale) for kind in fleet]
        self.max_duration = [_limit(kind.max_duration, self.time_scale) for kind in fleet]
        self.max_distance = [_limit(kind.max_distance, self.distance_scale) for kind in fleet]

    def legs(self, starts: Any, ends: Any) -> tuple[Integers, Integers]:
        """The distance and the travel time of each leg. The arguments broadcast."""
        import numpy as np

        problem = self.problem
        starts, ends = np.asarray(starts), np.asarray(ends)
        scaled = self._lengths(starts, ends) * self.distance_scale
        if problem.rounding == "up":
            distances = np.ceil(scaled - _NUDGE).astype(np.int64)
        else:
            nudge = 0.5 if problem.rounding in ("nearest", "exact") else _NUDGE
            distances = (scaled + nudge).astype(np.int64)
        if problem.durations is not None:
            times = _look_up(problem.durations, starts, ends) * self.time_scale
        elif self.speed:
            times = distances * (60 / self.speed * self.time_scale / self.distance_scale)
        else:
            return distances, distances * (self.time_scale // self.distance_scale)
        return distances, (times + 0.5).astype(np.int64)

    def legs_from(self, start: int) -> tuple[Integers, Integers]:
        import numpy as np

        return self.legs(start, np.arange(self.size))

    def _lengths(self, starts: Integers, ends: Integers) -> Any:
        import numpy as np

        if self.problem.distances is not None:
            return _look_up(self.problem.distances, starts, ends)
        straight = np.sqrt(sum((axis[starts] - axis[ends]) ** 2 for axis in self._axes))
        if self.problem.coordinates == "plane":
            return straight
        return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(straight / 2, 1))

    def show_distance(self, distance: int) -> str:
        unit = " km" if self.problem.coordinates == "degrees" else ""
        return show_number(distance / self.distance_scale) + unit

    def show_load(self, load: int) -> str:
        return show_number(load / self.load_scale)

    def show_time(self, time: int) -> str:
        minutes = time / self.time_scale
        return clock_text(60 * round(minutes)) if self.problem.clock else show_number(minutes)

    def show_duration(self, duration: int) -> str:
        return show_number(duration / self.time_scale) + (" min" if self.problem.clock else "")


def show_number(number: float) -> str:
    return f"{number:.10f}".rstrip("0").removesuffix(".") if abs(number) < 1e4 else f"{number:.15g}"


def _look_up(matrix: list[list[float]], starts: Integers, ends: Integers) -> Any:
    import numpy as np

    starts, ends = np.broadcast_arrays(starts, ends)
    pairs = zip(starts.ravel().tolist(), ends.ravel().tolist(), strict=True)
    # Files put anything on the diagonal, often 9999.
    found = [matrix[start][end] if start != end else 0.0 for start, end in pairs]
    return np.array(found, dtype=float).reshape(starts.shape)


def _scale_for(values: Iterable[float | None], least: int, most: int) -> int:
    """The least power of ten that makes every value whole."""
    scale = least
    for value in set(values):
        while value and scale < most and abs(value * scale - round(value * scale)) > 1e-7:
            scale *= 10
    return scale


def _limit(value: float | None, scale: int) -> int:
    return UNLIMITED if value is None else round(value * scale)
