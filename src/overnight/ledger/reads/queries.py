"""Looking at batches and jobs."""

from __future__ import annotations

from sqlalchemy import ColumnElement, Executable, bindparam, func, or_, select

from overnight.core.errors import NotFound, printable
from overnight.core.job import UNFINISHED, State
from overnight.core.run import Best
from overnight.ledger.db.prepared import Prepared
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.reads.records import BatchRecord, EventRecord, JobRecord, grade_of
from overnight.ledger.scheduling import workers
from overnight.ledger.schema import (
    batches,
    events,
    identity,
    in_state,
    jobs,
    logs,
    problems,
    solutions,
)

PAGE = 1000

_BATCH = Prepared(select(batches).where(batches.c.id == bindparam("id")))
_JOB = Prepared(select(jobs).where(jobs.c.id == bindparam("id")))
_IN_BATCH = jobs.c.batch_id == bindparam("batch")
_PAGE = (
    select(jobs)
    .where(jobs.c.seq > bindparam("after"))
    .order_by(jobs.c.seq)
    .limit(bindparam("count"))
)
_JOBS = Prepared(_PAGE.where(_IN_BATCH, jobs.c.parent_id.is_(None)))
_CHILDREN = _PAGE.where(jobs.c.parent_id == bindparam("parent"))
_ENDINGS = Prepared(
    select(jobs, events.c.seq.label("event"))
    .join_from(events, jobs, jobs.c.id == events.c.job_id)
    .where(
        events.c.batch_id == bindparam("batch"),
        events.c.seq > bindparam("after"),
        events.c.seq <= bindparam("last"),
        *(events.c.state != state.value for state in UNFINISHED),
        jobs.c.ended_at == events.c.at,
        jobs.c.parent_id.is_(None),
    )
    .order_by(events.c.seq)
    .limit(PAGE)
)
_LAST_EVENT = Prepared(select(func.coalesce(func.max(events.c.seq), 0)))
_SOLUTION = Prepared(
    select(solutions.c.body, jobs.c.score, jobs.c.rank, jobs.c.found_at)
    .join_from(jobs, solutions)
    .where(jobs.c.id == bindparam("id"), or_(in_state(State.DONE), jobs.c.score.is_not(None)))
)


def unknown_id(target: str) -> NotFound:
    return NotFound(f"no batch or job has the id '{target}'")


def ledger_id(tx: Transaction) -> str:
    return str(tx.value(select(identity.c.id)))


def find_batch(tx: Transaction, batch_id: str) -> BatchRecord | None:
    row = tx.row(_BATCH, id=printable(batch_id))
    return BatchRecord.of(row) if row else None


def batch(tx: Transaction, batch_id: str) -> BatchRecord:
    if found := find_batch(tx, batch_id):
        return found
    raise unknown_id(batch_id)


def job(tx: Transaction, job_id: str) -> JobRecord:
    if found := _records(tx, _JOB, id=printable(job_id)):
        return found[0]
    raise unknown_id(job_id)


def jobs_page(tx: Transaction, batch_id: str, after: int = 0, count: int = PAGE) -> list[JobRecord]:
    """A batch's own jobs in the order submitted, from the one after the `seq` given."""
    return _records(tx, _JOBS, batch=batch_id, after=after, count=count)


def children_page(
    tx: Transaction, parent_id: str, after: int = 0, count: int = PAGE
) -> list[JobRecord]:
    return _records(tx, _CHILDREN, parent=parent_id, after=after, count=count)


def dead_page(tx: Transaction, after: int = 0, count: int = PAGE) -> list[JobRecord]:
    return _records(tx, _PAGE.where(in_state(State.DEAD)), after=after, count=count)


def endings(tx: Transaction, batch_id: str, after: int) -> tuple[list[JobRecord], int]:
    """A batch's own jobs that ended after an event, in that order, and the event to go on from."""
    last = tx.value(_LAST_EVENT)
    rows = tx.rows(_ENDINGS, batch=batch_id, after=after, last=last)
    if not rows:
        batch(tx, batch_id)  # Nobody should wait for ever on a batch that was pruned.
    go_on_from = rows[-1].event if len(rows) == PAGE else last
    return [JobRecord.of(row, tx.now) for row in rows], go_on_from


def unserved_models(tx: Transaction, batch_id: str) -> list[str]:
    """Models that this batch's queued jobs need, and that no live worker would take them for."""
    needed = select(jobs.c.model).where(_IN_BATCH, in_state(State.QUEUED)).distinct()
    served = {model for worker in workers.serving(tx, batch_id) for model in worker.models}
    return sorted(set(tx.run(needed, batch=batch_id).scalars()) - served)


def problem_id(job_id: str | ColumnElement[str]) -> ColumnElement[str]:
    """Under which a job's problem is stored: its own id, or for a lane its race's."""
    shared = func.coalesce(jobs.c.problem_id, jobs.c.id)
    return select(shared).where(jobs.c.id == job_id).scalar_subquery()


_PROBLEM = select(problems.c.body).where(problems.c.job_id == problem_id(bindparam("id")))


def problem(tx: Transaction, job_id: str) -> bytes:
    if (body := tx.value(_PROBLEM, id=job_id)) is None:
        raise unknown_id(job_id)
    return bytes(body)


def solution(tx: Transaction, job_id: str) -> Best | None:
    """The result, or else the best so far: for a race, that of the lane in the lead.

    A plain checkpoint is neither.
    """
    if row := tx.row(_SOLUTION, id=job_id):
        return Best(row.body, grade_of(row), row.found_at)
    if tx.value(select(jobs.c.is_race).where(jobs.c.id == job_id)):
        lanes = [(lane.grade.rank, lane.id) for lane in children_page(tx, job_id) if lane.grade]
        return solution(tx, max(lanes)[1]) if lanes else None
    return None


def job_logs(tx: Transaction, job_id: str) -> dict[int, str]:
    """What the model printed, by attempt."""
    query = select(logs.c.attempt, logs.c.text).where(logs.c.job_id == job_id)
    return dict(tx.rows(query.order_by(logs.c.attempt)))


def history(tx: Transaction, job_id: str) -> list[EventRecord]:
    query = select(events).where(events.c.job_id == job_id).order_by(events.c.seq)
    return [EventRecord(*row) for row in tx.rows(query)]


def events_after(
    tx: Transaction, after: int, batch_id: str | None = None, count: int = PAGE
) -> list[EventRecord]:
    query = select(events).where(events.c.seq > after).order_by(events.c.seq).limit(count)
    if batch_id is not None:
        query = query.where(events.c.batch_id == batch_id)
    return [EventRecord(*row) for row in tx.rows(query)]


def last_event(tx: Transaction) -> int:
    return int(tx.value(_LAST_EVENT))


def _records(tx: Transaction, query: Executable | Prepared, **values: object) -> list[JobRecord]:
    return [JobRecord.of(row, tx.now) for row in tx.rows(query, **values)]
