"""Claims, and the writes that a lease allows. Each write is refused unless its token is current."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import bindparam, literal_column, select, union_all

from overnight.core.errors import JobError
from overnight.core.job import CRASHES_UNTIL_DEAD, LAPSES_UNTIL_DEAD, State
from overnight.core.limits import Limits
from overnight.core.outcomes import Crashed, Delegated, Failed, HandedBack, Outcome, Solved, Task
from overnight.core.run import Best, StoppedBy
from overnight.ledger import deadlines, families
from overnight.ledger.prepared import Prepared, upsert
from overnight.ledger.records import grade_of
from overnight.ledger.schema import batches, in_state, jobs, logs, problems, scores, solutions
from overnight.ledger.transaction import Row, Transaction
from overnight.ledger.transitions import Reason, change, move
from overnight.ledger.workers import Worker, in_pool

_SAVE_SOLUTION, _SAVE_LOG = upsert(solutions), upsert(logs)
_ADD_SCORE = Prepared(scores.insert().inline())
_BEST = Prepared(select(solutions.c.body).where(solutions.c.job_id == bindparam("job")))


@dataclass(frozen=True)
class Lease:
    job_id: str
    root_id: str
    token: str


@dataclass(frozen=True)
class Claim:
    lease: Lease
    name: str
    task: Task
    has_deadline: bool


@dataclass(frozen=True)
class Progress:
    """What a worker has to say of one attempt. None means no change."""

    lease: Lease
    spent: float | None = None
    time_limit: float | None = None
    best: Best | None = None
    log: str | None = None
    outcome: Outcome | None = None


def claim(
    tx: Transaction, worker: Worker, count: int, found: Sequence[Row] | None = None
) -> list[Claim]:
    """`found` is what `next_in_line` gave, if that has been run already."""
    if not (count and worker.models):
        return []
    line = next_in_line(worker.models, worker.pool, count)
    found = tx.rows(line) if found is None else found
    if any(deadlines.is_parked_too_long(tx, job) for job in found):
        deadlines.finish_parked(tx)
        found = tx.rows(line)
    return [_take(tx, worker, job) for job in found]


def _take(tx: Transaction, worker: Worker, job: Row) -> Claim:
    """Start an attempt at a locked, queued job, whose row comes with its problem and terms."""
    job = move(
        tx,
        job,
        State.RUNNING,
        Reason.CLAIMED,
        token=secrets.token_hex(8),
        worker_id=worker.id,
        claimed_at=tx.now,
        lease_until=tx.now + worker.lease,
        attempts=job.attempts + 1,
        late=job.late or (job.deadline is not None and tx.now > job.deadline and not job.attempts),
    )
    # Not read with the row, which may be newer than the snapshot of the statement that locked it.
    best = None if job.found_at is None else tx.value(_BEST, job=job.id)
    task = Task(
        job.model,
        job.problem,
        Limits(**job.limits),
        job.seed,
        job.params,
        job.attempts,
        job.spent,
        None if best is None else Best(best, grade_of(job), job.found_at),
        job.warm_start,
        job.step,
        families.child_solutions(tx, job) if job.step else (),
        job.stop_requested,
        is_part=job.model != job.batch_model,
    )
    return Claim(
        Lease(job.id, job.root_id or job.id, job.token), job.name, task, job.due is not None
    )


def save(tx: Transaction, worker: Worker, job: Row | None, progress: Progress) -> Row | None:
    """Renew the lease on a locked job, or end the attempt. Gives None for a stale token."""
    if job is None or job.token != progress.lease.token:
        return None
    values: dict[str, Any] = {"lease_until": tx.now + worker.lease}
    if job.state == State.QUEUED:
        job = move(tx, job, State.RUNNING, Reason.RECOVERED, **values, lapses=job.lapses - 1)
    if progress.spent is not None:
        values |= {
            "spent": progress.spent,
            "spent_as_of": tx.now,
            "time_limit": progress.time_limit,
        }
    if progress.log is not None:
        tx.defer(_SAVE_LOG, job_id=job.id, attempt=job.attempts, text=progress.log)
    if progress.best:
        values |= _save_best(tx, job, progress.best, final=isinstance(progress.outcome, Solved))
    if progress.outcome is None:
        change(tx, job, **values)
    else:
        values |= {"lease_until": None, "spent_as_of": None}
        _end_attempt(tx, job, progress.outcome, values)
    return job


def lapse(tx: Transaction, job: Row) -> None:
    """Take a locked job from a worker that has gone silent."""
    error = JobError("WorkerLost", f"its worker {job.worker_id} vanished")
    if job.lapses + 1 >= LAPSES_UNTIL_DEAD:
        _bury(tx, job, Reason.LAPSED, error, LAPSES_UNTIL_DEAD, {})
    else:
        _requeue(
            tx, job, Reason.LAPSED, error.message, {"lapses": job.lapses + 1, "token": job.token}
        )


def _save_best(tx: Transaction, job: Row, best: Best, *, final: bool) -> dict[str, Any]:
    grade = best.grade
    is_better = grade is not None and grade.beats(grade_of(job))
    if grade and not (is_better or best.rescored):
        return {}
    tx.defer(_SAVE_SOLUTION, job_id=job.id, body=best.body)
    graded = {"score": grade and grade.text, "rank": grade and list(grade.rank)}
    if grade and not final:
        tx.defer(_ADD_SCORE, job_id=job.id, at=tx.now, spent=best.found_at, **graded)
    return graded | {"found_at": best.found_at} | ({"crashes": 0, "lapses": 0} if is_better else {})


def _end_attempt(tx: Transaction, job: Row, outcome: Outcome, values: dict[str, Any]) -> None:
    match outcome:
        case Solved(StoppedBy.TIME) if deadlines.deserves_spare_time(tx, job, values):
            values |= {"turn": max(job.turn, 0) + 1, "wait_until": deadlines.release_time(tx, job)}
            move(tx, job, State.QUEUED, Reason.PARKED, **values)
        case Solved(stopped_by):
            families.end(tx, job, State.DONE, Reason.SOLVED, **values, stopped_by=stopped_by.value)
        case Failed(error):
            families.end(tx, job, State.FAILED, Reason.RAISED, **values, error=error)
        case Crashed(error):
            values["crashes"] = values.get("crashes", job.crashes) + 1
            if values["crashes"] >= CRASHES_UNTIL_DEAD:
                _bury(tx, job, Reason.CRASHED, error, CRASHES_UNTIL_DEAD, values)
            else:
                _requeue(tx, job, Reason.CRASHED, error.message, values)
        case HandedBack():
            _requeue(tx, job, Reason.HANDED_BACK, "", values)
        case Delegated():
            families.delegate(tx, job, outcome, **values)


def _requeue(
    tx: Transaction, job: Row, reason: Reason, detail: str, values: dict[str, Any]
) -> None:
    if job.stop_requested and values.get("score", job.score) is not None:
        values |= {"token": None, "stopped_by": StoppedBy.STOP.value}
        families.end(tx, job, State.DONE, reason, **values)
        return
    if values.get("found_at", job.found_at) is None and not job.step:
        # With nothing to resume from, the job gets its whole time again.
        values["spent"] = 0.0
    move(tx, job, State.QUEUED, reason, detail, **values)


def _bury(
    tx: Transaction, job: Row, reason: Reason, error: JobError, times: int, values: dict[str, Any]
) -> None:
    message = f"{error.message}; that made {times} times with no better solution between them"
    families.end(
        tx, job, State.DEAD, reason, **values, error=JobError(error.type, message, error.traceback)
    )


@lru_cache(maxsize=256)
def next_in_line(models: tuple[str, ...], pool: str | None, count: int) -> Prepared:
    """One short index scan for each model, since `model IN (...)` would sort the whole queue."""

    def in_order(query: Any, table: Any) -> Any:
        order = table.c.priority.desc(), table.c.turn, table.c.deadline, table.c.seq
        # Spelt out, or PostgreSQL would plan for a tenth of the queue.
        return query.order_by(*order).limit(literal_column(str(count)))

    lines = [
        in_order(
            select(jobs).where(in_state(State.QUEUED), jobs.c.model == model, in_pool(pool)), jobs
        ).with_for_update(skip_locked=True, key_share=True)
        for model in models
    ]
    if len(lines) > 1:
        heads = union_all(*(select(line.subquery()) for line in lines)).subquery()
        lines = [in_order(select(heads), heads)]
    first = lines[0].subquery()
    own_problem, own_batch = problems.c.job_id == first.c.id, batches.c.id == first.c.batch_id
    # Subqueries, since a join that was planned while a table was small would read all of it.
    documents = {
        "problem": select(problems.c.body).where(own_problem),
        "warm_start": select(problems.c.warm_start).where(own_problem),
        "batch_model": select(batches.c.model).where(own_batch),
        "limits": select(batches.c.limits).where(own_batch),
        "params": select(batches.c.params).where(own_batch),
    }
    return Prepared(select(first, *(query.label(name) for name, query in documents.items())))
