"""What a storm leaves behind in a ledger, as plain values for the checker."""

import json
from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import select

from overnight.ledger.reads import queries
from overnight.ledger.schema import scores


@dataclass(frozen=True)
class Story:
    problem: dict
    is_part: bool
    events: list
    saved_ranks: list
    # Of a job that is done.
    result: dict | None

    @property
    def name(self):
        return self.problem["name"]


def stories_in(tx):
    by_job, last = defaultdict(list), 0
    while events := queries.events_after(tx, last):
        for event in events:
            by_job[event.job_id].append(event)
        last = events[-1].seq
    return [_story(tx, job, events) for job, events in by_job.items()]


def _story(tx, job, events):
    best = queries.solution(tx, job)
    saved = select(scores.c.rank).where(scores.c.job_id == job).order_by(scores.c.seq)
    ranks = [tuple(rank) for (rank,) in tx.rows(saved)]
    return Story(
        json.loads(queries.problem(tx, job)),
        queries.job(tx, job).parent_id is not None,
        events,
        ranks + ([tuple(best.grade.rank)] if best and best.grade else []),
        json.loads(best.body) if best and events[-1].state == "done" else None,
    )
