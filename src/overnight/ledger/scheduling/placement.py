"""Reading what `core.scheduling.choose` needs to know for one worker. Nothing here writes."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple, cast

from sqlalchemy import bindparam, func, select

from overnight.core import scheduling, shares
from overnight.core.job import State
from overnight.core.scheduling import Choice, Cluster, Job
from overnight.core.sizes import ANY_CORES, NO_PROJECT, Profile, Room, Size
from overnight.ledger.db.prepared import Prepared
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.scheduling import licences, queue, reservations, workers
from overnight.ledger.scheduling.queue import Head, Line
from overnight.ledger.scheduling.shared_cache import SECONDS_FOR_A_COUNTED_ROW, SharedCache
from overnight.ledger.scheduling.workers import Worker
from overnight.ledger.schema import CORES_IN_USE, in_state, jobs

_CORES = select(func.sum(CORES_IN_USE), func.count()).where(in_state(State.RUNNING))
_CORES_BY_PROFILE = Prepared(
    _CORES.add_columns(jobs.c.profile).group_by(jobs.c.profile), tuple[int, int, str]
)
_CORES_BY_WORKER = Prepared(
    _CORES.add_columns(jobs.c.worker_id).group_by(jobs.c.worker_id), tuple[int, int, str]
)
_CORES_SUBJECT = "cores by project"


class Standing(NamedTuple):
    """What a worker knows of itself, besides its free cores."""

    # The bytes that its running jobs have reserved.
    memory: int = 0
    # See `core.scheduling.Usage`.
    usage: Mapping[str, float] | None = None
    # What its last look found. See `Found`.
    is_contended: bool = False
    has_reservations: bool = False


class Found(NamedTuple):
    """What a look at the queue showed, for the worker to remember."""

    # The projects with work waiting.
    projects: Collection[str] = ()
    # Whether order alone does not say what starts next, so that a claim must read more.
    is_contended: bool = False
    # Whether all of it takes one core and nothing else, and has no project.
    is_plain: bool = True
    # Whether a job is left that the worker could hold, but cannot start now.
    has_waiting: bool = False


@dataclass(slots=True)
class Plan:
    """The heads that a worker sees, with all else that the choice among them depends on."""

    tx: Transaction
    worker: Worker
    free: Room
    usage: Mapping[str, float] | None
    heads: dict[str, Head] = field(default_factory=dict)
    jobs: dict[str, Job] = field(default_factory=dict)
    running: Sequence[Job] = ()
    cluster: Cluster = scheduling.ALONE
    reserved: Mapping[str, Job] = field(default_factory=dict)
    # Whether every job that was added is plain, and of a batch that asks for nothing.
    is_plain: bool = True

    def add(self, heads: Iterable[Head]) -> None:
        for head in heads:
            job = candidate(self.tx, self.worker, head)
            if reserved := self.reserved.get(job.id):
                job = job._replace(reservation=reserved.reservation)
            self.is_plain &= job.is_plain and not head.job.profile
            self.heads[job.id], self.jobs[job.id] = head, job

    def remove(self, ids: Iterable[str]) -> None:
        for id in list(ids):
            del self.heads[id], self.jobs[id]

    def choose(self) -> Choice:
        whole = self.worker.room
        return scheduling.choose(
            self.jobs.values(), self.running, self.free, whole, self.cluster, self.usage
        )

    def count_licences(self) -> None:
        totals, held = licences.totals_and_held(self.tx)
        self.cluster = replace(self.cluster, licences=totals, held=held)

    @property
    def own_reservations(self) -> set[str]:
        return {id for id, job in self.reserved.items() if job.is_reserved_here}

    @property
    def is_contended(self) -> bool:
        if self.is_plain:
            return False
        kinds = set()
        for job in self.jobs.values():
            if job.size.needs or job.size.cores == ANY_CORES or job.reservation:
                return True
            kinds.add((job.project, job.size.cores, job.size.memory))
        profiles = {head.job.profile for head in self.heads.values()}
        return len(kinds) > 1 or len(profiles) > 1

    def found(self, choice: Choice) -> Found:
        jobs, whole = self.jobs.values(), self.worker.room
        if self.is_plain:
            return Found([NO_PROJECT] if jobs else (), has_waiting=len(jobs) > len(choice.start))
        return Found(
            {job.project for job in jobs},
            self.is_contended,
            False,
            any(job.id not in choice.start and whole.holds(job.size) for job in jobs),
        )


def begin(tx: Transaction, worker: Worker, cores: int, standing: Standing) -> Plan:
    return Plan(tx, worker, Room(cores, worker.memory - standing.memory), standing.usage)


def read_all(plan: Plan, cache: SharedCache, parkable: Collection[str] = ()) -> Plan:
    """Read every line's heads, unlocked, and as much of the cluster as they call for."""
    tx, worker = plan.tx, plan.worker
    if not (lines := queue.lines(tx, worker.kinds)):
        return plan
    # One more than can start, which may need a reservation.
    count = _few(plan.free.cores + len(parkable) + 1)
    calls = [queue.heads(line, worker, count) for line in lines]
    *heads, running, reserved = tx.rows_of_each(
        [*calls, queue.running_on(worker), reservations.live(tx.now)]
    )
    plan.reserved = {each.row.job_id: each.job(tx.now, worker.id) for each in reserved}
    if reserved:
        calls = [
            queue.unreserved_heads(line, worker, count, tx.now)
            for line, found in zip(lines, heads, strict=True)
            if any(head.job.id in plan.reserved for head in found)
        ]
        heads += tx.rows_of_each([*calls, queue.reserved_by(worker, tx.now)])
    plan.add(head for found in heads for head in found if Line.of(head.job) in lines)
    plan.running = [
        _as_running(tx, worker, head)._replace(can_be_parked=head.job.id in parkable)
        for head in running
    ]
    waiting = plan.jobs.values()
    projects = {job.project for job in (*waiting, *(j for j in plan.running if j.can_be_parked))}
    takes_any = plan.free.cores > 1 and any(job.size.cores == ANY_CORES for job in waiting)
    plan.cluster = Cluster(
        _cores_by_project(tx, cache) if len(projects) > 1 else {},
        reserved=list(plan.reserved.values()),
        cores_each=_cores_each(plan) if takes_any else 1,
    )
    if any(job.size.needs for job in waiting):
        plan.count_licences()
    return plan


