"""The records that a client gives out. They are plain values, with no tie to the database."""

from overnight.core.job import Reason, State
from overnight.ledger.reads.listings import Improvement
from overnight.ledger.reads.records import BatchRecord, EventRecord, JobRecord, WorkerRecord
from overnight.ledger.reads.statistics import ModelFigures

__all__ = [
    "BatchRecord",
    "EventRecord",
    "Improvement",
    "JobRecord",
    "ModelFigures",
    "Reason",
    "WorkerRecord",
    "has_no_result",
]


def has_no_result(job: JobRecord) -> bool:
    """Whether it failed, died or was cancelled."""
    return job.state.finished and job.state is not State.DONE
