"""The ledger's conformance suite: every test that takes `desk` runs on both databases."""

import pytest

from overnight.core.job import Child
from overnight.core.outcomes import Delegated, Solved
from overnight.core.run import Best, StoppedBy
from overnight.core.score import Grade
from overnight.ledger import open_ledger
from overnight.ledger.jobs import exchanges, submitting
from overnight.ledger.jobs.leases import Progress
from overnight.ledger.jobs.submitting import NewBatch, NewJob
from overnight.ledger.reads import queries
from overnight.ledger.scheduling.workers import Worker


class Desk:
    """A ledger with a clock that tests move, and workers that are only names."""

    def __init__(self, url):
        self.now = 1_000_000.0
        self.ledger = open_ledger(url, clock=lambda: self.now)
        self.read, self.write = self.ledger.read, self.ledger.write
        self.workers = {}

    def worker(self, name="a", slots=1, models=("m", "part"), pool=None):
        return self.workers.setdefault(name, Worker(name, slots, models, pool))

    def submit(self, count=1, model="m", **terms):
        jobs = [NewJob(f"job {number}", b"{}") for number in range(1, count + 1)]
        return self.write(submitting.submit, NewBatch(model, count, jobs, **terms))

    def exchange(self, worker="a", *progress, **options):
        return self.write(exchanges.exchange, self.worker(worker), progress, **options)

    def claim(self, worker="a"):
        claims = self.exchange(worker, free=1).claims
        return claims[0] if claims else None

    def save(self, claim, score=None, outcome=None, worker="a", body=None, **facts):
        """Whether the ledger accepted it."""
        best = None
        if score is not None or body is not None:
            grade = None if score is None else Grade.of(score, maximize=True)
            best = Best(body or str(score).encode(), grade, facts.pop("found_at", 0.0))
        progress = Progress(claim.lease, best=best, outcome=outcome, **facts)
        return not self.exchange(worker, progress).lost

    def finish(self, claim, score=1, stopped_by=StoppedBy.RETURNED, **facts):
        return self.save(claim, score, Solved(stopped_by), **facts)

    def split(self, claim, count, **terms):
        parts = [Child(f"part {n}", "part", str(n).encode()) for n in range(1, count + 1)]
        return self.save(claim, outcome=Delegated(parts, **terms))

    def pass_time(self, seconds, *beating):
        """Move the clock in steps of a heartbeat, with these workers beating."""
        for _ in range(round(seconds / 2)):
            self.now += 2
            for worker in beating:
                self.exchange(worker, beat=True)

    def job(self, job_id):
        return self.read(queries.job, job_id)

    def states(self, batch_id):
        return [job.state for job in self.read(queries.jobs_page, batch_id)]

    def story(self, job_id):
        return [(event.state, event.reason) for event in self.read(queries.history, job_id)]

    def solution(self, job_id):
        best = self.read(queries.solution, job_id)
        return best and best.body


@pytest.fixture
def desk(db):
    desk = Desk(db)
    with desk.ledger:
        yield desk
