"""A worker's whole business with the ledger, in one transaction and so in one synced commit."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from sqlalchemy import and_, bindparam, exists, false, or_, select, update

from overnight.core.job import UNFINISHED, State
from overnight.core.outcomes import Delegated
from overnight.ledger import deadlines, families, leases, workers
from overnight.ledger.leases import Claim, Lease, Progress
from overnight.ledger.prepared import Prepared
from overnight.ledger.schema import in_state, jobs
from overnight.ledger.transaction import Row, Transaction
from overnight.ledger.transitions import Reason, lock, lock_and_read, lock_if_free, lock_soon
from overnight.ledger.workers import Worker

_LAPSED = and_(in_state(State.RUNNING), jobs.c.lease_until < bindparam("now"))
_TIMED_OUT = and_(in_state(State.WAITING), jobs.c.wait_until < bindparam("now"))
_PARKED_TOO_LONG = deadlines.parked_too_long(bindparam("now"))
_OVERDUE = Prepared(
    select(jobs.c.id, jobs.c.root_id)
    .where(_LAPSED)
    .union_all(select(jobs.c.id, jobs.c.root_id).where(_TIMED_OUT))
)
_HELD = Prepared(
    select(jobs.c.id, jobs.c.root_id, jobs.c.token, jobs.c.stop_requested).where(
        in_state(State.RUNNING), jobs.c.worker_id == bindparam("worker")
    )
)
_EXTEND = (
    update(jobs)
    .where(in_state(State.RUNNING), jobs.c.worker_id == bindparam("worker"))
    .values(lease_until=bindparam("until"))
)
SLOW_SECONDS = 1.0
HEAVY_BYTES = 2**20


@dataclass
class Answer:
    claims: list[Claim] = field(default_factory=list)
    # Leases that have gone stale. Whatever came with them was refused.
    lost: set[Lease] = field(default_factory=set)
    stop: set[Lease] = field(default_factory=set)
    # By job id, under a deadline: the seconds that it may still take.
    allowances: dict[str, float] = field(default_factory=dict)
    # After a beat: the ledger's time from which this worker may take lapsed jobs.
    trusted_from: float | None = None


def exchange(
    tx: Transaction,
    worker: Worker,
    progress: Sequence[Progress] = (),
    *,
    free: int = 0,
    beat: bool = False,
) -> Answer:
    """Save and renew, then tidy up if this is a beat, then claim a job for each free slot."""
    answer, timed, began = Answer(), [], time.monotonic()
    found: list[Row] | None = None
    for item in sorted(progress, key=lambda item: item.lease.root_id):
        lease = item.lease
        if lease.root_id != lease.job_id:
            lock_soon(tx, lease.root_id)
        if free and not beat and len(progress) == 1 and lease.root_id == lease.job_id:
            # No other lock is to be waited for, so the next job can come in the same round trip.
            line = leases.next_in_line(worker.models, worker.pool, free)
            job, found = lock_and_read(tx, lease.job_id, line)
        else:
            job = lock(tx, lease.job_id)
        if (job := leases.save(tx, worker, job, item)) is None:
            answer.lost.add(lease)
        elif item.outcome is None:
            if job.stop_requested:
                answer.stop.add(lease)
            if job.due is not None:
                timed.append(job.id)
    if any(map(_is_heavy, progress)):
        tx.flush()
    if (took := time.monotonic() - began) > SLOW_SECONDS:
        # Making 100,000 parts may outlast a lease, which would then be lapsed as it is committed.
        tx.run(_EXTEND, worker=worker.id, until=tx.now + took + worker.lease)
    if beat:
        answer.trusted_from = workers.beat(tx, worker)
        _tidy(tx, rescue=tx.now >= answer.trusted_from)
    if tx.wake_workers or any(event["reason"] == Reason.RECOVERED for event in tx.events):
        # This transaction has changed the queue since.
        found = None
    answer.claims = leases.claim(tx, worker, free, found)
    timed += [claim.lease.job_id for claim in answer.claims if claim.has_deadline]
    answer.allowances = deadlines.allowances(tx, worker, timed)
    return answer


@dataclass(frozen=True)
class Glance:
    has_work: bool
    has_orders: bool
    needs_tidying: bool


def glance(
    tx: Transaction,
    worker: Worker,
    held: Collection[Lease],
    stopping: Collection[Lease],
    trusted_from: float,
) -> Glance:
    """Whether an exchange is called for. It only reads, so idle workers never block a writer."""
    has_orders = False
    if held:
        current = {row.token: row.stop_requested for row in tx.rows(_HELD, worker=worker.id)}
        has_orders = any(
            lease.token not in current or (current[lease.token] and lease not in stopping)
            for lease in held
        )
    work, lapsed, overdue = tx.rows(_news(worker.models, worker.pool), now=tx.now)[0]
    return Glance(bool(work), has_orders, bool(overdue or (lapsed and tx.now >= trusted_from)))


def expects_work(tx: Transaction, worker: Worker) -> bool:
    """Whether any job of the worker's models is unfinished, and so may still come to it."""
    ours = jobs.c.model.in_(worker.models), workers.in_pool(worker.pool)
    return any(
        tx.row(select(jobs.c.seq).where(in_state(state), *ours).limit(1)) for state in UNFINISHED
    )


def abandon(tx: Transaction, worker_id: str) -> None:
    """Forget a worker that is known to have exited, and free its jobs without waiting a lease."""
    for held in tx.rows(_HELD, worker=worker_id):
        lock(tx, held.root_id or held.id)
        job: Row = lock(tx, held.id)
        if job.state == State.RUNNING and job.token == held.token:
            leases.lapse(tx, job)
    workers.remove(tx, worker_id)


def _is_heavy(progress: Progress) -> bool:
    size = len(progress.best.body) if progress.best else 0
    return size > HEAVY_BYTES or isinstance(progress.outcome, Delegated)


def _tidy(tx: Transaction, *, rescue: bool) -> None:
    deadlines.finish_parked(tx)
    for overdue in tx.rows(_OVERDUE, now=tx.now):
        # A locked job is being written, perhaps by its holder, and waiting would delay our own
        # renewals. Read it again under the lock, since it may have been renewed meanwhile.
        if overdue.root_id and not lock_if_free(tx, overdue.root_id):
            continue
        if (job := lock_if_free(tx, overdue.id)) is None:
            continue
        if rescue and job.state == State.RUNNING and job.lease_until < tx.now:
            leases.lapse(tx, job)
        elif job.state == State.WAITING and (job.wait_until or tx.now) < tx.now:
            families.time_out(tx, job)


@lru_cache(maxsize=32)
def _news(models: tuple[str, ...], pool: str | None) -> Prepared:
    queued = in_state(State.QUEUED), workers.in_pool(pool)
    return Prepared(
        select(
            or_(false(), *(exists().where(*queued, jobs.c.model == model) for model in models)),
            exists().where(_LAPSED),
            exists().where(_TIMED_OUT) | exists().where(_PARKED_TOO_LONG),
        )
    )
