"""Workers and dead letters."""

from typing import Any

from fastapi import APIRouter
from starlette.responses import Response

from overnight.ledger.db.transaction import Transaction
from overnight.ledger.reads import listings, queries
from overnight.ledger.scheduling import demand, workers
from overnight.web.http.paging import After, after_jobs
from overnight.web.pages.rendering import page
from overnight.web.service import Served

DEAD_SHOWN = 50

router = APIRouter()


@router.get("/workers")
def live_workers(service: Served) -> Response:
    def read(tx: Transaction) -> dict[str, Any]:
        live, running = workers.live(tx), listings.running(tx)
        held = {worker.id: [j for j in running if j.worker_id == worker.id] for worker in live}
        return {
            "workers": live,
            "held": held,
            "in_use": sum(map(len, held.values())),
            "stranded": [job for job in running if job.worker_id not in held],
            "demand": demand.slots(tx),
        }

    return page(service, "workers.html", **service.ledger.read(read))


@router.get("/dead")
def dead_letters(service: Served, after: After = 0) -> Response:
    found = service.ledger.read(queries.dead_page, after, DEAD_SHOWN + 1)
    next = after_jobs(found, DEAD_SHOWN)
    return page(service, "dead.html", jobs=found[:DEAD_SHOWN], after=after, next=next)


@router.get("/dead/messages")
def dead_messages(service: Served) -> Response:
    """A page apart, and not a live one, since every look browses the broker's whole queue."""
    letters = service.broker.dead_letters() if service.broker else []
    return page(service, "dead_messages.html", letters=letters[:DEAD_SHOWN], total=len(letters))
