"""The first page: a demo to solve, files to upload, and data to generate."""

from functools import lru_cache

from fastapi import APIRouter
from starlette.responses import Response

from overnight.core.errors import OvernightError
from overnight.core.model import AnyModel
from overnight.web.demos import SHOWCASE_SIZE, SHOWCASE_TIME, Showcase
from overnight.web.pages.rendering import page
from overnight.web.pages.views import View, view_of
from overnight.web.service import Served, Service

router = APIRouter()


@router.get("/")
def start(service: Served, demo: str | None = None) -> Response:
    demos = demos_of(service)
    showcase, view = demos.get(demo or "") or next(iter(demos.values()), (None, None))
    # A file's kind never picks a composite, unless there is no other model.
    pickable = [model for model in service.loaded if not model.parts or len(service.models) == 1]
    formats = {format for model in pickable for format in model.options.get("readers", {})}
    return page(
        service,
        "start.html",
        demos=[found[0] for found in demos.values()],
        showcase=showcase,
        view=view,
        demo_size=SHOWCASE_SIZE,
        demo_time=SHOWCASE_TIME,
        formats=sorted({*formats, "json"}),
    )


def demos_of(service: Service) -> dict[str, tuple[Showcase, View]]:
    """Those with something to look at come first."""
    able = [model for model in service.loaded if "generate" in model.options]
    able.sort(key=lambda model: "view" not in model.options)
    # A composite of another model on offer would show the same demo twice.
    own = (model for model in able if not any(part in able for part in model.parts))
    return {model.name: found for model in own if (found := _showcase(model))}


@lru_cache(maxsize=64)
def _showcase(model: AnyModel) -> tuple[Showcase, View] | None:
    try:
        showcase = Showcase.of(model)
        model.load_problem(showcase.problem, {})
    except OvernightError:
        # Such as a missing extra: there is no point in a demo that cannot be solved.
        return None
    return showcase, view_of(model, showcase.problem, None, {})