def candidate(tx: Transaction, worker: Worker, head: Head) -> Job:
    job = head.job
    profile = Profile.of_key(job.profile)
    size = profile.size(worker.declared(job.model, head.version))
    return Job(
        job.id,
        job.seq,
        job.priority,
        job.turn,
        job.deadline,
        tx.now - job.queued_at,
        False,
        profile.project,
        size,
        _seconds(tx, head, size),
        (job.model, job.needs_version, job.profile),
        None,
        math.inf if job.due is None else job.due - tx.now,
    )


def _as_running(tx: Transaction, worker: Worker, head: Head) -> Job:
    row, job = head.job, candidate(tx, worker, head)
    seconds = job.seconds
    if row.spent_as_of is not None and row.time_limit is not None:
        # Under a deadline this is its present share. If that grows, a gap just closes early.
        seconds = row.time_limit - row.spent - (tx.now - row.spent_as_of)
    size = job.size.with_cores(row.cores + row.spare_cores)
    began = row.claimed_at or tx.now
    return job._replace(
        size=size,
        seconds=max(seconds, 0),
        waited=began - row.queued_at,
        ran=tx.now - began,
        is_resumed=row.attempts > 1,
    )


def _seconds(tx: Transaction, head: Head, size: Size) -> float:
    """The most that a job may still take. A composite's own steps have no limit."""
    job, limit = head.job, _time_limit(head.limits)
    if size.is_composite:
        return math.inf
    if job.due is None:
        return max((limit or size.seconds or math.inf) - job.spent, 0)
    return min((limit or math.inf) - job.spent, max(job.due - tx.now, shares.SHORT_RUN_SECONDS))


@lru_cache(maxsize=64)
def _time_limit(limits: str) -> float | None:
    """Limits that cannot be read fail their job when it is claimed."""
    try:
        return float(json.loads(limits)["time"])
    except (ValueError, TypeError, KeyError):
        return None


def _few(count: int) -> int:
    """Rounded up, since each count is a statement of its own."""
    return 1 << (count - 1).bit_length()


def _cores_by_project(tx: Transaction, cache: SharedCache) -> Mapping[str, int]:
    if (cores := cache.recent(_CORES_SUBJECT)) is None:
        cores, rows = Counter[str](), 0
        for total, count, profile in tx.rows(_CORES_BY_PROFILE):
            cores[Profile.of_key(profile).project] += total
            rows += count
        cache.add(_CORES_SUBJECT, cores, SECONDS_FOR_A_COUNTED_ROW * rows)
    return cast(Mapping[str, int], cores)


def _cores_each(plan: Plan) -> int:
    """So that the first idle worker to look does not put every job on one core of its own."""
    tx, worker = plan.tx, plan.worker
    models = {head.job.model for head in plan.heads.values()}
    busy = {id: cores for cores, _, id in tx.rows(_CORES_BY_WORKER)}
    idle = plan.free.cores + sum(
        max(other.slots - busy.get(other.id, 0), 0)
        for other in workers.live(tx)
        if other.id != worker.id and other.pool in (None, worker.pool) and models & {*other.models}
    )
    queued = 0
    for kind in worker.kinds:
        some = select(jobs.c.seq).where(workers.is_queued_as(kind), workers.in_pool(worker.pool))
        count = select(func.count()).select_from(some.limit(bindparam("most")).subquery())
        queued += tx.number(count, most=idle) if kind[0] in models else 0
    return max(idle // max(queued, 1), 1)
