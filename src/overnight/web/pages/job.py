"""One job."""

from typing import Annotated, Any

from fastapi import APIRouter, Header
from starlette.responses import Response

from overnight.client.formats import output_format, output_formats
from overnight.core.job import State
from overnight.ledger import listings, queries, workers
from overnight.ledger.records import BatchRecord, JobRecord
from overnight.ledger.transaction import Transaction
from overnight.web.pages.attempts import attempts_in
from overnight.web.pages.chart import MOST_POINTS, chart
from overnight.web.pages.rendering import page
from overnight.web.pages.views import View, view_of
from overnight.web.paging import After, after_jobs
from overnight.web.service import Served, Service

CHILDREN_SHOWN = 50
ATTEMPTS_SHOWN = 20
# A larger problem's view follows the page, since drawing it takes the model a while.
PROMPT_VIEW_BYTES = 50_000

router = APIRouter()


@router.get("/jobs/{id}")
def job(
    service: Served,
    id: str,
    after: After = 0,
    overnight_view: Annotated[str | None, Header()] = None,
) -> Response:
    """An open page says in a header which view it has, and is not sent that one again."""
    facts = service.ledger.read(_read, id, after)
    record, leader = facts["job"], facts["leader"]
    version = f"{record.state is State.DONE}:{leader.score}"
    view = None
    if overnight_view is None and facts.pop("size") > PROMPT_VIEW_BYTES:
        version = "pending"
    elif overnight_view != version:
        view = _view(service, record, facts["batch"])
    model = service.client.known_model(record.model)
    return page(
        service,
        "job.html",
        after=after,
        view=view,
        version=version,
        formats=output_formats(model, record.format),
        own_format=output_format(model, record.format, None),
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
        "size": listings.problem_size(tx, job.id),
    }


def _view(service: Service, job: JobRecord, batch: BatchRecord) -> View:
    problem, best = service.ledger.read(
        lambda tx: (queries.problem(tx, job.id), queries.solution(tx, job.id))
    )
    model = service.client.known_model(job.model)
    return view_of(model, problem, best.body if best else None, batch.params)
