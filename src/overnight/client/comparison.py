"""Two batches, job by job."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from overnight.client.files.job_names import Counterparts
from overnight.client.records import JobRecord
from overnight.core.job import State
from overnight.core.score import Grade, Score

# Sums of floats in another order differ by less than this share of their size.
NOISE = 1e-9
# And a sum that should be 0 by less than this.
NOISE_AT_ZERO = 1e-12

Better = Literal["a", "b", "same"]


@dataclass(frozen=True)
class Pair:
    name: str
    a: JobRecord | None
    b: JobRecord | None
    # Why the two batches' scores do not measure the same thing.
    mismatch: str | None = None

    @property
    def better(self) -> Better | None:
        """A result beats a job that ended with none, whatever that one had saved."""
        if not (self.a and self.b):
            return None
        if self.a.state.has_no_result or self.b.state.has_no_result:
            return (
                "a" if self.a.state is State.DONE else "b" if self.b.state is State.DONE else None
            )
        if self.a.grade and self.b.grade and not self.mismatch:
            return _better(self.a.grade, self.b.grade)
        return None

    def document(self) -> dict[str, Any]:
        sides = {
            side: job and {"id": job.id, "state": job.state.value, "score": job.score}
            for side, job in (("a", self.a), ("b", self.b))
        }
        return {"name": self.name, **sides, "better": self.better}


def pair_up(a: Sequence[JobRecord], b: Sequence[JobRecord]) -> list[Pair]:
    """Two jobs are a pair if each is the other's counterpart."""
    in_a, in_b, mismatch = Counterparts(a), Counterparts(b), _mismatch(a, b)
    unpaired, pairs = {job.id: job for job in b}, []
    for job in a:
        other = unpaired.get(in_b.id_of(job.name, job.path) or "")
        if other and in_a.id_of(other.name, other.path) == job.id:
            pairs.append(Pair(job.name, job, unpaired.pop(other.id), mismatch))
        else:
            pairs.append(Pair(job.name, job, None, mismatch))
    return pairs + [Pair(job.name, None, job, mismatch) for job in unpaired.values()]


def _mismatch(a: Sequence[JobRecord], b: Sequence[JobRecord]) -> str | None:
    left, right = _directions(a), _directions(b)
    if len(left | right) > 1:
        return "some are minimized and others maximized"
    if left != right and a[0].model != b[0].model and all(any(j.grade for j in s) for s in (a, b)):
        return "the models differ, and scores of 0 do not show whether one minimizes or maximizes"
    return None


def _directions(jobs: Sequence[JobRecord]) -> set[bool]:
    """Whether each score is maximized: then its rank has its sign. A score of 0 does not tell."""
    directions = set()
    for grade in (job.grade for job in jobs if job.grade and job.grade.rank[2]):
        soft = grade.value.soft if isinstance(grade.value, Score) else grade.value
        directions.add(soft == grade.rank[2])
    return directions


def _better(a: Grade, b: Grade) -> Better:
    if a.feasible != b.feasible:
        return "a" if a.feasible else "b"
    for left, right in zip(a.rank, b.rank, strict=True):
        if not _is_same(left, right):
            return "a" if left > right else "b"
    return "same"


def _is_same(a: float, b: float) -> bool:
    if isinstance(a, int) and isinstance(b, int):
        return a == b
    return math.isclose(a, b, rel_tol=NOISE, abs_tol=0 if a and b else NOISE_AT_ZERO)
