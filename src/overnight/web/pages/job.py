"""One job."""

from typing import Annotated, Any

from fastapi import APIRouter, Header
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from overnight.core.job import State
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs import code_versions
from overnight.ledger.jobs.code_versions import Stranded
from overnight.ledger.reads import listings, queries
from overnight.ledger.reads.records import BatchRecord, JobRecord
from overnight.ledger.scheduling import workers
from overnight.web.http.errors import Refusal
from overnight.web.http.paging import After, after_jobs
from overnight.web.pages.attempts import attempts_in
from overnight.web.pages.chart import MOST_POINTS, chart
from overnight.web.pages.rendering import page
from overnight.web.processes.pool import Busy, Turn
from overnight.web.processes.process import TooSlow
from overnight.web.service import PROMPTLY, Served, Service
from overnight.web.tasks.views import View, job_view

CHILDREN_SHOWN = 50
ATTEMPTS_SHOWN = 20
# A larger problem's view follows the page, since drawing it takes the model a while.
PROMPT_VIEW_BYTES = 50_000
_LATER = Turn("views", wait=10)

router = APIRouter()


@router.get("/jobs/{id}")
async def job(
    service: Served,
    id: str,
    after: After = 0,
    overnight_view: Annotated[str | None, Header()] = None,
) -> Response:
    """An open page says in a header which view it has, and is not sent that one again."""
    facts = await run_in_threadpool(service.ledger.read, _read, id, after)
    record, leader = facts["job"], facts["leader"]
    formats = await service.formats_of(record.model)
    version = f"{record.state is State.DONE}:{leader.score}"
    view = None
    if overnight_view != version:
        is_first = overnight_view is None
        if not (is_first and facts["size"] > PROMPT_VIEW_BYTES):
            view = await _view(service, record, facts["batch"], is_first=is_first)
        version = version if view else "pending"
    return await run_in_threadpool(
        page,
        service,
        "job.html",
        after=after,
        view=view,
        version=version,
        formats=formats.for_input(record.format),
        own_format=formats.choose(record.format, None),
        **facts,
    )


def _read(tx: Transaction, id: str, after: int) -> dict[str, Any]:
    job = queries.job(tx, id)
    leader = listings.leader(tx, job)
    children = queries.children_page(tx, job.id, after, CHILDREN_SHOWN + 1)
    live = workers.serving(tx, job.batch_id) if job.state is State.QUEUED else []
    bests = listings.improvements(tx, leader.id, MOST_POINTS)
    return {
        "job": job,
        "leader": leader,
        "batch": queries.batch(tx, job.batch_id),
        "parent": job.parent_id and queries.job(tx, job.parent_id),
        "children": children[:CHILDREN_SHOWN],
        "next": after_jobs(children, CHILDREN_SHOWN),
        "chart": chart(bests, leader.spent, leader.time_left),
        "attempts": attempts_in(queries.history(tx, job.id))[-ATTEMPTS_SHOWN:],
        "logs": [*queries.job_logs(tx, job.id).items()][-ATTEMPTS_SHOWN:],
        "is_served": any(job.model in worker.models for worker in live),
        "stranded": _stranded(tx, job),
        "size": listings.problem_size(tx, job.id),
    }


def _stranded(tx: Transaction, job: JobRecord) -> list[Stranded]:
    """What holds up this job or, for a parent, perhaps its children."""
    if job.state not in (State.QUEUED, State.WAITING):
        return []
    return [
        each
        for each in code_versions.stranded(tx, job.batch_id)
        if job.state is State.WAITING
        or (each.model == job.model and job.version in (None, each.version))
    ]


async def _view(
    service: Service, job: JobRecord, batch: BatchRecord, *, is_first: bool
) -> View | None:
    """None if the page is to ask again: it comes without its view rather than late."""
    try:
        return await service.run(PROMPTLY if is_first else _LATER, job_view, job, batch.params)
    except Busy:
        return None
    except Refusal as refusal:
        is_hasty = is_first and isinstance(refusal, TooSlow)
        return None if is_hasty else View(False, failure=str(refusal))
