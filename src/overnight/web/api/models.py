"""What models can do without a job: describe themselves, make demo data, and score."""

from typing import Annotated

import pydantic_core
from fastapi import Query
from starlette.responses import Response

from overnight.client.explanation import explain_files
from overnight.client.formats import demo_format, output_formats, problem_written_as
from overnight.client.inputs import read_problem
from overnight.client.options import MAX_SEED
from overnight.core.model import AnyModel
from overnight.core.source import Source
from overnight.web import demos, downloads
from overnight.web.api.describing import FILE, router_for, takes
from overnight.web.api.documents import ModelList, ModelSummary, ScoreExplanation
from overnight.web.refusals import Refusal, blaming
from overnight.web.requests import MAX_DEMO_SIZE, Scoring
from overnight.web.service import LargeBody, Served

router = router_for("Models")


@router.get("/api/models")
def list_models(service: Served) -> ModelList:
    """The models that this server was started with. A request can name no other."""
    return ModelList(models=[_summary(name, model) for name, model in service.models.items()])


@router.get("/api/models/{model}/demo", response_class=Response, responses=FILE)
def download_demo(
    service: Served,
    model: str,
    size: Annotated[int, Query(ge=1, le=MAX_DEMO_SIZE)] = 100,
    seed: Annotated[int, Query(ge=0, le=MAX_SEED)] = 0,
    format: Annotated[str, Query(max_length=50)] = "json",
) -> Response:
    """A demo problem, as `overnight generate` prints it."""
    found = service.runnable(model, 404)
    with blaming("format"):
        format = demo_format(found, format)
    content = problem_written_as(found, demos.generate(found, size, seed), format)
    return downloads.attachment(f"{found.name}-demo", format, content)


@router.post("/api/score", openapi_extra=takes(Scoring))
def score_solution(service: Served, body: LargeBody) -> ScoreExplanation:
    """Score a solution and explain it, rule by rule, without solving."""
    request = body.read(Scoring)
    model, params = service.runnable(request.model), request.params or {}
    if model.objective is None:
        raise Refusal.of_field("model", f"{model.name} has no objective, so nothing to score")
    with blaming("params"):
        model.read_params(params)
    problem = Source("problem.json", pydantic_core.to_json(request.problem), params)
    with blaming("problem"):
        read_problem(model, problem)
    solution = None
    if request.solution is not None:
        solution = Source("solution.json", pydantic_core.to_json(request.solution), params)
    with blaming("solution"):
        return ScoreExplanation(**explain_files(model, problem, solution).document())


def _summary(name: str, model: AnyModel | None) -> ModelSummary:
    options = model.options if model else {}
    params = options.get("params")
    return ModelSummary(
        name=name,
        reads=list(dict.fromkeys([*options.get("readers", {}), "json"])),
        writes=output_formats(model),
        has_demo="generate" in options,
        params=params.model_json_schema() if params else None,
    )
