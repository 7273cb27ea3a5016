"""Following the ledger's events, and the scores of running jobs."""

from __future__ import annotations

from overnight.client.base import BaseClient
from overnight.ledger.reads import listings, queries
from overnight.ledger.reads.records import EventRecord, JobRecord

# One read gives at most this many, so after a full one there may be more.
MOST_EVENTS = queries.PAGE


def last_event(client: BaseClient) -> int:
    return client.ledger.read(queries.last_event)


def events_after(client: BaseClient, after: int, batch_id: str | None) -> list[EventRecord]:
    return client.ledger.read(queries.events_after, after, batch_id)


class Changes:
    """A better score is no event, so it is found by comparing each read with the one before."""

    def __init__(self, client: BaseClient) -> None:
        self._ledger = client.ledger
        self._scores: dict[str, str | None] = {}

    def read(self, after: int) -> tuple[list[EventRecord], list[JobRecord]]:
        """The events after the one given, and the running jobs whose scores have changed."""
        events, running = self._ledger.read(
            lambda tx: (queries.events_after(tx, after), listings.running(tx))
        )
        before, self._scores = self._scores, {job.id: job.score for job in running}
        return events, [job for job in running if job.score != before.get(job.id)]
