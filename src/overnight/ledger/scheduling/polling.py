"""What a worker asks between exchanges. It only reads, so idle workers never block a writer."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import case, exists, false, or_, select

from overnight.core.job import UNFINISHED, State
from overnight.ledger.db.prepared import Prepared
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs import recovery
from overnight.ledger.jobs.leases import Lease
from overnight.ledger.scheduling import deadlines, queue, workers
from overnight.ledger.scheduling.shared_cache import is_recent
from overnight.ledger.scheduling.workers import Line, Worker
from overnight.ledger.schema import in_state, jobs


@dataclass(frozen=True)
class PollResult:
    has_work: bool
    # A job that it holds was stopped, cancelled or taken from it.
    has_stops: bool
    needs_recovery: bool
    # Running jobs that should give way, each with the id of the job that needs its slot.
    to_park: dict[Lease, str]


def poll(
    tx: Transaction,
    worker: Worker,
    held: Collection[Lease],
    stopping: Collection[Lease],
    trusted_from: float,
    parkable: Collection[Lease] = (),
) -> PollResult:
    """Whether an exchange is called for."""
    has_stops = False
    if held:
        current = {row.token: row.stop_requested for row in tx.rows(queue.HELD, worker=worker.id)}
        has_stops = any(
            lease.token not in current or (current[lease.token] and lease not in stopping)
            for lease in held
        )
    work, lapsed, overdue = tx.rows(_pending(worker.lines, worker.pool), now=tx.now)[0]
    needs_recovery = bool(overdue or (lapsed and tx.now >= trusted_from))
    to_park = queue.to_park(tx, worker, parkable) if work else {}
    return PollResult(bool(work), has_stops, needs_recovery, to_park)


def expects_work(tx: Transaction, worker: Worker) -> bool:
    """Whether any job that the worker could run is unfinished, and so may still come to it."""
    # A race's lanes speak for it.
    unfinished = select(jobs.c.seq).where(~jobs.c.is_race, workers.in_pool(worker.pool)).limit(1)
    return any(
        tx.finds(unfinished.where(in_state(state), workers.needs(line)))
        for state in UNFINISHED
        for line in worker.lines
    )


def has_queued(tx: Transaction, worker: Worker, models: Collection[str]) -> bool:
    """Of any version."""
    queued = in_state(State.QUEUED), jobs.c.model.in_(models), workers.in_pool(worker.pool)
    return tx.finds(select(jobs.c.seq).where(*queued).limit(1))


@lru_cache(maxsize=32)
def _pending(lines: tuple[Line, ...], pool: str | None) -> Prepared[tuple[bool, bool, bool]]:
    in_pool = workers.in_pool(pool)
    return Prepared(
        select(
            or_(false(), *(exists().where(workers.in_line(line), in_pool) for line in lines)),
            case(
                (exists().where(is_recent(recovery.NO_LAPSES)), false()),
                else_=exists().where(recovery.LAPSED),
            ),
            exists().where(recovery.TIMED_OUT) | exists().where(deadlines.PARKED_TOO_LONG),
        ),
        tuple[bool, bool, bool],
    )
