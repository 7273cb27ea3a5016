"""The batches whose notifications are still to be sent. They need a worker, and are not pruned."""

from __future__ import annotations

from typing import Any

from sqlalchemy import ColumnElement, CompoundSelect, select, union_all

from overnight.ledger.schema import notifications, subscriptions

# A notification that is due within this time counts as work, and keeps a worker from leaving.
SOON_SECONDS = 60.0


def batch_ids(due_by: ColumnElement[Any] | None = None) -> CompoundSelect[Any]:
    """The batches whose end is still to be queued, or with a notification due by then, or ever."""
    send_at = notifications.c.send_at
    is_owed = send_at.is_not(None) if due_by is None else send_at <= due_by
    unqueued = select(subscriptions.c.batch_id).where(subscriptions.c.is_open)
    queued = select(subscriptions.c.batch_id).join_from(notifications, subscriptions)
    return union_all(unqueued, queued.where(is_owed))
