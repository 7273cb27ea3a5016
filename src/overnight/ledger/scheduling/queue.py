"""The heads of the queue's lines, and the running jobs that should give way to them.

A line holds the queued jobs of one model that need one version, or any.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Select, Text, bindparam, cast, func, literal_column, select, union_all

from overnight.core import scheduling
from overnight.core.job import State
from overnight.ledger.db.prepared import Prepared
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs import documents
from overnight.ledger.jobs.leases import Lease
from overnight.ledger.jobs.transitions import change, lock_if_free
from overnight.ledger.scheduling.workers import Line, Worker, in_line, in_pool
from overnight.ledger.schema import JobRow, batches, in_state, jobs, problems

# Once a job is being parked for an urgent one, no other is parked for it for this long.
MAKING_ROOM_SECONDS = 5.0
HELD = Prepared(
    select(jobs).where(in_state(State.RUNNING), jobs.c.worker_id == bindparam("worker")), JobRow
)


class Head(NamedTuple):
    """A job at the head of its line, with what a claim needs of its batch and its problem."""

    job: JobRow
    batch_model: str
    batch_version: str | None
    one_version: bool
    # JSON as text, so that one row which cannot be decoded spoils no other.
    limits: str
    params: str
    # Only `locked_heads` reads these, and only if they are small.
    problem: bytes | None = None
    warm_start: bytes | None = None

    def suits(self, worker: Worker) -> bool:
        """Whether the worker has the version that the job's batch is held to."""
        bound = self.batch_version if self.job.model == self.batch_model else None
        return bool(self.job.needs_version or not bound or (self.job.model, bound) in worker.lines)


def to_park(tx: Transaction, worker: Worker, parkable: Collection[Lease]) -> dict[Lease, str]:
    """Those of a full worker's jobs that should give way, each with the id of the urgent job."""
    if not (parkable and worker.lines):
        return {}
    leases = {lease.job_id: lease for lease in parkable}
    held, heads = tx.rows_of_both(
        (HELD, {"worker": worker.id}),
        (_heads(worker.lines, worker.pool, len(leases)), {"since": tx.now - MAKING_ROOM_SECONDS}),
    )
    choice = scheduling.choose(
        (candidate(tx, head.job) for head in heads if head.suits(worker)),
        (candidate(tx, job) for job in held if job.id in leases),
        free=0,
    )
    return {leases[id]: urgent for id, urgent in choice.park.items()}


def make_room(tx: Transaction, wanted: dict[Lease, str]) -> list[Lease]:
    """The leases to park. Many workers see the same urgent job, and only the first gives way."""
    granted, since = [], tx.now - MAKING_ROOM_SECONDS
    for lease, urgent in wanted.items():
        job = lock_if_free(tx, urgent)
        if job and job.state == State.QUEUED and (job.room_made_at or 0) <= since:
            change(tx, job, room_made_at=tx.now)
            granted.append(lease)
    return granted


def candidate(tx: Transaction, job: JobRow) -> scheduling.Job:
    waited, has_best = tx.now - job.queued_at, job.score is not None
    return scheduling.Job(job.id, job.seq, job.priority, job.turn, job.deadline, waited, has_best)


def _line(line: Line, pool: str | None, count: int) -> Select[Any]:
    """One short index scan, since `model IN (...)` would sort the whole queue."""
    order = jobs.c.priority.desc(), jobs.c.turn, jobs.c.deadline, jobs.c.seq
    # Spelt out, or PostgreSQL would plan for a tenth of the queue.
    limit: Any = literal_column(str(count))
    return select(jobs).where(in_line(line), in_pool(pool)).order_by(*order).limit(limit)


def _with_batch(lines: Sequence[Select[Any]]) -> tuple[Any, Select[Any]]:
    heads = union_all(*(select(line.subquery()) for line in lines)).subquery()
    batch = batches.c
    facts = batch.model, batch.version, batch.one_version
    options = cast(batch.limits, Text), cast(batch.params, Text)
    # Subqueries, since a join that was planned while a table was small would read all of it.
    own = batches.c.id == heads.c.batch_id
    return heads.c, select(heads, *(select(c).where(own).label(None) for c in facts + options))


@lru_cache(maxsize=256)
def locked_heads(lines: tuple[Line, ...], pool: str | None, count: int) -> Prepared[Head]:
    """Locked as they are read, so that many workers at once each see other heads."""
    head, query = _with_batch(
        [
            _line(line, pool, count).with_for_update(skip_locked=True, key_share=True)
            for line in lines
        ]
    )
    small = problems.c.job_id == func.coalesce(head.problem_id, head.id), documents.PROBLEM_IS_SMALL
    return Prepared(
        query.add_columns(
            select(problems.c.body).where(*small).label("problem"),
            select(problems.c.warm_start).where(*small).label("warm_start"),
        ),
        Head,
    )


@lru_cache(maxsize=256)
def _heads(lines: tuple[Line, ...], pool: str | None, count: int) -> Prepared[Head]:
    needs_room = func.coalesce(jobs.c.room_made_at, literal_column("0")) <= bindparam("since")
    return Prepared(
        _with_batch([_line(line, pool, count).where(needs_room) for line in lines])[1], Head
    )
