"""Dead letters: the ledger's jobs, and the broker's messages."""

from starlette.responses import Response

from overnight.client import maintenance
from overnight.web.api.batches import job_page
from overnight.web.api.documents import Affected, DeadMessage, DeadMessageList, JobPage
from overnight.web.api.openapi import router_for, takes
from overnight.web.http.errors import HttpError, faults_in_field
from overnight.web.http.paging import After, Limit
from overnight.web.http.requests import Requeue, RequeueMessages
from overnight.web.service import CurrentService, SmallBody

router = router_for("Dead letters")


@router.get("/api/dead", response_model=JobPage)
def list_dead(service: CurrentService, after: After = 0, limit: Limit = 100) -> Response:
    """Jobs that crashed too often to be run again."""
    return job_page(service.client, maintenance.dead_page(service.client, after, limit))


@router.post("/api/dead/requeue", openapi_extra=takes(Requeue))
def requeue_dead(service: CurrentService, body: SmallBody) -> Affected:
    """Queue dead letters again, each job from its best."""
    request = body.read(Requeue)
    if bool(request.ids) == request.all:
        raise HttpError.of_field("ids", 'give either the ids to requeue or "all": true')
    with faults_in_field("ids"):
        ids = [service.client.find(id).id for id in request.ids or ()]
    return Affected(affected=maintenance.requeue_dead(service.client, ids or None))


@router.get("/api/dead/messages")
def list_dead_messages(service: CurrentService) -> DeadMessageList:
    """What is in the broker's dead-letter queue. Nothing, if the server has no broker."""
    letters = service.broker.dead_letters() if service.broker else []
    messages = [DeadMessage(**maintenance.message_document(letter)) for letter in letters]
    return DeadMessageList(messages=messages)


@router.post("/api/dead/messages/requeue", openapi_extra=takes(RequeueMessages))
def requeue_dead_messages(service: CurrentService, body: SmallBody) -> Affected:
    """Move messages back to the queues that they came from."""
    ids = set(body.read(RequeueMessages).ids)
    return Affected(affected=len(service.broker.requeue(ids)) if service.broker else 0)
