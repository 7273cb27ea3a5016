"""Attempts, pieced together from events."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from overnight.core.job import State
from overnight.ledger.jobs.transitions import Reason
from overnight.ledger.reads.records import EventRecord

# By the reason of the event that ends an attempt: a class of the stylesheet, and the words.
_ENDINGS: dict[str, tuple[str, str]] = {
    Reason.SOLVED: ("done", "finished"),
    Reason.RAISED: ("failed", "failed"),
    Reason.CRASHED: ("crashed", "crashed"),
    Reason.LAPSED: ("crashed", "lost its worker"),
    Reason.HANDED_BACK: ("paused", "was handed back"),
    Reason.PARKED: ("paused", "had its share of the time"),
    Reason.DELEGATED: ("done", "handed work to children"),
}


@dataclass
class Attempt:
    job_id: str
    number: int
    worker_id: str
    start: float
    # The score that it began with, if any.
    start_score: str | None = None
    version: str | None = None
    # The attempt that it took over from, which did not finish.
    resumes: Attempt | None = None
    resumed_by: Attempt | None = None
    ending: EventRecord | None = None

    @property
    def tone(self) -> str:
        return self._ending[0]

    @property
    def outcome(self) -> str:
        return self._ending[1]

    @property
    def _ending(self) -> tuple[str, str]:
        if self.ending is None:
            return "running", "is running"
        return _ENDINGS.get(self.ending.reason, ("cancelled", "was cancelled"))


def attempts_in(events: Sequence[EventRecord]) -> list[Attempt]:
    """An attempt that began before the first event is shown from there."""
    attempts: list[Attempt] = []
    latest: dict[str, Attempt] = {}
    for event in events:
        last, worker = latest.get(event.job_id), event.worker_id or ""
        if last and event.reason == Reason.RECOVERED:
            last.ending = None
        elif event.state == State.RUNNING:
            new = Attempt(event.job_id, event.attempt, worker, event.at, event.score, event.version)
            if last and last.tone in ("crashed", "paused"):
                new.resumes, last.resumed_by = last, new
            latest[event.job_id] = new
            attempts.append(new)
        elif last and last.ending is None:
            last.ending = event
        elif last is None and event.reason in _ENDINGS:
            new = Attempt(event.job_id, event.attempt, worker, events[0].at, ending=event)
            latest[event.job_id] = new
            attempts.append(new)
    return attempts
