"""Batches that must finish by a given time: each job's share, and the time left over."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple, cast

from sqlalchemy import and_, bindparam, false, func, or_, select

from overnight.core import shares
from overnight.core.job import UNFINISHED, State
from overnight.core.run import StoppedBy
from overnight.core.scheduling import Turn
from overnight.ledger.db.prepared import Prepared
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs import families
from overnight.ledger.jobs.transitions import Changes, Reason, lock_if_free, move_all
from overnight.ledger.reads.records import BatchRecord
from overnight.ledger.scheduling import workers
from overnight.ledger.scheduling.shared_cache import (
    SECONDS_FOR_A_COUNTED_ROW,
    SECONDS_FOR_A_ROW,
    SharedCache,
)
from overnight.ledger.scheduling.workers import Line, Worker
from overnight.ledger.schema import UNSERVED, JobRow, batches, in_state, jobs

# The most running jobs, and deadlines of one turn, that a `_Load` names.
SAMPLE = 64

_QUEUED = and_(in_state(State.QUEUED), jobs.c.due.is_not(None))
PARKED_TOO_LONG = and_(in_state(State.QUEUED), jobs.c.wait_until <= bindparam("now"))
_ANY_PARKED_TOO_LONG = Prepared(select(jobs.c.seq).where(PARKED_TOO_LONG).limit(1))


class _Running(NamedTuple):
    seq: int
    model: str
    needs_version: str
    batch_id: str
    worker_id: str
    turn: int
    due: float | None
    claimed_at: float
    spent: float
    spent_as_of: float | None


_TIMES = select(*(jobs.c[name] for name in _Running._fields))
_RUNNING = Prepared(_TIMES.where(in_state(State.RUNNING)), _Running)
_BATCH = Prepared(
    select(batches.c.deadline - batches.c.created_at, batches.c.limits).where(
        batches.c.id == bindparam("id")
    ),
    tuple[float, dict[str, Any]],
)


class _Timed(NamedTuple):
    job: _Running
    # From its batch's submission to the deadline.
    span: float


_SPAN = select(batches.c.deadline - batches.c.created_at).where(batches.c.id == jobs.c.batch_id)
_JOB = Prepared(_TIMES.add_columns(_SPAN.label("span")).where(jobs.c.id == bindparam("id")), _Timed)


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


class _Load(NamedTuple):
    """The work under deadlines on the slots that can take one model's jobs of some batch."""

    slots: int
    running: int
    # The running jobs as (when it began, seq), the earliest first. Of many, an even sample.
    sample: Sequence[Sequence[float]]
    # The queued jobs as (due, turn, how many).
    queued: Sequence[tuple[float, int, int]]


def allowances(
    tx: Transaction, worker: Worker, job_ids: Sequence[str], cache: SharedCache
) -> dict[str, float]:
    """For each of these running jobs of the worker's, the seconds that it may still take."""
    found = {}
    for job_id in job_ids:
        job, span = tx.rows(_JOB, id=job_id)[0]
        if job.due is None:
            continue
        pools = workers.pools_of(tx, job.batch_id)
        scope = job.model, job.needs_version, pools, worker.pool, sorted(worker.lines)
        subject = hashlib.sha256(repr(scope).encode()).hexdigest()
        if (load := cache.recent(subject)) is None:
            load, seconds = _measure_load(tx, worker, job, pools)
            cache.add(subject, load, seconds)
        found[job_id] = _allowance(tx, job, job.due, span, _Load._make(cast(list[object], load)))
    return found


