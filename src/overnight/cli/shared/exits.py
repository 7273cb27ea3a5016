"""Exit statuses. An error brings its own."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from overnight.core.job import State

if TYPE_CHECKING:
    from overnight.client.records import JobRecord

ALL_WELL, SOME_LOST, NOT_FEASIBLE, LATE = 0, 1, 3, 4
TIMED_OUT, INTERRUPTED = 124, 130


def is_lost(job: JobRecord) -> bool:
    return job.state.finished and job.state is not State.DONE


def status_of(jobs: Iterable[JobRecord]) -> int:
    status = ALL_WELL
    for job in jobs:
        if is_lost(job):
            return SOME_LOST
        if job.feasible is False:
            status = NOT_FEASIBLE
        elif job.late and status == ALL_WELL:
            status = LATE
    return status
