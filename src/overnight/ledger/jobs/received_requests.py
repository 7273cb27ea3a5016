"""Taking work over from a broker.

Each message allows one claim, and that claim takes the job that is next in line for the message's
model, whichever job the message named. So priorities and deadlines hold whatever order the broker
delivers in, and a repeated or stale ticket does no harm.

That serves only for plain jobs. A broker cannot know which worker has room for a larger one, or
whose turn it is, so a worker that comes upon such work claims it from the ledger unprompted.
"""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Executable, bindparam, exists, or_, select

from overnight.core.errors import JobError
from overnight.core.job import Reason, State
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs import submitting
from overnight.ledger.jobs.exchanges import ExchangeResult, exchange
from overnight.ledger.jobs.submitting import NewBatch
from overnight.ledger.jobs.transitions import move_all
from overnight.ledger.scheduling.placement import Standing
from overnight.ledger.scheduling.workers import Kind, Worker, is_queued_as
from overnight.ledger.schema import jobs


class Offer(NamedTuple):
    """What the worker has for the message."""

    cores: int = 1
    standing: Standing = Standing()
    only_plain: bool = True


def accept(tx: Transaction, worker: Worker, offer: Offer, request: NewBatch) -> ExchangeResult:
    """Make a job of an inline request, unless its key is here already, and claim one."""
    # Nobody would retry it, if a new version of the model were rolled out while it is in hand.
    submitting.submit(tx, replace(request, any_version=True))
    # The request itself stands for the job's first ticket.
    tx.tickets.clear()
    return claim_one(tx, worker, offer, (request.model,))


def claim_one(
    tx: Transaction, worker: Worker, offer: Offer, models: tuple[str, ...]
) -> ExchangeResult:
    if not offer.only_plain:
        return exchange(tx, worker, free=offer.cores, standing=offer.standing)
    ours = tuple(model for model in models if model in worker.models)
    return exchange(tx, replace(worker, models=ours), free=min(offer.cores, 1), only_plain=True)


def cancel(tx: Transaction, batch_id: str, error: JobError) -> None:
    """Cancel the job of a request and its parts, with a reason for the reply."""
    move_all(tx, jobs.c.batch_id == batch_id, State.CANCELLED, Reason.OUT_OF_TIME, error=error)


def overdue_models(tx: Transaction, worker: Worker) -> tuple[str, ...]:
    """Those with a queued job whose ticket should have come by now, or that was given none."""
    if not worker.kinds:
        return ()
    found = tx.rows(_overdue(worker.kinds), tuple[bool, ...], before=tx.now - worker.lease)[0]
    return tuple({kind[0] for kind, is_due in zip(worker.kinds, found, strict=True) if is_due})


@lru_cache(maxsize=32)
def _overdue(kinds: tuple[Kind, ...]) -> Executable:
    late = or_(~jobs.c.ticketed, jobs.c.queued_at < bindparam("before"))
    return select(*(exists().where(is_queued_as(kind), late) for kind in kinds))
