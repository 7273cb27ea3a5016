"""A model's demo data."""

from __future__ import annotations

import json
from dataclasses import dataclass

from overnight.client.files.formats import as_bytes, demo_format, problem_written_as
from overnight.client.files.inputs import faults_of
from overnight.core.errors import OvernightError
from overnight.core.model import AnyModel, Written
from overnight.web.http.errors import HttpError, faults_in_field
from overnight.web.processes.child import TaskContext
from overnight.web.processes.served_models import ModelInfo
from overnight.web.tasks.views import View, view_of

# Large enough that the score is seen to climb, and small enough to take in at a glance.
DEMO_SIZE = 120
DEMO_TIME = "15s"


@dataclass(frozen=True)
class Demo:
    """The demo on the first page. Solving it makes the same problem again."""

    model: ModelInfo
    view: View
    # What the size counts, such as "lessons".
    unit: str


def first_page_demo(context: TaskContext, name: str) -> Demo | None:
    try:
        model = context.runnable(name)
        problem = generate(model, DEMO_SIZE, 1)
        with faults_of("the demo"):
            model.load_problem(problem, {})
    except OvernightError:
        # Such as a missing extra: there is no point in a demo that cannot be solved.
        return None
    document = json.loads(problem)
    fields = document if isinstance(document, dict) else {}
    counted = (k for k, v in fields.items() if isinstance(v, list) and len(v) == DEMO_SIZE)
    return Demo(ModelInfo.of(model), view_of(model, problem, None, {}), next(counted, "items"))


def demo_file(
    context: TaskContext, name: str, size: int, seed: int, wanted: str
) -> tuple[str, Written]:
    """The format, and the file."""
    model = context.runnable(name, 404)
    with faults_in_field("format"):
        format = demo_format(model, wanted)
    problem = generate(model, size, seed)
    with faults_of("the demo"):
        return format, as_bytes(problem_written_as(model, problem, format))


def generate(model: AnyModel, size: int, seed: int) -> bytes:
    if (generator := model.options.get("generate")) is None:
        raise HttpError.of_field("model", f"model {model.name} has no demo data")
    with faults_in_field("size"), faults_of("the demo"):
        return model.problems.dump(generator(size, seed))