def _measure_load(
    tx: Transaction, worker: Worker, job: _Running, pools: Sequence[str]
) -> tuple[_Load, float]:
    """Also gives the seconds for which it should serve."""
    live, running = workers.live(tx), tx.rows(_RUNNING)
    capacity = {
        other.id: other.slots
        for other in live
        if other.pool in (None, *pools)
        and job.model in other.models
        and (not job.needs_version or other.may_have(job.model, job.needs_version))
    }
    capacity.setdefault(job.worker_id, 1)
    on_our_slots = [other for other in running if other.worker_id in capacity]
    timed = sorted((_began(tx, o), o.seq) for o in on_our_slots if o.due is not None)
    slots = max(len(timed), sum(capacity.values()) - (len(on_our_slots) - len(timed)))
    queued = tx.rows(_queued(worker.lines, worker.pool))
    seconds = SECONDS_FOR_A_COUNTED_ROW * sum(count for _, _, count in queued)
    seconds += SECONDS_FOR_A_ROW * (len(live) + len(running) + len(queued))
    # The jobs of a worker that has gone silent will come back to the queue.
    heard = {*capacity, *(other.id for other in live)}
    queued += [
        (other.due, int(Turn.DEADLINE), 1)
        for other in running
        if other.model == job.model and other.worker_id not in heard and other.due
    ]
    sample = timed[:: len(timed) // SAMPLE + 1]
    return _Load(slots, len(timed), sample, _coarse(queued)), seconds


@lru_cache(maxsize=32)
def _queued(lines: tuple[Line, ...], pool: str | None) -> Prepared[tuple[float, int, int]]:
    # As an expression, so that the planner reads only the jobs that have a deadline.
    line = jobs.c.model.concat(":").concat(jobs.c.needs_version)
    ours = or_(false(), *(line == ":".join(each) for each in lines))
    query = select(jobs.c.due, jobs.c.turn, func.count()).where(
        _QUEUED, ours, workers.in_pool(pool)
    )
    return Prepared(query.group_by(jobs.c.turn, jobs.c.due), tuple[float, int, int])


def _coarse(queued: list[tuple[float, int, int]]) -> list[tuple[float, int, int]]:
    """Of many deadlines, neighbours count as the earliest among them."""
    merged = []
    for turn, same in groupby(sorted(queued, key=itemgetter(1, 0)), key=itemgetter(1)):
        groups = list(same)
        step = len(groups) // SAMPLE + 1
        for at in range(0, len(groups), step):
            merged.append((groups[at][0], turn, sum(n for _, _, n in groups[at : at + step])))
    return merged


def _began(tx: Transaction, job: _Running) -> float:
    """When a running job's present share would have begun, had it never been interrupted."""
    if job.turn >= Turn.PARKED:
        return min(job.claimed_at, tx.now)
    return (job.spent_as_of or tx.now) - job.spent


def _allowance(tx: Transaction, job: _Running, due: float, span: float, load: _Load) -> float:
    end = tx.now + shares.margin(span)
    waiting = [(at - end, count) for at, turn, count in load.queued if turn < Turn.PARKED]
    if job.turn >= Turn.PARKED:
        # Those parked more often than this one have had their part of the spare time.
        parked = sum(
            n for at, turn, n in load.queued if Turn.PARKED <= turn <= job.turn and at <= due
        )
        worth_resuming = int((due - end) / shares.SHORT_RUN_SECONDS - 1) * load.slots
        waiting.append((due - end, max(0, min(parked, worth_resuming))))
    began = _began(tx, job)
    earlier = sum((*other,) < (began, job.seq) for other in load.sample)
    return shares.seconds_more(
        ran=tx.now - began,
        place=earlier * load.running // len(load.sample),
        slots=load.slots,
        left=due - end,
        late=job.claimed_at > due,
        queued=_after_filling(load.slots - load.running, sorted(waiting)),
    )


def _after_filling(idle: int, queued: list[tuple[float, int]]) -> list[tuple[float, int]]:
    """The queue, less the jobs that idle slots are about to take."""
    rest = []
    for seconds, count in queued:
        taken = min(idle, count)
        idle -= taken
        rest.append((seconds, count - taken))
    return rest


def deserves_spare_time(tx: Transaction, job: JobRow, values: Changes) -> bool:
    """Whether a job that has used its share should be parked, rather than done.

    A job has one result, so it cannot be done now and improved later. A child gets no spare
    time, as that would hold up its parent.
    """
    if job.due is None or job.parent_id or job.stop_requested:
        return False
    spent, found_at = values.get("spent", job.spent), values.get("found_at", job.found_at)
    if values.get("score", job.score) is None or found_at is None or job.claimed_at is None:
        return False
    span, limits = tx.rows(_BATCH, id=job.batch_id)[0]
    cap = limits.get("time")
    return (
        spent - found_at <= min(spent, tx.now - job.claimed_at) / 2
        and (cap is None or cap - spent >= shares.SHORT_RUN_SECONDS)
        and tx.now < shares.last_resumption(job.due, span)
    )


def release_time(tx: Transaction, job: JobRow) -> float:
    """When a parked job can no longer hope for spare time."""
    assert job.due is not None
    return shares.last_resumption(job.due, tx.rows(_BATCH, id=job.batch_id)[0][0])


def is_parked_too_long(tx: Transaction, job: JobRow) -> bool:
    return job.wait_until is not None and job.wait_until <= tx.now


def finish_parked(tx: Transaction) -> None:
    if not tx.finds(_ANY_PARKED_TOO_LONG, now=tx.now):
        return
    too_long = and_(in_state(State.QUEUED), jobs.c.wait_until <= tx.now)
    ending: Changes = {"stopped_by": StoppedBy.TIME.value}
    move_all(tx, too_long & jobs.c.parent_id.is_(None), State.DONE, Reason.OUT_OF_TIME, **ending)
    # A child that gave way to urgent work has a parent to tell. Its root may be busy: then later.
    children = select(jobs.c.id, jobs.c.root_id).where(too_long, jobs.c.root_id > "")
    for job_id, root_id in tx.rows(children, tuple[str, str]):
        job = lock_if_free(tx, root_id) and lock_if_free(tx, job_id)
        if job and job.state == State.QUEUED:
            families.end(tx, job, State.DONE, Reason.OUT_OF_TIME, **ending)


def outlook(tx: Transaction, batch: BatchRecord) -> Outlook | None:
    if batch.deadline is None:
        return None
    unserved = select(jobs.c.model, func.count()).where(
        jobs.c.batch_id == batch.id, in_state(*UNFINISHED), ~in_state(State.WAITING), UNSERVED
    )
    counts = dict(tx.rows(unserved.group_by(jobs.c.model), tuple[str, int]))
    needed = counts.keys() or {batch.model}
    slots = sum(
        worker.slots
        for worker in workers.serving(tx, batch.id)
        if needed & set(worker.models)
        if batch.model not in worker.models
        or not batch.version
        or worker.may_have(batch.model, batch.version)
    )
    return Outlook(batch.deadline - tx.now, slots, sum(counts.values()))
