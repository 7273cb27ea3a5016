"""Which jobs a worker starts next, and which it parks for them. It knows no database."""

from __future__ import annotations

import math
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

# A job is parked only for one that has waited this long, by when any idle slot would have it.
PARK_AFTER_SECONDS = 0.5
# Two batches for 06:00 differ by the moments that they took to submit.
SAME_DEADLINE_SECONDS = 1.0


class Turn(IntEnum):
    """The order within one priority. A job goes one further back with each share that it uses."""

    DEADLINE = -2
    CHILD = -1
    PLAIN = 0
    PARKED = 1


class Job(NamedTuple):
    id: str
    seq: int
    priority: int = 0
    turn: int = Turn.PLAIN
    deadline: float | None = None
    # Seconds in the queue.
    waited: float = 0.0
    has_best: bool = False

    @property
    def order(self) -> tuple[int, int, float, int]:
        """The lowest goes first. Each line of the ledger's queue is in this order."""
        return -self.priority, self.turn, self.deadline or math.inf, self.seq

    def is_more_urgent_than(self, running: Job) -> bool:
        if self.turn >= Turn.PARKED:
            return False
        mine, theirs = self.order, running.order
        if mine[:2] != theirs[:2]:
            return mine < theirs
        return mine[2] + SAME_DEADLINE_SECONDS < theirs[2]


class Choice(NamedTuple):
    start: list[str]
    # Each running job to park, with the queued job that needs its slot.
    park: dict[str, str]


def choose(heads: Iterable[Job], running: Iterable[Job], free: int) -> Choice:
    """`heads` are the first queued jobs of each line that the worker can take.

    Only a job with a deadline and a best is ever parked: it has an answer whatever comes next.
    """
    queued = sorted(heads, key=lambda job: job.order)
    waiting = (job for job in queued[free:] if job.waited >= PARK_AFTER_SECONDS)
    parkable = [job for job in running if job.deadline is not None and job.has_best]
    parkable.sort(key=lambda job: job.order, reverse=True)
    pairs = zip(parkable, waiting, strict=False)
    return Choice(
        [job.id for job in queued[:free]],
        {job.id: urgent.id for job, urgent in pairs if urgent.is_more_urgent_than(job)},
    )
