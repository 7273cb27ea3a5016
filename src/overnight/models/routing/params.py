"""The `--param` values, and the checks that need them."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

import overnight
from overnight.models.routing.problem import MAX_NUMBER, Amount, Problem, Rounding, Speed
from overnight.models.routing.servable import refuse_unservable


class Params(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    capacity: Amount | None = Field(None, description="What each vehicle carries")
    vehicles: Annotated[int, Field(ge=1, le=MAX_NUMBER)] | None = Field(
        None, description="How many vehicles each depot has, of each kind"
    )
    depot: str | None = Field(None, description="The name of a CSV file's depot row")
    columns: str | None = Field(None, description="What a file's headings stand for: Kg=demand")
    speed: Speed | None = Field(None, description="Distance an hour; times are then minutes")
    service: Amount | None = Field(None, description="Time at each stop that gives none")
    max_duration: Amount | None = Field(None, description="The longest time for one route")
    max_distance: Amount | None = Field(None, description="The longest distance for one route")
    rounding: Rounding | None = Field(None, description="How each leg's distance is rounded")


def configure(problem: Problem, params: Mapping[str, Any]) -> Problem:
    """The problem with the params in it, if it can be solved. Doing it twice changes nothing."""
    if find_spec("pyvrp") is None:
        raise overnight.MissingExtra("routing", "Vehicle routing")
    given = {key: value for key, value in params.items() if value is not None}
    changes: dict[str, Any] = {key: given[key] for key in ("speed", "rounding") if key in given}
    limits: dict[str, Any] = {
        k: given[k] for k in ("capacity", "max_duration", "max_distance") if k in given
    }
    if "vehicles" in given:
        limits |= {"count": given["vehicles"], "numbers": []}
    changes["vehicles"] = [kind.model_copy(update=limits) for kind in problem.fleet]
    if "service" in given:
        changes["stops"] = [
            stop.model_copy(update={"service": given["service"]}) if stop.service is None else stop
            for stop in problem.stops
        ]
    problem = problem.model_copy(update=changes)
    _refuse_incomplete(problem)
    refuse_unservable(problem)
    return problem


def _refuse_incomplete(problem: Problem) -> None:
    if not problem.stops:
        raise overnight.BadInput("there are no stops to visit")
    unlimited = all(kind.capacity is None for kind in problem.fleet)
    if unlimited and any(stop.demand for stop in problem.stops):
        raise overnight.BadInput(
            "the stops have demands, but the vehicles have no capacity: "
            "give one in the file, or set capacity=N",
            option="--param",
        )
    if (
        problem.clock
        and problem.coordinates == "plane"
        and not (problem.speed or problem.durations)
    ):
        raise overnight.BadInput(
            "the windows are times of day, but nothing says how fast the vehicles go: "
            "in units of distance an hour, set speed=N",
            option="--param",
        )
