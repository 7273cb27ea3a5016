"""A routing problem and its solution, as JSON."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

import overnight
from overnight.models.tabular.cells import Cell
from overnight.models.tabular.clocks import DAY, sure_clock

# The search keeps the distance between every two places in memory.
MAX_STOPS = 10_000
MAX_DEPOTS = 100
MAX_VEHICLE_KINDS = 500
MAX_MATRIX_PLACES = 3_000
MAX_NUMBER = 10**9

Rounding = Literal["nearest", "down", "up", "tenths", "exact"]
Coordinate = Annotated[float, Field(ge=-MAX_NUMBER, le=MAX_NUMBER)]
Amount = Annotated[float, Field(ge=0, le=MAX_NUMBER)]
Speed = Annotated[float, Field(ge=0.001, le=MAX_NUMBER)]
# Names refer to each other, so each accent is stored one way.
_COMPOSED = AfterValidator(lambda text: unicodedata.normalize("NFC", text))
Text = Annotated[str, _COMPOSED]
Name = Annotated[str, Field(min_length=1, max_length=500), _COMPOSED]


def read_clock(cell: Cell) -> float | None:
    """Minutes after midnight. Hours past 24 are the next morning, as in transport timetables."""
    seconds = sure_clock(cell, 2 * DAY)
    return None if seconds is None else seconds / 60


def _minutes(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if (minutes := read_clock(value)) is None:
        raise ValueError(f"{value!r:.40} is not a time: write a number, or text such as 08:30")
    return minutes


Time = Annotated[Amount, BeforeValidator(_minutes)]


class Document(BaseModel):
    # A misspelt field would otherwise be a constraint that is silently dropped.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class Place(Document):
    """With `coordinates: "degrees"`, x is the longitude and y the latitude."""

    name: Name
    x: Coordinate | None = None
    y: Coordinate | None = None
    opens: Time | None = None
    closes: Time | None = None


class Stop(Place):
    """Service starts between `opens` and `closes`, and lasts for `service`."""

    demand: Amount = 0
    service: Amount | None = None


class Vehicles(Document):
    """Vehicles of one kind at one depot. A limit that is left out does not apply."""

    depot: Name
    name: Text = ""
    count: Annotated[int, Field(ge=1, le=MAX_NUMBER)] | None = None
    capacity: Amount | None = None
    max_duration: Amount | None = None
    max_distance: Amount | None = None
    # Their places in a VRPLIB file's list of vehicles, by which a .sol file numbers its routes.
    numbers: list[Annotated[int, Field(ge=1, le=MAX_STOPS)]] = []

    @property
    def label(self) -> str:
        return f"{self.depot} ({self.name})" if self.name else self.depot


class Route(BaseModel):
    """Names, not positions, so that yesterday's routes can start today's search."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    depot: Text
    vehicle: Text = ""
    stops: list[Text]


class Solution(BaseModel):
    model_config = ConfigDict(defer_build=True)

    routes: list[Route]


class Problem(Document):
    name: str = ""
    coordinates: Literal["plane", "degrees"] = "plane"
    rounding: Rounding = "exact"
    # Distance an hour, which makes every time a number of minutes.
    speed: Speed | None = None
    # Whether times are minutes after midnight, to be shown as 08:30.
    clock: bool = False
    depots: Annotated[list[Place], Field(min_length=1)]
    stops: list[Stop]
    vehicles: list[Vehicles] = []
    # Rows and columns are the depots, then the stops.
    distances: list[list[Amount]] | None = None
    durations: list[list[Amount]] | None = None
    # Where the search starts, if the job has no best yet.
    routes: list[Route] = []
    # What the reader assumed or left out, for the user to see beside the result.
    notes: list[str] = []

    @property
    def places(self) -> list[Place]:
        return [*self.depots, *self.stops]

    @property
    def fleet(self) -> list[Vehicles]:
        return self.vehicles or [Vehicles(depot=depot.name) for depot in self.depots]

    @property
    def is_timed(self) -> bool:
        windows = any(place.opens or place.closes is not None for place in self.places)
        return windows or any(kind.max_duration is not None for kind in self.vehicles)

    @model_validator(mode="before")
    @classmethod
    def _notice_clock_times(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        lists = (data.get(key) for key in ("depots", "stops"))
        places = (p for each in lists if isinstance(each, list) for p in each)
        times = (p.get(key) for p in places if isinstance(p, dict) for key in ("opens", "closes"))
        return {**data, "clock": True} if any(isinstance(t, str) for t in times) else data

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse_too_many(len(self.stops), MAX_STOPS, "stops")
        refuse_too_many(len(self.depots), MAX_DEPOTS, "depots")
        refuse_too_many(len(self.vehicles), MAX_VEHICLE_KINDS, "kinds of vehicle")
        if faults := [*self._place_faults(), *self._fleet_faults(), *self._matrix_faults()]:
            raise overnight.BadInput.of(faults)
        return self

    def _place_faults(self) -> Iterator[tuple[str, str]]:
        for key, places in (("depots", self.depots), ("stops", self.stops)):
            for name, count in Counter(place.name for place in places).items():
                if count > 1:
                    yield key, f"{count} are named '{name}': give each its own name"
            for index, place in enumerate(places):
                if place.x is None or place.y is None:
                    if self.distances is None:
                        yield f"{key}[{index}]", "needs x and y, as there are no distances"
                elif self.coordinates == "degrees" and (abs(place.x) > 180 or abs(place.y) > 90):
                    yield f"{key}[{index}]", "x must be a longitude and y a latitude"
                if place.closes is not None and place.closes < (place.opens or 0):
                    yield f"{key}[{index}]", f"'{place.name}' closes before it opens"

    def _fleet_faults(self) -> Iterator[tuple[str, str]]:
        depots, seen = {depot.name for depot in self.depots}, set()
        for index, kind in enumerate(self.vehicles):
            if kind.depot not in depots:
                yield f"vehicles[{index}].depot", f"no depot is named '{kind.depot}'"
            if (kind.depot, kind.name) in seen:
                yield (
                    f"vehicles[{index}].name",
                    "each kind of vehicle at a depot needs its own name",
                )
            if kind.numbers and len(kind.numbers) != kind.count:
                yield f"vehicles[{index}].numbers", "must have one number for each vehicle"
            seen.add((kind.depot, kind.name))

    def _matrix_faults(self) -> Iterator[tuple[str, str]]:
        size = len(self.depots) + len(self.stops)
        for key, matrix in (("distances", self.distances), ("durations", self.durations)):
            if matrix is not None:
                refuse_too_many(size, MAX_MATRIX_PLACES, f"places in a table of {key}")
                if len(matrix) != size or any(len(row) != size for row in matrix):
                    yield key, f"must be {size} rows of {size}: the depots, then the stops"


def refuse_too_many(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise overnight.BadInput(f"more than the limit of {limit:,} {what}")
