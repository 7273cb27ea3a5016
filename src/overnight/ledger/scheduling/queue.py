"""Reading the heads of the queue's lines, and locking them.

A line holds the queued jobs of one model that need one version, or any, and have one profile.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Select,
    Text,
    bindparam,
    cast,
    exists,
    func,
    literal,
    literal_column,
    select,
    tuple_,
    union_all,
)

from overnight.core.job import State
from overnight.ledger.db.prepared import Call, Prepared
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.reads.queries import PROBLEM_IS_SMALL
from overnight.ledger.scheduling import reservations
from overnight.ledger.scheduling.workers import Kind, Worker, in_pool, is_queued_as
from overnight.ledger.schema import JobRow, batches, in_state, jobs, problems

_IS_HELD = in_state(State.RUNNING), jobs.c.worker_id == bindparam("worker")
HELD = Prepared(select(jobs).where(*_IS_HELD), JobRow)
_ORDER = jobs.c.priority.desc(), jobs.c.turn, jobs.c.deadline, jobs.c.seq


class Line(NamedTuple):
    model: str
    version: str
    profile: str

    @classmethod
    def of(cls, job: JobRow) -> Line:
        return cls(job.model, job.needs_version, job.profile)


class Head(NamedTuple):
    """A job, with what a claim needs of its batch and its problem."""

    job: JobRow
    batch_model: str
    batch_version: str | None
    one_version: bool
    # JSON as text, so that one row which cannot be decoded spoils no other.
    limits: str
    params: str
    # Only a head that is locked has these, and only if they are small.
    problem: bytes | None = None
    warm_start: bytes | None = None
    # From `first_heads`: whether the same model and version have a line with a later profile.
    has_other_line: bool = False

    @property
    def version(self) -> str:
        """That which is to solve it. Empty if any may."""
        bound = self.batch_version if self.job.model == self.batch_model else None
        return self.job.needs_version or bound or ""


def lines(tx: Transaction, kinds: tuple[Kind, ...]) -> list[Line]:
    """Those of these kinds that have a job, of whatever pool."""
    return tx.rows(_lines(kinds)) if kinds else []


def heads(line: Line, worker: Worker, count: int, *, lock: bool = False) -> Call[Head]:
    return _of_line(worker.pool, count, lock, False), line._asdict()


def unreserved_heads(line: Line, worker: Worker, count: int, now: float) -> Call[Head]:
    return _of_line(worker.pool, count, False, True), line._asdict() | {"now": now}


def lock_by_id(job_id: str) -> Call[Head]:
    """It gives no row if the job has left the queue, or somebody else has it locked."""
    return _BY_ID, {"id": job_id}


def reserved_by(worker: Worker, now: float) -> Call[Head]:
    return _RESERVED, {"worker": worker.id, "now": now}


def running_on(worker: Worker) -> Call[Head]:
    return _RUNNING, {"worker": worker.id}


def count_ahead(tx: Transaction, line: Line, job: JobRow, most: int) -> int:
    """How many of the line's first `most` are of other batches and go before this job."""
    order = -jobs.c.priority, jobs.c.turn, func.coalesce(jobs.c.deadline, 0), jobs.c.seq
    is_ahead = tuple_(*order) < (-job.priority, job.turn, job.deadline or 0.0, job.seq)
    first = select((is_ahead & (jobs.c.batch_id != job.batch_id)).label("counts"))
    first = first.where(is_queued_as(line[:2]), jobs.c.profile == line.profile)
    some = first.order_by(*_ORDER).limit(_spelt(most)).subquery()
    return tx.number(select(func.count()).select_from(some).where(some.c.counts))


