"""Taking work over from a broker.

Each message buys one claim, and that claim takes the job that is next in line for the message's
model, whichever job the message named. So priorities and deadlines hold whatever order the broker
delivers in, and a repeated or stale ticket does no harm.
"""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from sqlalchemy import Executable, bindparam, exists, or_, select

from overnight.core.errors import JobError
from overnight.core.job import State
from overnight.ledger import deadlines, leases, submissions
from overnight.ledger.rounds import Answer
from overnight.ledger.schema import in_state, jobs
from overnight.ledger.submissions import NewBatch
from overnight.ledger.transaction import Transaction
from overnight.ledger.transitions import Reason, move_all
from overnight.ledger.workers import Worker


def adopt(tx: Transaction, worker: Worker, request: NewBatch) -> Answer:
    """Make a job of an inline request, unless its key is here already, and claim one."""
    submissions.submit(tx, request)
    # The request itself stands for the job's first ticket.
    tx.tickets.clear()
    return claim_one(tx, worker, (request.model,))


def claim_one(tx: Transaction, worker: Worker, models: tuple[str, ...]) -> Answer:
    ours = tuple(model for model in models if model in worker.models)
    claims = leases.claim(tx, replace(worker, models=ours), 1)
    timed = [claim.lease.job_id for claim in claims if claim.has_deadline]
    return Answer(claims, allowances=deadlines.allowances(tx, worker, timed))


def give_up(tx: Transaction, batch_id: str, error: JobError) -> None:
    """Cancel an adopted job and its parts, with a reason for the reply."""
    move_all(tx, jobs.c.batch_id == batch_id, State.CANCELLED, Reason.OUT_OF_TIME, error=error)


def overdue_models(tx: Transaction, worker: Worker) -> tuple[str, ...]:
    """Those with a queued job whose ticket should have come by now, or that was given none."""
    if not worker.models:
        return ()
    found = tx.rows(_overdue(worker.models), before=tx.now - worker.lease)[0]
    return tuple(
        model for model, is_overdue in zip(worker.models, found, strict=True) if is_overdue
    )


@lru_cache(maxsize=32)
def _overdue(models: tuple[str, ...]) -> Executable:
    late = or_(~jobs.c.ticketed, jobs.c.queued_at < bindparam("before"))
    return select(
        *(exists().where(in_state(State.QUEUED), jobs.c.model == m, late) for m in models)
    )
