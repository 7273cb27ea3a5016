"""Finding a batch or a job, for commands that submit nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from overnight.core.errors import NotFound

if TYPE_CHECKING:
    from overnight.client.batch import Batch
    from overnight.client.client import Client
    from overnight.client.job import Job
    from overnight.client.records import JobRecord

BROKER_ALONE = (
    "With a broker alone, workers share no ledger, so their jobs cannot be shown, stopped or "
    "cancelled from here: every request that was sent will be solved. "
    "For that, give the workers and this command the same --db."
)


@contextmanager
def open_existing(db: str | None, broker: str | None = None) -> Iterator[Client]:
    """Never creates a ledger. With a broker alone the default one may still hold earlier work."""
    from overnight.client.client import open_client

    try:
        with open_client(db) as client:
            yield client
    except NotFound as error:
        if broker and not db:
            raise NotFound(f"{error}\n{BROKER_ALONE}") from None
        raise


def find(client: Client, id: str) -> Batch | Job:
    try:
        return client.find(id)
    except NotFound:
        raise NotFound(
            f"no batch or job has the id '{id}' in {client.address.name}: "
            "`overnight status` lists the batches, and `overnight status BATCH` their jobs' ids"
        ) from None


def jobs_of(client: Client, id: str) -> list[JobRecord]:
    from overnight.client.batch import Batch

    found = find(client, id)
    return [job.record for job in found] if isinstance(found, Batch) else [found.record]
