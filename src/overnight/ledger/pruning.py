"""Deleting batches."""

from __future__ import annotations

from sqlalchemy import ColumnElement, and_, delete, exists, or_, select

from overnight.ledger.controls import lock_roots
from overnight.ledger.schema import batches, events, jobs, outbox, workers
from overnight.ledger.transaction import Transaction

FORGET_WORKERS_AFTER_SECONDS = 86400


def prunable(tx: Transaction, age: float) -> list[str]:
    """Batches in which every job ended at least `age` seconds ago."""
    return list(tx.run(select(batches.c.id).where(_is_older(tx, age))).scalars())


def prune(tx: Transaction, batch_id: str, age: float) -> int:
    """Delete a batch, unless it was retried meanwhile. Gives the number of its jobs."""
    lock_roots(tx, batch_id)
    doomed = delete(batches).where(batches.c.id == batch_id, _is_older(tx, age))
    if (size := tx.value(doomed.returning(batches.c.size))) is not None:
        tx.run(delete(events).where(events.c.batch_id == batch_id))
    tx.run(delete(workers).where(workers.c.seen_at < tx.now - FORGET_WORKERS_AFTER_SECONDS))
    return size or 0


def delete_batch(tx: Transaction, batch_id: str) -> None:
    tx.run(delete(batches).where(batches.c.id == batch_id))
    tx.run(delete(events).where(events.c.batch_id == batch_id))


def _is_older(tx: Transaction, age: float) -> ColumnElement[bool]:
    recent = or_(jobs.c.ended_at.is_(None), jobs.c.ended_at > tx.now - age)
    owes_reply = jobs.c.id.in_(select(outbox.c.job_id).where(outbox.c.reply.is_not(None)))
    return and_(
        batches.c.created_at <= tx.now - age,
        ~exists().where(jobs.c.batch_id == batches.c.id, or_(recent, owes_reply)),
    )
