"""The first page: a demo to solve, files to upload, and data to generate."""

from weakref import WeakKeyDictionary

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from overnight.web.http.errors import Refusal
from overnight.web.pages.rendering import page
from overnight.web.processes.pool import Busy, Turn
from overnight.web.processes.served_models import Offer
from overnight.web.service import PROMPTLY, Served, Service
from overnight.web.tasks.demos import SHOWCASE_SIZE, SHOWCASE_TIME, Showcase, showcase

router = APIRouter()

# With the offer that they were made for.
_showcases = WeakKeyDictionary[Service, tuple[Offer, dict[str, Showcase]]]()


@router.get("/")
async def start(service: Served, demo: str | None = None) -> Response:
    demos = await demos_of(service, PROMPTLY)
    offer = service.offer
    # A file's kind never picks a composite, unless there is no other model.
    pickable = [model for model in offer.loaded if not model.parts or len(offer.models) == 1]
    return await run_in_threadpool(
        page,
        service,
        "start.html",
        offer=offer,
        demos=list(demos.values()),
        showcase=demos.get(demo or "") or next(iter(demos.values()), None),
        demo_size=SHOWCASE_SIZE,
        demo_time=SHOWCASE_TIME,
        formats=sorted({"json", *(format for model in pickable for format in model.reads)}),
    )


async def demos_of(service: Service, turn: Turn) -> dict[str, Showcase]:
    """Those with something to look at come first. They are made again after an edit."""
    made_for, earlier = _showcases.get(service, (None, {}))
    if made_for and made_for.is_current():
        return earlier
    offer = await service.current_offer(turn)
    able = {model.name: model for model in offer.loaded if model.has_demo}
    demos = {}
    for model in sorted(able.values(), key=lambda model: not model.has_view):
        # A composite of another model on offer would show the same demo twice.
        if able.keys() & model.parts:
            continue
        try:
            if found := await service.run(turn, showcase, model.name):
                demos[model.name] = found
        except Busy:
            return earlier
        except Refusal:
            continue
    _showcases[service] = offer, demos
    return demos
