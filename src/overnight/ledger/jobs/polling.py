"""What a worker asks between exchanges. It only reads, so idle workers never block a writer."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import case, exists, false, or_, select

from overnight.core.job import State
from overnight.core.scheduling import Job
from overnight.ledger.db.prepared import Prepared
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs import recovery
from overnight.ledger.jobs.leases import Lease
from overnight.ledger.jobs.transitions import lock_if_free
from overnight.ledger.scheduling import placement, queue, reservations, workers
from overnight.ledger.scheduling.placement import Found, Standing
from overnight.ledger.scheduling.shared_cache import SharedCache, is_recent
from overnight.ledger.scheduling.workers import Kind, Worker
from overnight.ledger.schema import in_state, jobs

_IDLE = Standing()


@dataclass(frozen=True)
class PollResult:
    # A claim would start a job, or change the worker's reservations.
    has_work: bool
    # A job that it holds was stopped, cancelled or taken from it.
    has_stops: bool
    needs_recovery: bool
    # Running jobs that should give way, each with the job that needs its room.
    to_park: dict[Lease, Job]
    # None if the worker is full, and so did not look.
    found: Found | None


def poll(
    tx: Transaction,
    worker: Worker,
    held: Collection[Lease],
    stopping: Collection[Lease],
    trusted_from: float,
    parkable: Collection[Lease] = (),
    free: int = 1,
    standing: Standing = _IDLE,
) -> PollResult:
    """Whether an exchange is called for."""
    has_stops = False
    if held:
        current = {row.token: row.stop_requested for row in tx.rows(queue.HELD, worker=worker.id)}
        has_stops = any(
            lease.token not in current or (current[lease.token] and lease not in stopping)
            for lease in held
        )
    work, lapsed, overdue = tx.rows(_pending(worker.kinds, worker.pool), now=tx.now)[0]
    needs_recovery = bool(overdue or (lapsed and tx.now >= trusted_from))
    if not work:
        return PollResult(
            bool(free and standing.has_reservations), has_stops, needs_recovery, {}, Found()
        )
    if not (free or parkable):
        return PollResult(False, has_stops, needs_recovery, {}, None)
    leases = {lease.job_id: lease for lease in parkable}
    plan = placement.read_all(placement.begin(tx, worker, free, standing), SharedCache(tx), leases)
    choice = plan.choose()
    has_work = bool(free and (choice.start or choice.reserve.keys() != plan.own_reservations))
    to_park = {
        leases[id]: plan.jobs[urgent]
        for id, urgent in choice.park.items()
        # Not for a job that would turn out to need another worker's version.
        if not choice.start
        and (plan.heads[urgent].job.model, plan.heads[urgent].version) in worker.kinds
    }
    return PollResult(has_work, has_stops, needs_recovery, to_park, plan.found(choice))


def make_room(tx: Transaction, worker: Worker, wanted: Mapping[Lease, Job]) -> list[Lease]:
    """The leases to park. Many workers see the same urgent job, and only the first gives way."""
    granted = set()
    for job in {job.id: job for job in wanted.values()}.values():
        if (row := lock_if_free(tx, job.id)) is None or row.state != State.QUEUED:
            continue
        reserved = reservations.of_job(tx, job.id)
        if not (reserved and reserved.job(tx.now, worker.id).is_about_to_start):
            reservations.make(tx, worker, job, starts_in=0)
            granted.add(job.id)
    return [lease for lease, job in wanted.items() if job.id in granted]


def expects_work(tx: Transaction, worker: Worker) -> bool:
    """Whether any job that the worker could run is unfinished, and so may still come to it."""
    heads = tx.rows_of_each(
        [queue.heads(line, worker, 1) for line in queue.lines(tx, worker.kinds)]
    )
    if any(
        worker.room.holds(placement.candidate(tx, worker, h).size) for (h,) in filter(None, heads)
    ):
        return True
    # A race's lanes speak for it.
    begun = select(jobs.c.seq).where(~jobs.c.is_race, workers.in_pool(worker.pool)).limit(1)
    return any(
        tx.finds(begun.where(in_state(state), workers.needs(kind)))
        for state in (State.RUNNING, State.WAITING)
        for kind in worker.kinds
    )


def has_queued(tx: Transaction, worker: Worker, models: Collection[str]) -> bool:
    """Of any version."""
    queued = in_state(State.QUEUED), jobs.c.model.in_(models), workers.in_pool(worker.pool)
    return tx.finds(select(jobs.c.seq).where(*queued).limit(1))


@lru_cache(maxsize=32)
def _pending(kinds: tuple[Kind, ...], pool: str | None) -> Prepared[tuple[bool, bool, bool]]:
    in_pool = workers.in_pool(pool)
    return Prepared(
        select(
            or_(false(), *(exists().where(workers.is_queued_as(kind), in_pool) for kind in kinds)),
            case(
                (exists().where(is_recent(recovery.NO_LAPSES)), false()),
                else_=exists().where(recovery.LAPSED),
            ),
            exists().where(recovery.TIMED_OUT) | exists().where(recovery.PARKED_TOO_LONG),
        ),
        tuple[bool, bool, bool],
    )
