"""The status of a batch or a job as JSON, and a deadline's outlook in words."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from overnight.client.paging import pages
from overnight.core.units import plural, show_duration
from overnight.ledger import Ledger
from overnight.ledger.reads import queries
from overnight.ledger.reads.records import BatchRecord, JobRecord
from overnight.ledger.scheduling import deadlines


def job_document(ledger: Ledger, job: JobRecord) -> dict[str, Any]:
    document: dict[str, Any] = {
        "id": job.id,
        "name": job.name,
        "model": job.model,
        "version": job.version,
        "state": job.state.value,
        "score": job.score,
        "feasible": job.feasible,
        "stopped_by": job.stopped_by,
        "attempts": job.attempts,
        "spent_seconds": round(job.spent, 3),
        "error": asdict(job.error) if job.error else None,
    }
    if job.late:
        document["late"] = True
    if job.is_parent:
        children = pages(ledger, queries.children_page, job.id)
        document["children"] = [job_document(ledger, child) for child in children]
    return document


def status_document(ledger: Ledger, target: str, jobs: Iterable[JobRecord]) -> dict[str, Any]:
    document = {"id": target, "jobs": [job_document(ledger, job) for job in jobs]}
    batch = ledger.read(queries.find_batch, target)
    if batch and (outlook := ledger.read(deadlines.outlook, batch)):
        left = round(outlook.seconds_left, 1)
        return document | {"deadline": {"seconds_left": left, "on_course": outlook.on_course}}
    return document


def deadline_outlook(ledger: Ledger, batch: BatchRecord) -> str | None:
    """Whether a batch with a deadline and unfinished jobs is on course, in a sentence."""
    outlook = ledger.read(deadlines.outlook, batch)
    if outlook is None or not outlook.unserved:
        return None
    jobs, left = plural(outlook.unserved, "job"), show_duration(abs(outlook.seconds_left))
    if outlook.seconds_left <= 0:
        return f"Late: the deadline passed {left} ago, with {jobs} still to get a short run."
    if not outlook.slots:
        return f"Not on course: {left} left for {jobs}, and no live worker."
    plan = f"{left} left for {jobs} on {plural(outlook.slots, 'slot')}"
    if not outlook.on_course:
        return f"Not on course: {plan}. Add workers."
    share = min(outlook.share, batch.limits.time or outlook.share)
    return f"On course: {plan}, about {show_duration(share)} each."
