"""A model's demo data."""

from __future__ import annotations

import json
from dataclasses import dataclass

from overnight.client.inputs import faults_of
from overnight.core.model import AnyModel
from overnight.web.refusals import Refusal, blaming

# Large enough that the score is seen to climb, and small enough to take in at a glance.
SHOWCASE_SIZE = 120
SHOWCASE_TIME = "15s"


@dataclass(frozen=True)
class Showcase:
    """The demo on the first page. Solving it makes the same problem again."""

    model: AnyModel
    problem: bytes
    # What the size counts, such as "lessons".
    unit: str

    @classmethod
    def of(cls, model: AnyModel) -> Showcase:
        problem = generate(model, SHOWCASE_SIZE, 1)
        document = json.loads(problem)
        fields = document if isinstance(document, dict) else {}
        counted = (k for k, v in fields.items() if isinstance(v, list) and len(v) == SHOWCASE_SIZE)
        return cls(model, problem, next(counted, "items"))


def generate(model: AnyModel, size: int, seed: int) -> bytes:
    if (generator := model.options.get("generate")) is None:
        raise Refusal.of_field("model", f"model {model.name} has no demo data")
    with blaming("size"), faults_of("the demo"):
        return model.problems.dump(generator(size, seed))
