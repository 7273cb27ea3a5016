"""Taking jobs from the queue: read the head of each line, let `scheduling` choose, and start those.

A line holds the queued jobs of one model that need one version, or any.
"""

from __future__ import annotations

import json
import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import Select, Text, bindparam, cast, func, literal_column, select, union_all

from overnight.core import scheduling
from overnight.core.errors import JobError
from overnight.core.job import State
from overnight.core.limits import Limits
from overnight.core.outcomes import Task
from overnight.core.run import Best
from overnight.ledger import code_versions, deadlines, documents, families
from overnight.ledger.leases import Lease
from overnight.ledger.prepared import Prepared
from overnight.ledger.records import grade_of
from overnight.ledger.schema import batches, in_state, jobs, problems
from overnight.ledger.transaction import Row, Transaction
from overnight.ledger.transitions import Reason, change, lock_if_free, move
from overnight.ledger.workers import Line, Worker, in_line, in_pool

# Once a job is being parked for an urgent one, no other is parked for it for this long.
MAKING_ROOM_SECONDS = 5.0

HELD = Prepared(
    select(jobs).where(in_state(State.RUNNING), jobs.c.worker_id == bindparam("worker"))
)


@dataclass(frozen=True)
class Claim:
    lease: Lease
    name: str
    task: Task
    has_deadline: bool


def claim(
    tx: Transaction, worker: Worker, count: int, heads: Sequence[Row] | None = None
) -> list[Claim]:
    """`heads` is what `locked_heads` gave, if that has been run already."""
    if not (count and worker.lines):
        return []
    query = locked_heads(worker.lines, worker.pool, count)
    heads = tx.rows(query) if heads is None else heads
    if any(deadlines.is_parked_too_long(tx, job) for job in heads):
        deadlines.finish_parked(tx)
        heads = [job for job in tx.rows(query) if not deadlines.is_parked_too_long(tx, job)]
    # Asked after the read, so that whoever edits and then submits or retries gets the new code.
    edited = {model for model in {job.model for job in heads} if worker.is_edited(model)}
    by_id = {job.id: job for job in heads if job.model not in edited}
    choice = scheduling.choose((_standing(tx, job) for job in by_id.values()), (), count)
    return [found for id in choice.start if (found := _take(tx, worker, by_id[id]))]


def to_park(tx: Transaction, worker: Worker, parkable: Collection[Lease]) -> dict[Lease, str]:
    """Those of a full worker's jobs that should give way, each with the id of the urgent job."""
    if not (parkable and worker.lines):
        return {}
    leases = {lease.job_id: lease for lease in parkable}
    held, heads = tx.rows_of_each(
        (HELD, {"worker": worker.id}),
        (_heads(worker.lines, worker.pool, len(leases)), {"since": tx.now - MAKING_ROOM_SECONDS}),
    )
    choice = scheduling.choose(
        (_standing(tx, job) for job in heads if code_versions.can_run(worker, job)),
        (_standing(tx, job) for job in held if job.id in leases),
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


def _standing(tx: Transaction, job: Row) -> scheduling.Job:
    waited, has_best = tx.now - job.queued_at, job.score is not None
    return scheduling.Job(job.id, job.seq, job.priority, job.turn, job.deadline, waited, has_best)


def _take(tx: Transaction, worker: Worker, job: Row) -> Claim | None:
    """Start an attempt at a locked, queued job, whose row comes with its problem and terms."""
    if (versions := code_versions.settle(tx, worker, job)) is None:
        return None
    job = move(
        tx,
        job,
        State.RUNNING,
        Reason.CLAIMED,
        **versions,
        token=secrets.token_hex(8),
        worker_id=worker.id,
        claimed_at=tx.now,
        lease_until=tx.now + worker.lease,
        attempts=job.attempts + 1,
        late=job.late or (job.deadline is not None and tx.now > job.deadline and not job.attempts),
    )
    try:
        limits, params = _terms(job.limits, job.params)
        grade = grade_of(job)
    except (ValueError, TypeError) as error:
        # Left in the queue, it would stand at the head of its line for ever.
        cause = (
            f"this worker cannot read the job's options ({error}). If a newer Overnight "
            "submitted it, upgrade the workers and retry"
        )
        families.end(tx, job, State.FAILED, Reason.RAISED, error=JobError("Unreadable", cause))
        tx.wake_workers = True
        return None
    small = documents.if_small(tx, job)
    task = Task(
        job.model,
        job.problem if small else b"",
        limits,
        job.seed,
        params,
        job.attempts,
        job.spent,
        None if job.found_at is None else Best(small.best if small else b"", grade, job.found_at),
        job.warm_start if small else None,
        job.step,
        small.solutions if small else (),
        job.stop_requested,
        is_part=job.model != job.batch_model,
        version=job.version,
        documents_follow=not small,
    )
    return Claim(
        Lease(job.id, job.root_id or job.id, job.token), job.name, task, job.due is not None
    )


@lru_cache(maxsize=16)
def _terms(limits: str, params: str) -> tuple[Limits, Mapping[str, Any]]:
    """The same for every job of a batch."""
    return Limits.of_json(json.loads(limits)), {**json.loads(params)}


def _line(line: Line, pool: str | None, count: int) -> Select[Any]:
    """One short index scan, since `model IN (...)` would sort the whole queue."""
    order = jobs.c.priority.desc(), jobs.c.turn, jobs.c.deadline, jobs.c.seq
    # Spelt out, or PostgreSQL would plan for a tenth of the queue.
    limit: Any = literal_column(str(count))
    return select(jobs).where(in_line(line), in_pool(pool)).order_by(*order).limit(limit)


def _with_batch(lines: Sequence[Select[Any]]) -> tuple[Any, Select[Any]]:
    heads = union_all(*(select(line.subquery()) for line in lines)).subquery()
    terms = {
        "batch_model": batches.c.model,
        "batch_version": batches.c.version,
        "one_version": batches.c.one_version,
        # As text, so that one row which cannot be decoded spoils no other.
        "limits": cast(batches.c.limits, Text),
        "params": cast(batches.c.params, Text),
    }
    # Subqueries, since a join that was planned while a table was small would read all of it.
    own = batches.c.id == heads.c.batch_id
    return heads.c, select(heads, *(select(c).where(own).label(name) for name, c in terms.items()))


@lru_cache(maxsize=256)
def locked_heads(lines: tuple[Line, ...], pool: str | None, count: int) -> Prepared:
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
        )
    )


@lru_cache(maxsize=256)
def _heads(lines: tuple[Line, ...], pool: str | None, count: int) -> Prepared:
    needs_room = func.coalesce(jobs.c.room_made_at, literal_column("0")) <= bindparam("since")
    return Prepared(_with_batch([_line(line, pool, count).where(needs_room) for line in lines])[1])
