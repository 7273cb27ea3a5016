"""Taking work over from a broker.

Each message allows one claim, and that claim takes the job that is next in line for the message's
model, whichever job the message named. So priorities and deadlines hold whatever order the broker
delivers in, and a repeated or stale ticket does no harm.
"""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from sqlalchemy import Executable, bindparam, exists, or_, select

from overnight.core.errors import JobError
from overnight.core.job import State
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs import submitting
from overnight.ledger.jobs.exchanges import ExchangeResult, exchange
from overnight.ledger.jobs.submitting import NewBatch
from overnight.ledger.jobs.transitions import Reason, move_all
from overnight.ledger.scheduling.workers import Line, Worker, in_line
from overnight.ledger.schema import jobs


def accept(tx: Transaction, worker: Worker, request: NewBatch) -> ExchangeResult:
    """Make a job of an inline request, unless its key is here already, and claim one."""
    # Nobody would retry it, if a new version of the model were rolled out while it is in hand.
    submitting.submit(tx, replace(request, any_version=True))
    # The request itself stands for the job's first ticket.
    tx.tickets.clear()
    return claim_one(tx, worker, (request.model,))


def claim_one(tx: Transaction, worker: Worker, models: tuple[str, ...]) -> ExchangeResult:
    ours = tuple(model for model in models if model in worker.models)
    return exchange(tx, replace(worker, models=ours), free=1)


def cancel(tx: Transaction, batch_id: str, error: JobError) -> None:
    """Cancel the job of a request and its parts, with a reason for the reply."""
    move_all(tx, jobs.c.batch_id == batch_id, State.CANCELLED, Reason.OUT_OF_TIME, error=error)


def overdue_models(tx: Transaction, worker: Worker) -> tuple[str, ...]:
    """Those with a queued job whose ticket should have come by now, or that was given none."""
    if not worker.lines:
        return ()
    found = tx.rows(_overdue(worker.lines), tuple[bool, ...], before=tx.now - worker.lease)[0]
    return tuple({line[0] for line, is_due in zip(worker.lines, found, strict=True) if is_due})


@lru_cache(maxsize=32)
def _overdue(lines: tuple[Line, ...]) -> Executable:
    late = or_(~jobs.c.ticketed, jobs.c.queued_at < bindparam("before"))
    return select(*(exists().where(in_line(line), late) for line in lines))
