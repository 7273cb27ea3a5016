"""Adding jobs, with their problems and their first events."""

from __future__ import annotations

from typing import Any

from sqlalchemy import ColumnElement, Double, bindparam, case, literal, select

from overnight.core.job import State
from overnight.ledger.db.prepared import Prepared
from overnight.ledger.db.transaction import ROWS_AT_ONCE, Transaction
from overnight.ledger.jobs.transitions import Reason
from overnight.ledger.messaging import outbox
from overnight.ledger.schema import events, jobs, problems

BYTES_AT_ONCE = 8 * 2**20

_ADD_JOB, _ADD_PROBLEM = Prepared(jobs.insert().inline()), Prepared(problems.insert())
_NO_FAMILY = {
    "parent_id": None,
    "root_id": None,
    "parent_step": 0,
    "step": 0,
    "children_left": 0,
    "is_race": False,
    "stop_requested": False,
    "reply_to": None,
    "problem_id": None,
}


def announcement(which: ColumnElement[bool]) -> Prepared:
    """New jobs' first events. It runs at the commit, when one may already have been claimed."""
    state = case((jobs.c.is_race, State.WAITING.value), else_=State.QUEUED.value)
    facts = bindparam("now", type_=Double), jobs.c.batch_id, jobs.c.id, state
    rows = select(*facts, literal(Reason.SUBMITTED.value), literal(0)).where(which)
    names = ["at", "batch_id", "job_id", "state", "reason", "attempt"]
    return Prepared(events.insert().from_select(names, rows.order_by(jobs.c.seq)))


class Inserter:
    """Sends jobs in few round trips, holding little in memory. End with `close`."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._rows = self._bytes = 0

    def add(self, problem: bytes | None, warm_start: bytes | None, **columns: Any) -> None:
        """A job with a `problem_id` has no problem of its own."""
        tx = self._tx
        job = _NO_FAMILY | {"state": State.QUEUED.value, "queued_at": tx.now} | columns
        tx.defer(_ADD_JOB, **job)
        if problem is not None:
            tx.defer(_ADD_PROBLEM, job_id=job["id"], body=problem, warm_start=warm_start)
        if job["ticketed"] and job["state"] == State.QUEUED:
            tx.tickets.append(columns["id"])
        self._rows += 1
        self._bytes += len(problem or b"") + len(warm_start or b"")
        if self._rows >= ROWS_AT_ONCE or self._bytes >= BYTES_AT_ONCE:
            tx.flush()
            self._rows = self._bytes = 0
        if len(tx.tickets) >= ROWS_AT_ONCE:
            outbox.fill(tx)

    def close(self, their_first_events: Prepared, **values: Any) -> None:
        self._tx.first_events.append((their_first_events, {"now": self._tx.now, **values}))
        self._tx.wake_workers = True
