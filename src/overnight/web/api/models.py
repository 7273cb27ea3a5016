"""What models can do without a job: describe themselves, make demo data, and score."""

from dataclasses import asdict
from typing import Annotated

from fastapi import Query
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from overnight.client.options import MAX_SEED
from overnight.web.api import downloads
from overnight.web.api.documents import (
    ModelList,
    ModelSummary,
    PublishedList,
    PublishedVersion,
    ScoreExplanation,
)
from overnight.web.api.openapi import FILE, router_for, takes
from overnight.web.http.requests import MAX_DEMO_SIZE, Scoring
from overnight.web.processes.served_models import ModelInfo
from overnight.web.service import FILES, CurrentService, LargeBody
from overnight.web.tasks import demos, solutions

router = router_for("Models")


@router.get("/api/models")
async def list_models(service: CurrentService) -> ModelList:
    """The models that this server was started with. A request can name no other."""
    models = (await service.current_models()).models
    return ModelList(models=[_summary(name, model) for name, model in models.items()])


@router.get("/api/published")
def list_published(
    service: CurrentService,
    model: Annotated[str | None, Query(description="Default: all")] = None,
) -> PublishedList:
    """The published versions, the newest first. No request can publish code, or read it."""
    found = (each for each in service.client.published() if model in (None, each.model))
    return PublishedList(published=[PublishedVersion(**asdict(each)) for each in found])


@router.get("/api/models/{model}/demo", response_class=Response, responses=FILE)
async def download_demo(
    service: CurrentService,
    model: str,
    size: Annotated[int, Query(ge=1, le=MAX_DEMO_SIZE)] = 100,
    seed: Annotated[int, Query(ge=0, le=MAX_SEED)] = 0,
    format: Annotated[str, Query(max_length=50)] = "json",
) -> Response:
    """A demo problem, as `overnight generate` prints it."""
    format, content = await service.run(FILES, demos.demo_file, model, size, seed, format)
    return await run_in_threadpool(downloads.attachment, f"{model}-demo", format, content)


@router.post("/api/score", openapi_extra=takes(Scoring))
async def score_solution(service: CurrentService, body: LargeBody) -> ScoreExplanation:
    """Score a solution and explain it, rule by rule, without solving."""
    return ScoreExplanation(**await service.run(FILES, solutions.scored, body))


def _summary(name: str, model: ModelInfo | None) -> ModelSummary:
    if model is None:
        return ModelSummary(name=name, reads=["json"], writes=["json"], has_demo=False, params=None)
    return ModelSummary(
        name=name,
        reads=list(dict.fromkeys([*model.reads, "json"])),
        writes=[*model.formats.written],
        has_demo=model.has_demo,
        params=model.params,
    )
