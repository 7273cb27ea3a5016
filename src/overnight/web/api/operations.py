"""For those who run the system: workers, demand, metrics and health."""

from typing import Annotated

from fastapi import Query
from starlette.responses import PlainTextResponse, Response

from overnight.core.errors import LedgerError
from overnight.ledger.reads import listings, queries
from overnight.ledger.scheduling import demand, workers
from overnight.web.api import metrics
from overnight.web.api.documents import Demand, Health, WorkerList, WorkerSummary
from overnight.web.api.openapi import router_for
from overnight.web.http.errors import Refusal
from overnight.web.service import Served

router = router_for("Operations")


@router.get("/api/workers")
def list_workers(service: Served) -> WorkerList:
    """The live workers."""
    running = service.ledger.read(listings.running)
    return WorkerList(
        workers=[
            WorkerSummary(
                id=worker.id,
                slots=worker.slots,
                models=[*worker.models],
                versions={model: [*each] for model, each in worker.versions.items()},
                started_at=worker.started_at,
                seen_at=worker.seen_at,
                jobs=[job.id for job in running if job.worker_id == worker.id],
            )
            for worker in service.ledger.read(workers.live)
        ]
    )


@router.get("/api/demand")
def get_demand(
    service: Served,
    model: Annotated[list[str] | None, Query(description="Repeatable. Default: all")] = None,
) -> Demand:
    """The slots that unfinished work needs, for an autoscaler."""
    read = service.ledger.read
    for name in set(model or ()) - service.names_with_parts:
        raise service.offer.no_such_model(name, 404)
    tickets = read(demand.tickets, model or None)
    if not model:
        return Demand(demand=read(demand.slots), tickets=tickets, models=read(demand.by_model))
    each = {name: read(demand.slots, [name]) for name in set(model)}
    # A composite's demand includes its parts', so several models' is not a plain sum.
    total = read(demand.slots, model) if len(each) > 1 else each[model[0]]
    return Demand(demand=total, tickets=tickets, models=each)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(service: Served) -> Response:
    """For Prometheus."""
    return Response(metrics.exposition(service), media_type="text/plain; version=0.0.4")


@router.get("/healthz")
def get_health(service: Served) -> Health:
    """Whether the ledger answers. It needs no token."""
    try:
        with service.ledger.without_retries():
            service.ledger.read(queries.ledger_id)
    except LedgerError:
        # Anyone may ask, so the ledger's address stays out of the answer.
        raise Refusal(503, "the ledger is away") from None
    return Health(status="ok")
