"""Notifications that no receiver has accepted yet. One is deleted only after its receiver has it.

A sender holds a notification by moving its `send_at` ahead, so a sender's death only delays it.
"""

from __future__ import annotations

import json
import random
import secrets
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    and_,
    bindparam,
    delete,
    exists,
    or_,
    select,
    true,
    update,
)

from overnight.core.receivers import Receiver
from overnight.ledger.db.prepared import Prepared
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.reads import owed
from overnight.ledger.schema import NotificationRow, SubscriptionRow, notifications, subscriptions

# The pauses grow from the first to the longest, so the attempts span a little over three days.
FIRST_PAUSE_SECONDS, PAUSE_GROWTH, LONGEST_PAUSE_SECONDS = 1.0, 1.5, 3600.0
MOST_ATTEMPTS = 100
# For each sender. The second keeps one slow receiver from holding up the others.
MOST_HELD, MOST_HELD_FOR_A_URL = 32, 4

_ROW, _EARLIER = notifications.c, notifications.alias("earlier").c
_WITH_RECEIVER = select(
    notifications, subscriptions.c.batch_id, subscriptions.c.url, subscriptions.c.secret
).join_from(notifications, subscriptions)
_BATCHES = select(subscriptions.c.batch_id).join_from(notifications, subscriptions)
_IS_DUE = _ROW.send_at <= bindparam("now")
# So that `batch.ended` does not overtake a `batch.at_risk` that is on its way.
_FOLLOWS_ANOTHER = exists().where(
    _EARLIER.subscription == _ROW.subscription,
    _EARLIER.seq < _ROW.seq,
    or_(_EARLIER.send_at <= bindparam("now"), _EARLIER.sender.is_not(None)),
)
_DUE_BATCHES = Prepared(_BATCHES.where(_IS_DUE), tuple[str])


class Watch(NamedTuple):
    any_open: bool
    any_due: bool


_WATCH = Prepared(select(exists().where(subscriptions.c.is_open), exists().where(_IS_DUE)), Watch)


class Notification(NamedTuple):
    row: NotificationRow
    batch_id: str
    url: str
    secret: str

    @property
    def receiver(self) -> Receiver:
        return Receiver(self.url, self.secret)

    def __repr__(self) -> str:
        return f"{self.row.event} of batch {self.batch_id} to {self.receiver}"


@dataclass(frozen=True)
class Failure:
    # In our own words. A receiver's, or a library's, may repeat the URL.
    cause: str
    # What the receiver asked for: a pause of at least these seconds, or no more attempts.
    retry_after: float = 0.0
    is_final: bool = False


def add(tx: Transaction, to: Sequence[SubscriptionRow], payload: Mapping[str, Any]) -> None:
    same = {"event": payload["event"], "body": json.dumps(payload)}
    same |= {"created_at": tx.now, "send_at": tx.now}
    rows = [
        same | {"subscription": s.seq, "message_id": f"msg_{secrets.token_hex(16)}"} for s in to
    ]
    tx.run_for_each(notifications.insert(), rows)


def watch(tx: Transaction) -> Watch:
    """All that a sender asks of a ledger in which nobody is to be notified."""
    return tx.rows(_WATCH, now=tx.now)[0]


def due_batches(tx: Transaction, within: float = 0.0) -> set[str]:
    return set(tx.column(_DUE_BATCHES, now=tx.now + within))


def any_owed(tx: Transaction) -> bool:
    return tx.finds(owed.batch_ids().limit(1))


def take(
    tx: Transaction,
    sender: str,
    hold: float,
    held: Collection[Notification],
    batch_ids: Collection[str] | None = None,
    but_not: Collection[int] = (),
) -> list[Notification]:
    """As many as the sender has room for, beside those that it has `held`."""
    busy = Counter(each.url for each in held)
    full = [url for url, count in busy.items() if count >= MOST_HELD_FOR_A_URL]
    query = _WITH_RECEIVER.where(
        _IS_DUE,
        ~_FOLLOWS_ANOTHER,
        _ROW.seq.not_in([*but_not, *(each.row.seq for each in held)]),
        subscriptions.c.url.not_in(full),
        true() if batch_ids is None else subscriptions.c.batch_id.in_(batch_ids),
    )
    oldest = query.order_by(_ROW.send_at, _ROW.seq).limit(MOST_HELD - len(held))
    locked = oldest.with_for_update(of=notifications, skip_locked=True)
    taken = []
    for each in tx.rows(locked, Notification, now=tx.now):
        busy[each.url] += 1
        if busy[each.url] <= MOST_HELD_FOR_A_URL:
            taken.append(each)
    _change(tx, _among(taken), sender=sender, send_at=tx.now + hold)
    return taken


def hold_on(tx: Transaction, sender: str, held: Collection[Notification], seconds: float) -> None:
    _change(tx, _among(held, sender), send_at=tx.now + seconds)


def put_back(tx: Transaction, sender: str, held: Collection[Notification]) -> None:
    _change(tx, _among(held, sender), sender=None, send_at=tx.now)


def settle(
    tx: Transaction, sender: str, sent: Notification, failure: Failure | None
) -> float | None:
    """Gives the seconds until the next attempt, if there is to be one."""
    if failure is None:
        tx.run(delete(notifications).where(_among([sent])))
        return None
    attempts, pause = sent.row.attempts + 1, None
    if attempts < MOST_ATTEMPTS and not failure.is_final:
        pause = min(FIRST_PAUSE_SECONDS * PAUSE_GROWTH ** (attempts - 1), LONGEST_PAUSE_SECONDS)
        pause *= random.uniform(0.9, 1.1)
        pause = max(pause, min(failure.retry_after, LONGEST_PAUSE_SECONDS))
    values = {"attempts": attempts, "error": failure.cause, "send_at": pause and tx.now + pause}
    _change(tx, _among([sent], sender), sender=None, **values)
    return pause


def undelivered(tx: Transaction, batch_id: str | None) -> list[Notification]:
    """Of one batch, or of all. The oldest first."""
    return tx.rows(_WITH_RECEIVER.where(_of(batch_id)).order_by(_ROW.seq), Notification)


def start_again(tx: Transaction, batch_id: str | None) -> None:
    """Due now and with all their attempts, those that were given up too."""
    _change(tx, _of(batch_id) & _ROW.sender.is_(None), send_at=tx.now, attempts=0)


def drop(tx: Transaction, batch_id: str) -> int:
    return tx.run(delete(notifications).where(_of(batch_id)))


def _of(batch_id: str | None) -> ColumnElement[bool]:
    own = select(subscriptions.c.seq).where(subscriptions.c.batch_id == batch_id)
    return true() if batch_id is None else _ROW.subscription.in_(own)


def _among(these: Collection[Notification], sender: str | None = None) -> ColumnElement[bool]:
    """With a `sender`, only those that no other has taken over."""
    is_held = true() if sender is None else _ROW.sender == sender
    return and_(_ROW.seq.in_([each.row.seq for each in these]), is_held)


def _change(tx: Transaction, which: ColumnElement[bool], **values: Any) -> None:
    tx.run(update(notifications).where(which).values(values))