@lru_cache(maxsize=256)
def first_heads(kinds: tuple[Kind, ...], pool: str | None, count: int) -> Prepared[Head]:
    """The heads of each model's and version's first line, which is usually its only one.

    They are locked as they are read, so that many workers at once each see other heads.
    """
    # One short index scan for each, since `model IN (...)` would sort the whole queue.
    each = (select(jobs).where(is_queued_as(kind), in_pool(pool)) for kind in kinds)
    limited = (query.order_by(jobs.c.profile, *_ORDER).limit(_spelt(count)) for query in each)
    head, query = _with_batch([_locked(query) for query in limited], with_problem=True)
    later = is_queued_as((head.model, head.needs_version)), jobs.c.profile > head.profile
    return Prepared(query.add_columns(exists().where(*later).label("has_other_line")), Head)


@lru_cache(maxsize=256)
def _of_line(pool: str | None, count: int, lock: bool, unreserved: bool) -> Prepared[Head]:
    kind: Any = bindparam("model"), bindparam("version")
    query = select(jobs).where(
        is_queued_as(kind), jobs.c.profile == bindparam("profile"), in_pool(pool)
    )
    if unreserved:
        query = query.where(reservations.HOLDER.is_(None))
    query = query.order_by(*_ORDER).limit(_spelt(count))
    return Prepared(_with_batch([_locked(query) if lock else query], with_problem=lock)[1], Head)


@lru_cache(maxsize=32)
def _lines(kinds: tuple[Kind, ...]) -> Prepared[Line]:
    """Steps through the index from one profile to the next, so the queue's length costs nothing."""

    def first(kind: Any, *after: ColumnElement[bool]) -> ColumnElement[Any]:
        profiles = select(jobs.c.profile).where(is_queued_as(kind), *after)
        return profiles.order_by(jobs.c.profile).limit(_spelt(1)).scalar_subquery()

    def text(value: str, name: str) -> ColumnElement[str]:
        return cast(literal(value), Text).label(name)

    given = (select(text(model, "model"), text(version, "version")) for model, version in kinds)
    seed = union_all(*given).subquery().c
    found = select(*seed, first((seed.model, seed.version)).label("profile"))
    steps = found.cte("steps", recursive=True)
    step = steps.c
    following = first((step.model, step.version), jobs.c.profile > step.profile)
    steps = steps.union_all(
        select(step.model, step.version, following).where(step.profile.is_not(None))
    )
    return Prepared(select(steps).where(steps.c.profile.is_not(None)), Line)


def _spelt(count: int) -> Any:
    """As a limit. Given a parameter, PostgreSQL would plan for a tenth of the queue."""
    return literal_column(str(count))


def _locked(query: Select[Any]) -> Select[Any]:
    return query.with_for_update(skip_locked=True, key_share=True)


def _with_batch(found: Sequence[Select[Any]], *, with_problem: bool) -> tuple[Any, Select[Any]]:
    heads = union_all(*(select(each.subquery()) for each in found)).subquery()
    head, batch = heads.c, batches.c
    facts = batch.model, batch.version, batch.one_version
    options = cast(batch.limits, Text), cast(batch.params, Text)
    # Subqueries, since a join that was planned while a table was small would read all of it.
    more = [select(column).where(batch.id == head.batch_id) for column in facts + options]
    if with_problem:
        small = problems.c.job_id == func.coalesce(head.problem_id, head.id), PROBLEM_IS_SMALL
        more += [select(problems.c[name]).where(*small) for name in ("body", "warm_start")]
    return head, select(heads, *(each.label(None) for each in more))


def _prepared(query: Select[Any], *, with_problem: bool = False) -> Prepared[Head]:
    return Prepared(_with_batch([query], with_problem=with_problem)[1], Head)


_RUNNING = _prepared(select(jobs).where(*_IS_HELD))
_RESERVED = _prepared(
    select(jobs).where(jobs.c.id.in_(reservations.OF_WORKER), reservations.QUEUED)
)
_BY_ID = _prepared(
    _locked(select(jobs).where(jobs.c.id == bindparam("id"), reservations.QUEUED)),
    with_problem=True,
)
