"""Workers and dead letters."""

from fastapi import APIRouter
from starlette.responses import Response

from overnight.client import maintenance
from overnight.client.reports import cluster
from overnight.web.http.paging import After
from overnight.web.pages.rendering import page
from overnight.web.service import CurrentService

DEAD_SHOWN = 50

router = APIRouter()


@router.get("/workers")
def live_workers(service: CurrentService) -> Response:
    found, demand = cluster.assignments_and_demand(service.client)
    in_use = sum(map(len, found.held.values()))
    return page(service, "workers.html", in_use=in_use, demand=demand, **vars(found))


@router.get("/dead")
def dead_letters(service: CurrentService, after: After = 0) -> Response:
    dead = maintenance.dead_page(service.client, after, DEAD_SHOWN)
    return page(service, "dead.html", jobs=dead.items, after=after, next=dead.next)


@router.get("/dead/messages")
def dead_messages(service: CurrentService) -> Response:
    """A page apart, and not a live one, since every look browses the broker's whole queue."""
    letters = service.broker.dead_letters() if service.broker else []
    return page(service, "dead_messages.html", letters=letters[:DEAD_SHOWN], total=len(letters))
