"""Batches that must finish by a given time: each job's share, and the time left over."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, and_, bindparam, func, select

from overnight.core import shares
from overnight.core.job import UNFINISHED, State
from overnight.core.run import StoppedBy
from overnight.ledger import workers
from overnight.ledger.prepared import Prepared
from overnight.ledger.records import BatchRecord
from overnight.ledger.schema import Turn, batches, in_state, jobs
from overnight.ledger.transaction import Row, Transaction
from overnight.ledger.transitions import Reason, move_all
from overnight.ledger.workers import Worker

_QUEUED = and_(in_state(State.QUEUED), jobs.c.due.is_not(None))
_PARKED = jobs.c.turn >= int(Turn.PARKED)
_RUNNING = select(jobs).where(in_state(State.RUNNING))
_BATCH = select(batches.c.created_at, batches.c.limits).where(batches.c.id == bindparam("id"))


@dataclass(frozen=True)
class Outlook:
    seconds_left: float
    slots: int
    # Jobs that have not yet had their share.
    unserved: int

    @property
    def share(self) -> float:
        rounds = -(-self.unserved // self.slots) if self.slots else 0
        return max(self.seconds_left, 0) / rounds if rounds else 0.0

    @property
    def on_course(self) -> bool:
        return not self.unserved or self.share >= shares.LEAST_SHARE_SECONDS


def allowances(tx: Transaction, worker: Worker, job_ids: Sequence[str]) -> dict[str, float]:
    """For each of the worker's running jobs that has a deadline, the seconds it may still take."""
    if not job_ids:
        return {}
    running = tx.rows(_RUNNING)
    ours = and_(_QUEUED, jobs.c.model.in_(worker.models), workers.in_pool(worker.pool))
    queued = tx.rows(
        select(jobs.c.due, jobs.c.turn, func.count()).where(ours).group_by(jobs.c.turn, jobs.c.due)
    )
    return {
        job.id: _allowance(tx, job, running, queued)
        for job in running
        if job.id in job_ids and job.due is not None
    }


def _allowance(tx: Transaction, job: Row, running: Sequence[Row], queued: Sequence[Row]) -> float:
    capacity = {w.id: w.slots for w in workers.serving(tx, job.batch_id) if job.model in w.models}
    capacity.setdefault(job.worker_id, 1)
    on_our_slots = [other for other in running if other.worker_id in capacity]
    lanes = [other for other in on_our_slots if other.due is not None]
    slots = max(len(lanes), sum(capacity.values()) - (len(on_our_slots) - len(lanes)))
    end = tx.now + _margin(tx, job)
    is_encore = job.turn >= Turn.PARKED
    waiting = [(due - end, count) for due, turn, count in queued if turn < Turn.PARKED]
    # The jobs of a worker that has gone silent will come back to the queue.
    waiting += [
        (other.due - end, 1)
        for other in running
        if other.batch_id == job.batch_id and other.worker_id not in capacity and other.due
    ]
    if is_encore:
        # Those parked more often than this one have had their part of the spare time.
        parked = sum(
            n for due, turn, n in queued if Turn.PARKED <= turn <= job.turn and due <= job.due
        )
        worth_resuming = int((job.due - end) / shares.SHORT_RUN_SECONDS - 1) * slots
        waiting.append((job.due - end, max(0, min(parked, worth_resuming))))

    def ran(other: Row) -> float:
        if other.turn >= Turn.PARKED:
            return max(0.0, float(tx.now - other.claimed_at))
        return float(other.spent + tx.now - (other.spent_as_of or tx.now))

    lanes.sort(key=lambda other: (-ran(other), other.seq))
    idle = slots - len(lanes)
    return shares.seconds_more(
        ran=ran(job),
        place=[other.id for other in lanes].index(job.id),
        slots=slots,
        left=job.due - end,
        late=job.claimed_at > job.due,
        queued=_after_filling(idle, sorted(waiting)),
    )


def _after_filling(idle: int, queued: list[tuple[float, int]]) -> list[tuple[float, int]]:
    """The queue, less the jobs that idle slots are about to take."""
    rest = []
    for seconds, count in queued:
        taken = min(idle, count)
        idle -= taken
        rest.append((seconds, count - taken))
    return rest


def _margin(tx: Transaction, job: Row) -> float:
    return shares.margin(job.deadline - tx.rows(_BATCH, id=job.batch_id)[0].created_at)


def deserves_spare_time(tx: Transaction, job: Row, values: Mapping[str, Any]) -> bool:
    """Whether a job that has used its share should be parked, rather than done.

    A job has one result, so it cannot be done now and improved later. A child is never parked,
    as that would hold up its parent.
    """
    if job.due is None or job.parent_id or job.stop_requested:
        return False
    score, found_at, spent = (
        values.get(n, getattr(job, n)) for n in ("score", "found_at", "spent")
    )
    cap = tx.rows(_BATCH, id=job.batch_id)[0].limits["time"]
    this_run = min(spent, tx.now - job.claimed_at)
    return (
        score is not None
        and spent - found_at <= this_run / 2
        and (cap is None or cap - spent >= shares.SHORT_RUN_SECONDS)
        and job.due - tx.now - _margin(tx, job) > shares.SHORT_RUN_SECONDS
    )


def parked_too_long(now: float | ColumnElement[float]) -> ColumnElement[bool]:
    return and_(_QUEUED, _PARKED, jobs.c.wait_until <= now)


def is_parked_too_long(tx: Transaction, job: Row) -> bool:
    is_parked = job.due is not None and job.turn >= Turn.PARKED
    return is_parked and job.wait_until is not None and job.wait_until <= tx.now


def release_time(tx: Transaction, job: Row) -> float:
    """When a parked job can no longer hope for spare time."""
    return float(job.due - _margin(tx, job) - shares.SHORT_RUN_SECONDS)


_ANY_PARKED_TOO_LONG = Prepared(
    select(jobs.c.seq).where(parked_too_long(bindparam("now"))).limit(1)
)


def finish_parked(tx: Transaction) -> None:
    if tx.row(_ANY_PARKED_TOO_LONG, now=tx.now):
        time = StoppedBy.TIME.value
        move_all(tx, parked_too_long(tx.now), State.DONE, Reason.OUT_OF_TIME, stopped_by=time)


def outlook(tx: Transaction, batch: BatchRecord) -> Outlook | None:
    if batch.deadline is None:
        return None
    unserved = select(jobs.c.model, func.count()).where(
        jobs.c.batch_id == batch.id, in_state(*UNFINISHED), ~in_state(State.WAITING), ~_PARKED
    )
    counts = dict(tx.rows(unserved.group_by(jobs.c.model)))
    needed = counts.keys() or {batch.model}
    slots = sum(w.slots for w in workers.serving(tx, batch.id) if needed & set(w.models))
    return Outlook(batch.deadline - tx.now, slots, sum(counts.values()))
