"""What the ledger tells its readers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from overnight.core.errors import JobError
from overnight.core.job import State
from overnight.core.limits import Limits
from overnight.core.score import Grade
from overnight.ledger.transaction import Row


def grade_of(row: Row) -> Grade | None:
    return None if row.score is None else Grade(row.score, tuple(row.rank))


@dataclass(frozen=True, slots=True)
class JobRecord:
    seq: int
    id: str
    batch_id: str
    parent_id: str | None
    position: int
    name: str
    model: str
    # The file that the problem came from.
    path: str | None
    format: str
    seed: int
    state: State
    grade: Grade | None
    stopped_by: str | None
    error: JobError | None
    attempts: int
    # As saved. A running job has spent up to a heartbeat more, which `time_left` allows for.
    spent: float
    time_left: float | None
    # False while a running job's slot still loads or compiles its model.
    has_started: bool
    worker_id: str | None
    queued_at: float
    ended_at: float | None
    late: bool
    # It has had its share of a deadline, and is queued only in case time is left over.
    parked: bool
    stop_requested: bool
    is_parent: bool

    @classmethod
    def of(cls, row: Row, now: float) -> JobRecord:
        time_left = None
        if row.state == State.RUNNING and None not in (row.time_limit, row.spent_as_of):
            time_left = max(0.0, row.time_limit - row.spent - (now - row.spent_as_of))
        return cls(
            row.seq,
            row.id,
            row.batch_id,
            row.parent_id,
            row.position,
            row.name,
            row.model,
            row.path,
            row.format,
            row.seed,
            State(row.state),
            grade_of(row),
            row.stopped_by,
            row.error and JobError(**row.error),
            row.attempts,
            row.spent,
            time_left,
            row.spent_as_of is not None,
            row.worker_id,
            row.queued_at,
            row.ended_at,
            row.late,
            row.state == State.QUEUED and row.turn > 0,
            row.stop_requested,
            row.step > 0,
        )

    @property
    def score(self) -> str | None:
        return self.grade.text if self.grade else None

    @property
    def feasible(self) -> bool | None:
        """None until there is a solution. One from a model with no objective breaks no rule."""
        if self.grade:
            return self.grade.feasible
        return True if self.state is State.DONE else None


@dataclass(frozen=True)
class BatchRecord:
    id: str
    model: str
    size: int
    created_at: float
    limits: Limits
    params: Mapping[str, Any]
    deadline: float | None

    @classmethod
    def of(cls, row: Row) -> BatchRecord:
        limits = Limits(**row.limits)
        return cls(row.id, row.model, row.size, row.created_at, limits, row.params, row.deadline)


@dataclass(frozen=True)
class EventRecord:
    seq: int
    at: float
    batch_id: str
    job_id: str
    state: str
    reason: str
    attempt: int
    worker_id: str | None
    score: str | None
    detail: str | None


@dataclass(frozen=True)
class WorkerRecord:
    id: str
    slots: int
    models: Sequence[str]
    pool: str | None
    started_at: float
    seen_at: float
