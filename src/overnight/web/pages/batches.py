"""The list of batches, and one batch."""

from collections.abc import Sequence
from typing import Any, Literal

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from overnight.client import forecast
from overnight.client.files.formats import Formats
from overnight.client.notices import about_results
from overnight.client.status import deadline_outlook
from overnight.core.job import State
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs import code_versions
from overnight.ledger.reads import listings, queries
from overnight.ledger.reads.records import JobRecord
from overnight.web.http.paging import After, after_batches, after_jobs
from overnight.web.pages.rendering import page
from overnight.web.pages.timeline import timeline
from overnight.web.service import Served

BATCHES_SHOWN = 20
JOBS_SHOWN = 50

router = APIRouter()


@router.get("/batches")
def batches(service: Served, after: str | None = None) -> Response:
    def read(tx: Transaction) -> dict[str, Any]:
        found, running = listings.batches_after(tx, after, BATCHES_SHOWN + 1), listings.running(tx)
        shown = found[:BATCHES_SHOWN]
        batches = [forecast.progress(tx, batch, running) for batch in shown]
        return {
            "batches": batches,
            "names": listings.first_names(tx, [batch.id for batch in shown]),
            "stranded": {
                each.batch.id
                for each in batches
                if each.standing.ended_at is None and not each.running
                if code_versions.stranded(tx, each.batch.id)
            },
            "next": after_batches(found, BATCHES_SHOWN),
        }

    return page(service, "batches.html", after=after, **service.ledger.read(read))


@router.get("/batches/{id}")
async def batch(
    service: Served,
    id: str,
    show: State | Literal["infeasible"] | None = None,
    after: After = 0,
) -> Response:
    record = await run_in_threadpool(service.ledger.read, queries.batch, id)

    def read(tx: Transaction) -> dict[str, Any]:
        progress = forecast.progress(tx, record, listings.running(tx))
        found = listings.jobs_after(
            tx,
            record.id,
            after,
            JOBS_SHOWN + 1,
            state=show if isinstance(show, State) else None,
            not_feasible=show == "infeasible",
        )
        return {
            "progress": progress,
            "name": listings.first_names(tx, [record.id]).get(record.id, record.id),
            "jobs": found[:JOBS_SHOWN],
            "next": after_jobs(found, JOBS_SHOWN),
            "stranded": code_versions.stranded(tx, id),
            "timeline": timeline(tx, record.id, progress.running),
        }

    formats = await service.formats_of(record.model)

    def draw() -> Response:
        facts = service.ledger.read(read)
        return page(
            service,
            "batch.html",
            batch=record,
            show=show,
            after=after,
            outlook=deadline_outlook(service.ledger, record),
            about_results=about_results(service.ledger, id),
            formats=_formats_for_all(formats, facts["jobs"]),
            **facts,
        )

    return await run_in_threadpool(draw)


def _formats_for_all(formats: Formats, jobs: Sequence[JobRecord]) -> list[str]:
    each = [formats.for_input(kind) for kind in {job.format for job in jobs} or {"json"}]
    return [format for format in each[0] if all(format in formats for formats in each)]
