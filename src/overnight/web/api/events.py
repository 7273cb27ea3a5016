"""The stream of events."""

from typing import Annotated

from fastapi import Header, Query
from starlette.responses import Response, StreamingResponse

from overnight.client.reports.events import last_event
from overnight.web.api.openapi import router_for
from overnight.web.event_feed import MAX_STREAMS
from overnight.web.http.errors import HttpError
from overnight.web.http.paging import LARGEST_SEQ
from overnight.web.service import CurrentService

router = router_for("Events")
_STREAM = {"description": "Server-sent events", "content": {"text/event-stream": {}}}


@router.get("/api/events", response_class=Response, responses={200: _STREAM})
def stream_events(
    service: CurrentService,
    batch: Annotated[str | None, Query(description="Only this batch's")] = None,
    after: Annotated[
        int | None, Query(ge=0, le=LARGEST_SEQ, description="An event's id. Default: from now")
    ] = None,
    last_event_id: Annotated[int | None, Header(ge=0, le=LARGEST_SEQ)] = None,
) -> Response:
    """`job` for each change of state, and `best` for a running job's better score.

    After a break, `Last-Event-ID` resumes with the next `job` event, on any server.
    """
    if service.feed.streams >= MAX_STREAMS:
        cause = f"this server has its limit of {MAX_STREAMS} event streams open"
        raise HttpError(429, cause, headers={"retry-after": "10"})
    batch_id = None if batch is None else service.client.batch(batch).id
    last = last_event(service.client)
    cursor = next(seq for seq in (last_event_id, after, last) if seq is not None)
    return StreamingResponse(
        # An id from the future is of another ledger, or of events that were pruned.
        service.feed.stream(batch_id, min(cursor, last), last),
        media_type="text/event-stream",
        headers={"x-accel-buffering": "no"},
    )
