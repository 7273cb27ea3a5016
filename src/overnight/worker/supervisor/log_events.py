"""What a worker logs."""

from __future__ import annotations

import logging

from overnight.core.outcomes import Crashed, Delegated, Failed, HandedBack, Parked, Solved
from overnight.core.units import plural, show_duration
from overnight.ledger.jobs.claims import Claim
from overnight.worker.supervisor.attempt import Attempt

log = logging.getLogger("overnight.worker")


def tell(event: str, message: str, claim: Claim | None = None, level: int = logging.INFO) -> None:
    """Log under a stable event name, for whoever filters the logs."""
    if not log.isEnabledFor(level):
        return
    if claim:
        message = f"{claim.name} ({claim.lease.job_id}) {message}"
    # `log.log` would search the stack for its caller, which is always here.
    record = log.makeRecord(log.name, level, "", 0, message, (), None)
    record.event, record.job = event, claim and claim.lease.job_id
    log.handle(record)


def started(claim: Claim) -> None:
    """Told at the first save, so a job that ends before that has only one line."""
    task = claim.task
    resumed = f", resuming after {show_duration(task.spent)}" if task.best else ""
    tell("job.started", f"started attempt {task.attempt}{resumed}", claim)


def ended(attempt: Attempt, *, lost: bool) -> None:
    claim = attempt.claim
    if files := ", ".join(attempt.unversioned):
        advice = "Import it at the top of the model's file, or declare version="
        message = f"imported {files}, which its version does not cover. {advice}"
        tell("job.unversioned", message, claim, logging.WARNING)
    if attempt.spoilt:
        tell("slot.replaced", f"costs its slot a restart: {attempt.spoilt}", claim)
    match attempt.outcome:
        case _ if lost:
            tell("job.lost", "was cancelled or taken over: its writes were refused", claim)
        case Solved(stopped_by):
            score = f" with {attempt.score}" if attempt.score else ""
            tell("job.solved", f"ended{score} ({stopped_by})", claim)
        case Failed(error):
            tell("job.failed", f"failed: {error}", claim)
        case Crashed(error):
            tell("job.crashed", f"crashed: {error.message}", claim, logging.WARNING)
        case Delegated(children):
            tell("job.waiting", f"waits for {plural(len(children), 'job')}", claim)
        case Parked():
            tell("job.parked", "was parked for more urgent work", claim)
        case HandedBack():
            tell("job.handed_back", "was handed back", claim)
