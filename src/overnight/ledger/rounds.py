"""A worker's whole business with the ledger, in one transaction and so in one synced commit."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from sqlalchemy import and_, bindparam, case, exists, false, func, or_, select, update

from overnight.core.job import UNFINISHED, State
from overnight.core.limits import LEAST_LEASE_SECONDS
from overnight.core.outcomes import Delegated
from overnight.ledger import claims, deadlines, families, leases, workers
from overnight.ledger.claims import Claim
from overnight.ledger.leases import Lease, Progress
from overnight.ledger.prepared import Prepared
from overnight.ledger.schema import in_state, jobs
from overnight.ledger.surveys import SECONDS_FOR_A_ROW, Surveys, is_recent
from overnight.ledger.transaction import Row, Transaction
from overnight.ledger.transitions import Reason, lock, lock_and_read, lock_if_free, lock_soon
from overnight.ledger.workers import Line, Worker

_LAPSED = and_(in_state(State.RUNNING), jobs.c.lease_until < bindparam("now"))
_TIMED_OUT = and_(in_state(State.WAITING), jobs.c.wait_until < bindparam("now"))
_WHO = select(jobs.c.id, jobs.c.root_id)
_OVERDUE_PARENTS, _OVERDUE_LEASES = Prepared(_WHO.where(_TIMED_OUT)), Prepared(_WHO.where(_LAPSED))
_FIRST_TO_LAPSE = Prepared(
    select(func.min(jobs.c.lease_until), func.count()).where(in_state(State.RUNNING))
)
# While this survey is recent, no lease has lapsed.
_LEASES = "leases"
_EXTEND = (
    update(jobs)
    .where(in_state(State.RUNNING), jobs.c.worker_id == bindparam("worker"))
    .values(lease_until=bindparam("until"))
)
SLOW_SECONDS = 1.0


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
    surveys = Surveys(tx)
    found: list[Row] | None = None
    for item in sorted(progress, key=lambda item: item.lease.root_id):
        lease = item.lease
        if lease.root_id != lease.job_id:
            lock_soon(tx, lease.root_id)
        if (
            free
            and worker.lines
            and not beat
            and len(progress) == 1
            and lease.root_id == lease.job_id
        ):
            # No other lock is to be waited for, so the next job can come in the same round trip.
            heads = claims.locked_heads(worker.lines, worker.pool, free)
            job, found = lock_and_read(tx, lease.job_id, heads)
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
        _tidy(tx, surveys, rescue=tx.now >= answer.trusted_from)
    if tx.wake_workers or any(event["reason"] == Reason.RECOVERED for event in tx.events):
        # This transaction has changed the queue since.
        found = None
    answer.claims = claims.claim(tx, worker, free, found)
    timed += [claim.lease.job_id for claim in answer.claims if claim.has_deadline]
    answer.allowances = deadlines.allowances(tx, worker, timed, surveys)
    surveys.share()
    return answer


@dataclass(frozen=True)
class Glance:
    has_work: bool
    has_orders: bool
    needs_tidying: bool
    # Running jobs that should give way, each with the id of the job that needs its slot.
    to_park: dict[Lease, str]


def glance(
    tx: Transaction,
    worker: Worker,
    held: Collection[Lease],
    stopping: Collection[Lease],
    trusted_from: float,
    parkable: Collection[Lease] = (),
) -> Glance:
    """Whether an exchange is called for. It only reads, so idle workers never block a writer."""
    has_orders = False
    if held:
        current = {row.token: row.stop_requested for row in tx.rows(claims.HELD, worker=worker.id)}
        has_orders = any(
            lease.token not in current or (current[lease.token] and lease not in stopping)
            for lease in held
        )
    work, lapsed, overdue = tx.rows(_news(worker.lines, worker.pool), now=tx.now)[0]
    needs_tidying = bool(overdue or (lapsed and tx.now >= trusted_from))
    to_park = claims.to_park(tx, worker, parkable) if work else {}
    return Glance(bool(work), has_orders, needs_tidying, to_park)


def expects_work(tx: Transaction, worker: Worker) -> bool:
    """Whether any job that the worker could run is unfinished, and so may still come to it."""
    # A race's lanes speak for it.
    unfinished = select(jobs.c.seq).where(~jobs.c.is_race, workers.in_pool(worker.pool)).limit(1)
    return any(
        tx.row(unfinished.where(in_state(state), workers.needs(line)))
        for state in UNFINISHED
        for line in worker.lines
    )


def has_queued(tx: Transaction, worker: Worker, models: Collection[str]) -> bool:
    """Of any version."""
    queued = in_state(State.QUEUED), jobs.c.model.in_(models), workers.in_pool(worker.pool)
    return tx.row(select(jobs.c.seq).where(*queued).limit(1)) is not None


def abandon(tx: Transaction, worker_id: str) -> None:
    """Forget a worker that is known to have exited, and free its jobs without waiting a lease."""
    for held in tx.rows(claims.HELD, worker=worker_id):
        lock(tx, held.root_id or held.id)
        job: Row = lock(tx, held.id)
        if job.state == State.RUNNING and job.token == held.token:
            leases.lapse(tx, job)
    workers.remove(tx, worker_id)


def _is_heavy(progress: Progress) -> bool:
    size = len(progress.best.body) if progress.best else 0
    return size > leases.HEAVY_BYTES or isinstance(progress.outcome, Delegated)


def _tidy(tx: Transaction, surveys: Surveys, *, rescue: bool) -> None:
    deadlines.finish_parked(tx)
    lapsed = _lapsed(tx, surveys) if rescue else ()
    for overdue in (*lapsed, *tx.rows(_OVERDUE_PARENTS, now=tx.now)):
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


def _lapsed(tx: Transaction, surveys: Surveys) -> Sequence[Row]:
    """Leases have no index, which would make every renewal write all of the table's."""
    if surveys.recent(_LEASES):
        return ()
    first, count = tx.rows(_FIRST_TO_LAPSE)[0]
    if count and first < tx.now:
        return tx.rows(_OVERDUE_LEASES, now=tx.now)
    if count:
        # A lease that is granted meanwhile lasts longer than this.
        seconds = min(first - tx.now, count * SECONDS_FOR_A_ROW, LEAST_LEASE_SECONDS)
        surveys.add(_LEASES, True, seconds)
    return ()


@lru_cache(maxsize=32)
def _news(lines: tuple[Line, ...], pool: str | None) -> Prepared:
    in_pool = workers.in_pool(pool)
    return Prepared(
        select(
            or_(false(), *(exists().where(workers.in_line(line), in_pool) for line in lines)),
            case((exists().where(is_recent(_LEASES)), false()), else_=exists().where(_LAPSED)),
            exists().where(_TIMED_OUT) | exists().where(deadlines.PARKED_TOO_LONG),
        )
    )
