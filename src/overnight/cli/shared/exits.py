"""Exit statuses. An OvernightError has its own, in `exit_status`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from overnight.client.records import JobRecord

SUCCESS, SOME_FAILED, NOT_FEASIBLE, LATE = 0, 1, 3, 4
TIMED_OUT, INTERRUPTED = 124, 130


def status_of(jobs: Iterable[JobRecord]) -> int:
    status = SUCCESS
    for job in jobs:
        if job.state.has_no_result:
            return SOME_FAILED
        if job.feasible is False:
            status = NOT_FEASIBLE
        elif job.late and status == SUCCESS:
            status = LATE
    return status
