"""What one worker learnt by reading many rows, kept for a moment for all the others.

Without this, each heartbeat would cost as much as the queue is long and the cluster is large. An
entry lasts in proportion to the rows read, so such reads take a fixed share of the database's time.
One of few rows is not kept at all, and small set-ups always see exact figures.
"""

from __future__ import annotations

from sqlalchemy import ColumnElement, Double, and_, bindparam, delete, select

from overnight.ledger.db.prepared import Prepared, upsert
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.schema import cache

# About fifty times what a row costs to read.
SECONDS_FOR_A_ROW = 1e-3
SECONDS_FOR_A_COUNTED_ROW = 1e-4
SHORTEST_SECONDS = 0.02
LONGEST_SECONDS = 5.0
FORGET_AFTER_SECONDS = 3600.0

_NOW: ColumnElement[float] = bindparam("now", type_=Double)
_SAVE = upsert(cache)
_FORGET = Prepared(delete(cache).where(cache.c.good_until < bindparam("before")))


def is_recent(subject: str | ColumnElement[str]) -> ColumnElement[bool]:
    return and_(cache.c.subject == subject, cache.c.taken_at <= _NOW, cache.c.good_until > _NOW)


_RECENT = Prepared(select(cache.c.findings).where(is_recent(bindparam("about"))), tuple[object])


class SharedCache:
    """As one transaction sees it. End with `save`."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._taken: dict[str, tuple[object, float]] = {}

    def recent(self, subject: str) -> object:
        if subject in self._taken:
            return self._taken[subject][0]
        return self._tx.value(_RECENT, about=subject, now=self._tx.now)

    def add(self, subject: str, findings: object, seconds: float) -> None:
        self._taken[subject] = findings, min(seconds, LONGEST_SECONDS)

    def save(self) -> None:
        """Last of all and in one order, since other workers may wait for these rows."""
        tx = self._tx
        for subject, (findings, seconds) in sorted(self._taken.items()):
            if seconds >= SHORTEST_SECONDS:
                times = {"taken_at": tx.now, "good_until": tx.now + seconds}
                tx.defer(_SAVE, subject=subject, findings=findings, **times)
                tx.defer(_FORGET, before=tx.now - FORGET_AFTER_SECONDS)
