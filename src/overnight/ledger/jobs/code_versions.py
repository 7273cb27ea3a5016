"""Holding a batch to one version of its model's code.

A job's `needs_version` puts it in a line of the queue. A batch that came by name alone, or was
retried, has its jobs in the line for any version. Its first claim gives the batch a version, and
its other jobs move to that line only if a worker of another version comes upon them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Select, and_, bindparam, false, func, or_, select, update

from overnight.core.job import UNFINISHED, State
from overnight.core.units import plural
from overnight.ledger import publications
from overnight.ledger.db.prepared import Prepared
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs.transitions import Changes
from overnight.ledger.scheduling import workers
from overnight.ledger.scheduling.workers import Worker
from overnight.ledger.schema import ANY_VERSION, BatchRow, batches, in_state, jobs

if TYPE_CHECKING:
    from overnight.ledger.scheduling.queue import Head

MOVED_AT_ONCE = 5000

_BIND = Prepared(
    update(batches)
    .where(batches.c.id == bindparam("batch"))
    .values(version=func.coalesce(batches.c.version, bindparam("ours")))
    .returning(batches.c.version),
    tuple[str],
)
_BATCH = select(batches).where(batches.c.id == bindparam("batch"))
# As an expression, so that the planner reads only the jobs that wait.
_HAS_PARTS = (
    select(jobs.c.seq)
    .where(
        in_state(State.WAITING), ~jobs.c.is_race, jobs.c.batch_id.concat("") == bindparam("batch")
    )
    .limit(1)
)


@dataclass(frozen=True)
class Stranded:
    """Queued jobs whose model live workers have, but not in their version."""

    batch_id: str
    model: str
    # Empty if any would do, and nothing is published.
    version: str
    jobs: int
    live_versions: Sequence[str]
    is_followed: bool = False
    # Why a worker could not load the published version.
    failure: str | None = None

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"

    @property
    def cause(self) -> str:
        jobs = f"{plural(self.jobs, 'job')} of batch {self.batch_id} need{'s' * (self.jobs == 1)}"
        needs = f"{jobs} version {self.version} of {self.model}"
        if self.failure:
            return f"{needs}, but {self.failure.rstrip('.')}."
        if not self.version:
            return f"{jobs} {self.model}, but nothing is published under that name."
        if self.is_followed:
            return f"{needs}, which is not published."
        return f"{needs}, but live workers have {' or '.join(self.live_versions)}."

    @property
    def advice(self) -> str:
        """How the jobs can get what they need."""
        if self.failure:
            return "Give the workers what it lacks"
        return "Publish that code" if self.is_followed else "Start a worker with the same code"

    @property
    def remedy(self) -> str:
        if not self.version:
            return "Publish it with `overnight publish FILE.py:FUNCTION`."
        retry = f"run `overnight retry {self.batch_id}`"
        if self.failure:
            return f"{self.advice}, or publish a fix and {retry}."
        return f"{self.advice}, or {retry} to use the workers' version."


def settle(tx: Transaction, worker: Worker, head: Head) -> Changes | None:
    """The versions for a claim to write. None if the job turns out to need another's."""
    job = head.job
    if job.needs_version:
        return {"version": job.needs_version}
    ours = worker.version_on_disk(job.model)
    if not (ours and head.one_version and job.model == head.batch_model):
        return {"version": ours}
    bound = head.batch_version or tx.column(_BIND, batch=job.batch_id, ours=ours)[0]
    if (job.model, bound) in worker.kinds:
        return {"version": bound, "needs_version": bound}
    # The lock keeps a retry from freeing the batch between this look and the move.
    batch = _lock_batch(tx, job.batch_id)
    if batch.version:
        unmoved = select(jobs.c.seq).where(_follow_batch(batch), jobs.c.seq >= job.seq)
        some = unmoved.order_by(jobs.c.seq).limit(MOVED_AT_ONCE)
        free = some.with_for_update(key_share=True, skip_locked=True)
        _set_needs(tx, jobs.c.seq.in_(free), batch.version)
    tx.wake_workers = True
    return None


def free_for_retry(
    tx: Transaction, batch_id: str, which: ColumnElement[bool]
) -> tuple[int, str | None]:
    """Let the next worker's version be the batch's, and that of these jobs if none has theirs.

    Gives the number of queued jobs so freed, and the batch's version until now. The caller frees
    the jobs that it queues again.
    """
    batch = _lock_batch(tx, batch_id)
    if batch.version:
        # The others stay with the version that they were waiting for.
        _set_needs(tx, _follow_batch(batch), batch.version)
        tx.run(update(batches).where(batches.c.id == batch_id).values(version=None))
    live, freed = workers.serving(tx, batch_id), 0
    needing = which, in_state(*UNFINISHED), jobs.c.needs_version != ANY_VERSION
    queued = func.count().filter(in_state(State.QUEUED))
    for count, model, version in _by_version(tx, select(queued).where(*needing)):
        if not any(worker.may_have(model, version) for worker in live):
            in_it = jobs.c.model == model, jobs.c.needs_version == version
            _set_needs(tx, and_(*needing, *in_it), ANY_VERSION)
            freed += count
    tx.wake_workers |= freed > 0
    return freed, batch.version


