"""Which worker ran what, and when: a batch's attempts laid out in lanes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs.transitions import Reason
from overnight.ledger.reads import listings
from overnight.ledger.reads.records import JobRecord
from overnight.web.pages.attempts import Attempt, attempts_in
from overnight.web.pages.axes import Tick, time_ticks

EVENTS_SHOWN = 900
INCIDENTS_SHOWN = 8
_INCIDENTS = (Reason.CRASHED, Reason.LAPSED, Reason.HANDED_BACK)


@dataclass(frozen=True)
class Bar:
    attempt: Attempt
    name: str
    seconds: float
    # As percentages of the width.
    left: float
    width: float


@dataclass(frozen=True)
class Timeline:
    start: float
    ticks: list[Tick]
    # For each worker, one lane for each job that it ran at once.
    workers: dict[str, list[list[Bar]]]
    # The latest attempts that crashed or were handed back.
    incidents: list[Bar]
    is_cut: bool


def timeline(tx: Transaction, batch_id: str, running: Sequence[JobRecord]) -> Timeline | None:
    events = listings.latest_events(tx, batch_id, EVENTS_SHOWN)
    attempts = attempts_in(events)
    known = {attempt.job_id for attempt in attempts}
    attempts += [
        Attempt(job.id, job.attempts, job.worker_id or "", events[0].at)
        for job in running
        if job.id not in known
    ]
    if not attempts:
        return None
    attempts.sort(key=lambda attempt: attempt.start)
    ends = [attempt.ending.at if attempt.ending else tx.now for attempt in attempts]
    start = attempts[0].start
    span = max(max(ends) - start, 0.1)
    names = listings.job_names(tx, batch_id, events[0].seq)
    bars = [
        Bar(
            attempt,
            names.get(attempt.job_id) or attempt.job_id,
            end - attempt.start,
            100 * (attempt.start - start) / span,
            100 * (end - attempt.start) / span,
        )
        for attempt, end in zip(attempts, ends, strict=True)
    ]
    workers: dict[str, list[list[Bar]]] = {}
    for bar in bars:
        _place(bar, workers.setdefault(bar.attempt.worker_id, []))
    incidents = [b for b in bars if b.attempt.ending and b.attempt.ending.reason in _INCIDENTS]
    is_cut = len(events) == EVENTS_SHOWN and events[0].attempt > 0
    return Timeline(start, time_ticks(span), workers, incidents[-INCIDENTS_SHOWN:], is_cut)


def _place(bar: Bar, lanes: list[list[Bar]]) -> None:
    for lane in lanes:
        if (ending := lane[-1].attempt.ending) and ending.at <= bar.attempt.start:
            lane.append(bar)
            return
    lanes.append([bar])
