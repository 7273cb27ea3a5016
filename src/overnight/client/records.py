"""The records that a client gives out. They are plain values, with no tie to the database."""

from overnight.ledger.reads.listings import Improvement
from overnight.ledger.reads.records import BatchRecord, EventRecord, JobRecord, WorkerRecord
from overnight.ledger.reads.statistics import ModelFigures

__all__ = [
    "BatchRecord",
    "EventRecord",
    "Improvement",
    "JobRecord",
    "ModelFigures",
    "WorkerRecord",
]
