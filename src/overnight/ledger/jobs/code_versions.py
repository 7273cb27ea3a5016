"""Holding a batch to one version of its model's code.

A job's `needs_version` puts it in a line of the queue. A batch that came by name alone, or was
retried, has its jobs in the line for any version. Its first claim gives the batch a version, and
its other jobs move to that line only if a worker of another version comes upon them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, bindparam, false, func, or_, select, update

from overnight.core.job import UNFINISHED, State
from overnight.core.units import plural
from overnight.ledger.db.prepared import Prepared
from overnight.ledger.db.transaction import Row, Transaction
from overnight.ledger.scheduling import workers
from overnight.ledger.scheduling.workers import Worker
from overnight.ledger.schema import ANY_VERSION, batches, in_state, jobs

MOVED_AT_ONCE = 5000

_BIND = Prepared(
    update(batches)
    .where(batches.c.id == bindparam("batch"))
    .values(version=func.coalesce(batches.c.version, bindparam("ours")))
    .returning(batches.c.version)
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
    version: str
    jobs: int
    live_versions: Sequence[str]

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"

    @property
    def cause(self) -> str:
        jobs = f"{plural(self.jobs, 'job')} of batch {self.batch_id} need{'s' * (self.jobs == 1)}"
        others = " or ".join(self.live_versions)
        return f"{jobs} version {self.version} of {self.model}, but live workers have {others}."

    @property
    def remedy(self) -> str:
        return (
            f"Start a worker with the same code, or run `overnight retry {self.batch_id}` "
            "to use the workers' version."
        )


def can_run(worker: Worker, job: Row) -> bool:
    """For a job at the head of one of the worker's lines."""
    bound = job.batch_version if job.model == job.batch_model else None
    return bool(job.needs_version or not bound or (job.model, bound) in worker.lines)


def settle(tx: Transaction, worker: Worker, job: Row) -> dict[str, str] | None:
    """The versions for a claim to write. None if the job turns out to need another's."""
    if job.needs_version:
        return {"version": job.needs_version}
    ours = worker.version_on_disk(job.model)
    if not (ours and job.one_version and job.model == job.batch_model):
        return {"version": ours}
    bound = job.batch_version or tx.value(_BIND, batch=job.batch_id, ours=ours)
    if (job.model, bound) in worker.lines:
        return {"version": bound, "needs_version": bound}
    # The lock keeps a retry from freeing the batch between this look and the move.
    batch: Row = tx.row(_BATCH.with_for_update(key_share=True), batch=job.batch_id)
    if batch.version:
        unmoved = select(jobs.c.seq).where(_follow_batch(batch), jobs.c.seq >= job.seq)
        some = unmoved.order_by(jobs.c.seq).limit(MOVED_AT_ONCE)
        _set_needs(
            tx,
            jobs.c.seq.in_(some.with_for_update(key_share=True, skip_locked=True)),
            batch.version,
        )
    tx.wake_workers = True
    return None


def free_for_retry(
    tx: Transaction, batch_id: str, which: ColumnElement[bool]
) -> tuple[int, str | None]:
    """Let the next worker's version be the batch's, and that of these jobs if none has theirs.

    Gives the number of queued jobs so freed, and the batch's version until now. The caller frees
    the jobs that it revives.
    """
    batch: Row = tx.row(_BATCH.with_for_update(key_share=True), batch=batch_id)
    if batch.version:
        # The others stay with the version that they were waiting for.
        _set_needs(tx, _follow_batch(batch), batch.version)
        tx.run(update(batches).where(batches.c.id == batch_id).values(version=None))
    live, freed = workers.serving(tx, batch_id), 0
    needing = which, in_state(*UNFINISHED), jobs.c.needs_version != ANY_VERSION
    line = jobs.c.model, jobs.c.needs_version
    queued = func.count().filter(in_state(State.QUEUED))
    for model, version, count in tx.rows(select(*line, queued).where(*needing).group_by(*line)):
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
    batch = tx.row(_BATCH, batch=batch_id)
    if not (batch and batch.one_version and (live := workers.serving(tx, batch_id))):
        return []
    is_served = not batch.version or any(w.may_have(batch.model, batch.version) for w in live)
    if is_served and not batch.was_freed and not tx.row(_HAS_PARTS, batch=batch_id):
        # All its jobs need the same, so a huge batch need not be read.
        return []
    line = jobs.c.model, jobs.c.needs_version
    queued = select(*line, func.count()).where(jobs.c.batch_id == batch_id, in_state(State.QUEUED))
    waiting: Counter[tuple[str, str | None]] = Counter()
    for model, version, count in tx.rows(queued.group_by(*line)):
        waiting[model, version or (batch.version if model == batch.model else None)] += count
    return [
        Stranded(batch_id, model, version, count, others)
        for (model, version), count in waiting.items()
        if version
        and not any(worker.may_have(model, version) for worker in live)
        and (others := sorted({v for worker in live for v in worker.versions.get(model, ())}))
    ]


def stranded_beside(tx: Transaction, worker: Worker) -> list[Stranded]:
    """Those of the worker's models, in any batch."""
    others = select(jobs.c.batch_id).where(
        in_state(State.QUEUED),
        jobs.c.model.in_(worker.models),
        ~or_(false(), *map(workers.needs, worker.lines)),
        workers.in_pool(worker.pool),
    )
    batch_ids = sorted(tx.run(others.distinct()).scalars())
    return [each for id in batch_ids for each in stranded(tx, id) if each.model in worker.models]


def of_results(tx: Transaction, batch_id: str) -> dict[str, dict[str, int]]:
    """For each model with done jobs of more than one version, the number of each, oldest first."""
    batch = tx.row(_BATCH, batch=batch_id)
    if not batch or (batch.one_version and not batch.was_freed):
        return {}
    done = jobs.c.batch_id == batch_id, in_state(State.DONE), jobs.c.version != "", ~jobs.c.is_race
    line = jobs.c.model, jobs.c.version
    query = select(*line, func.count()).where(*done).group_by(*line)
    found: dict[str, dict[str, int]] = {}
    for model, version, count in tx.rows(query.order_by(func.min(jobs.c.ended_at))):
        found.setdefault(model, {})[version] = count
    return {model: counts for model, counts in found.items() if len(counts) > 1}


def _follow_batch(batch: Row) -> ColumnElement[bool]:
    return and_(
        jobs.c.batch_id == batch.id,
        jobs.c.model == batch.model,
        jobs.c.needs_version == ANY_VERSION,
        # As an expression, so that the planner keeps to the batch's own index.
        jobs.c.state.concat("") == State.QUEUED.value,
    )


def _set_needs(tx: Transaction, which: ColumnElement[bool], version: str) -> None:
    tx.run(update(jobs).where(which).values(needs_version=version))
