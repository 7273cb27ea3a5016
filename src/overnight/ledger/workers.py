"""Which workers are alive, and which jobs each may take."""

from __future__ import annotations

from dataclasses import dataclass

from sqlalchemy import ColumnElement, bindparam, delete, select, true

from overnight.core.limits import LEASE_SECONDS
from overnight.ledger.prepared import Prepared, upsert
from overnight.ledger.records import WorkerRecord
from overnight.ledger.schema import jobs, pool_batches, workers
from overnight.ledger.transaction import Transaction

BEATS_PER_LEASE = 5
# As fractions of a lease. A worker that misses two beats is no longer counted on.
SILENCE = 0.5
# A newcomer may have started just as an outage ended. The others renew well within this.
NEWCOMER_WAIT = 0.3

_SAVE = upsert(workers)
_LAST_BEAT = Prepared(select(workers).where(workers.c.id == bindparam("id")))
_LIVE = (
    select(workers)
    .where(workers.c.seen_at + SILENCE * workers.c.lease >= bindparam("now"))
    .order_by(workers.c.started_at)
)


@dataclass(frozen=True)
class Worker:
    id: str
    slots: int
    models: tuple[str, ...]
    # A worker of a local pool takes only that pool's batches.
    pool: str | None = None
    lease: float = LEASE_SECONDS


def beat(tx: Transaction, worker: Worker) -> float:
    """Record that the worker is alive. Gives the time from which it may take lapsed jobs.

    After an outage or a sleep every lease looks lapsed, though its holder is about to renew it.
    So a worker that sees a gap in its own beats waits one whole lease first.
    """
    last = tx.row(_LAST_BEAT, id=worker.id)
    if last is None:
        trusted_from = tx.now + NEWCOMER_WAIT * worker.lease
    elif abs(tx.now - last.seen_at) > SILENCE * worker.lease:
        trusted_from = tx.now + worker.lease
    else:
        trusted_from = last.trusted_from
    tx.defer(
        _SAVE,
        id=worker.id,
        slots=worker.slots,
        models=list(worker.models),
        pool=worker.pool,
        lease=worker.lease,
        started_at=last.started_at if last else tx.now,
        seen_at=tx.now,
        trusted_from=trusted_from,
    )
    return trusted_from


def remove(tx: Transaction, worker_id: str) -> None:
    tx.run(delete(workers).where(workers.c.id == worker_id))


def live(tx: Transaction) -> list[WorkerRecord]:
    return [
        WorkerRecord(row.id, row.slots, row.models, row.pool, row.started_at, row.seen_at)
        for row in tx.rows(_LIVE, now=tx.now)
    ]


def serving(tx: Transaction, batch_id: str) -> list[WorkerRecord]:
    """The live workers that may take this batch's jobs, if they have the model."""
    pools = select(pool_batches.c.pool).where(pool_batches.c.batch_id == batch_id)
    allowed = {None, *tx.run(pools).scalars()}
    return [worker for worker in live(tx) if worker.pool in allowed]


def in_pool(pool: str | None) -> ColumnElement[bool]:
    if pool is None:
        return true()
    # Written as a test on each job, so that the planner keeps to the queue's own index.
    own = pool_batches.c.pool == pool, pool_batches.c.batch_id == jobs.c.batch_id
    return select(pool_batches.c.pool).where(*own).scalar_subquery().is_not(None)