def end_retry(tx: Transaction, batch_id: str, count: int, version: str | None) -> None:
    """One that found nothing to do leaves the batch with the `version` that it had."""
    values = {"was_freed": True} if count else {"version": version}
    tx.run(update(batches).where(batches.c.id == batch_id).values(values))


def allow_any(tx: Transaction, batch_id: str) -> None:
    tx.run(update(batches).where(batches.c.id == batch_id).values(version=None, one_version=False))
    _set_needs(tx, and_(jobs.c.batch_id == batch_id, in_state(*UNFINISHED)), ANY_VERSION)
    tx.wake_workers = True


def stranded(tx: Transaction, batch_id: str) -> list[Stranded]:
    batch = tx.row(_BATCH, BatchRow, batch=batch_id)
    if not (batch and (live := workers.serving(tx, batch_id))):
        return []

    def is_served(model: str, version: str | None) -> bool:
        if version:
            return any(worker.may_have(model, version) for worker in live)
        return any(model in w.models and w.versions.get(model) != [] for w in live)

    # If all its jobs need the same, a huge batch need not be read.
    if is_served(batch.model, batch.version) and not (
        batch.one_version and (batch.was_freed or tx.finds(_HAS_PARTS, batch=batch_id))
    ):
        return []
    queued = select(func.count()).where(jobs.c.batch_id == batch_id, in_state(State.QUEUED))
    waiting: Counter[tuple[str, str]] = Counter()
    for count, model, version in _by_version(tx, queued):
        waiting[model, version or (model == batch.model and batch.version) or ANY_VERSION] += count
    is_followed = any(batch.model in worker.follows for worker in live)
    found = []
    for (model, version), count in waiting.items():
        others = sorted({each for worker in live for each in worker.versions.get(model, ())})
        if (others or is_followed) and not is_served(model, version):
            failed = is_followed and publications.failed(tx, batch.model, model, version)
            version, failure = failed or (version, None)
            found.append(Stranded(batch_id, model, version, count, others, is_followed, failure))
    return found


def stranded_beside(tx: Transaction, worker: Worker) -> list[Stranded]:
    """Those of the worker's models, in any batch."""
    others = select(jobs.c.batch_id).where(
        in_state(State.QUEUED),
        jobs.c.model.in_(worker.models),
        ~or_(false(), *map(workers.needs, worker.kinds)),
        workers.in_pool(worker.pool),
    )
    batch_ids = sorted(tx.column(others.distinct(), str))
    return [each for id in batch_ids for each in stranded(tx, id) if each.model in worker.models]


def of_results(tx: Transaction, batch_id: str) -> dict[str, dict[str, int]]:
    """For each model with done jobs of more than one version, the number of each, oldest first."""
    batch = tx.row(_BATCH, BatchRow, batch=batch_id)
    if not batch or (batch.one_version and not batch.was_freed):
        return {}
    done = jobs.c.batch_id == batch_id, in_state(State.DONE), jobs.c.version != "", ~jobs.c.is_race
    query = select(func.count()).where(*done).order_by(func.min(jobs.c.ended_at))
    found: dict[str, dict[str, int]] = {}
    for count, model, version in _by_version(tx, query, jobs.c.version):
        found.setdefault(model, {})[version] = count
    return {model: counts for model, counts in found.items() if len(counts) > 1}


def _by_version(
    tx: Transaction, count: Select[Any], version: ColumnElement[str] = jobs.c.needs_version
) -> list[tuple[int, str, str]]:
    line = jobs.c.model, version
    return tx.rows(count.add_columns(*line).group_by(*line), tuple[int, str, str])


def _lock_batch(tx: Transaction, batch_id: str) -> BatchRow:
    return tx.rows(_BATCH.with_for_update(key_share=True), BatchRow, batch=batch_id)[0]


def _follow_batch(batch: BatchRow) -> ColumnElement[bool]:
    return and_(
        jobs.c.batch_id == batch.id,
        jobs.c.model == batch.model,
        jobs.c.needs_version == ANY_VERSION,
        # As an expression, so that the planner keeps to the batch's own index.
        jobs.c.state.concat("") == State.QUEUED.value,
    )


def _set_needs(tx: Transaction, which: ColumnElement[bool], version: str) -> None:
    tx.run(update(jobs).where(which).values(needs_version=version))
