"""Claiming jobs: read the queue's heads, let `core.scheduling` choose, and lease those."""

from __future__ import annotations

import json
import math
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from overnight.core import scheduling
from overnight.core.errors import JobError
from overnight.core.job import State
from overnight.core.limits import Limits
from overnight.core.outcomes import Task
from overnight.core.run import Best
from overnight.ledger import publications
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs import code_versions, documents, families
from overnight.ledger.jobs.leases import Lease
from overnight.ledger.jobs.transitions import Reason, move
from overnight.ledger.scheduling import deadlines, queue
from overnight.ledger.scheduling.queue import Head
from overnight.ledger.scheduling.workers import Worker


@dataclass(frozen=True)
class Claim:
    lease: Lease
    name: str
    task: Task
    has_deadline: bool


def claim(
    tx: Transaction, worker: Worker, count: int, heads: Sequence[Head] | None = None
) -> list[Claim]:
    """`heads` is what `locked_heads` gave, if that has been run already."""
    if not (count and worker.lines):
        return []
    query = queue.locked_heads(worker.lines, worker.pool, count)
    heads = tx.rows(query) if heads is None else heads
    if any(deadlines.is_parked_too_long(tx, head.job) for head in heads):
        deadlines.finish_parked(tx)
        heads = [head for head in tx.rows(query) if not deadlines.is_parked_too_long(tx, head.job)]
    # Asked after the read, so that whoever edits and then submits or retries gets the new code.
    models = {head.job.model for head in heads}
    edited = {
        *filter(worker.is_edited, models),
        *publications.outdated(tx, worker.following, models),
    }
    by_id = {head.job.id: head for head in heads if head.job.model not in edited}
    choice = scheduling.choose([queue.candidate(tx, h.job) for h in by_id.values()], (), count)
    return [found for id in choice.start if (found := _take(tx, worker, by_id[id]))]


def _take(tx: Transaction, worker: Worker, head: Head) -> Claim | None:
    """Start an attempt at a locked, queued job."""
    if (values := code_versions.settle(tx, worker, head)) is None:
        return None
    job, token = head.job, secrets.token_hex(8)
    values |= {
        "token": token,
        "worker_id": worker.id,
        "claimed_at": tx.now,
        "lease_until": tx.now + worker.lease,
        "attempts": job.attempts + 1,
        "late": job.late or (tx.now > (job.deadline or math.inf) and not job.attempts),
    }
    job = move(tx, job, State.RUNNING, Reason.CLAIMED, **values)
    try:
        limits, params = _options(head.limits, head.params)
        grade = job.grade
    except (ValueError, TypeError) as error:
        # Left in the queue, it would stand at the head of its line for ever.
        cause = (
            f"this worker cannot read the job's options ({error}). If a newer Overnight "
            "submitted it, upgrade the workers and retry"
        )
        families.end(tx, job, State.FAILED, Reason.RAISED, error=JobError("Unreadable", cause))
        tx.wake_workers = True
        return None
    small = documents.if_small(tx, job, head.problem)
    task = Task(
        job.model,
        small.problem if small else b"",
        limits,
        job.seed,
        params,
        job.attempts,
        job.spent,
        None if job.found_at is None else Best(small.best if small else b"", grade, job.found_at),
        head.warm_start if small else None,
        job.step,
        small.solutions if small else (),
        job.stop_requested,
        is_part=job.model != head.batch_model,
        version=job.version or "",
        documents_follow=not small,
    )
    return Claim(Lease(job.id, job.root_id or job.id, token), job.name, task, job.due is not None)


@lru_cache(maxsize=16)
def _options(limits: str, params: str) -> tuple[Limits, Mapping[str, Any]]:
    """The same for every job of a batch."""
    return Limits.of_json(json.loads(limits)), {**json.loads(params)}
