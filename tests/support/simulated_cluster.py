"""A cluster in memory, steered by `core.scheduling.choose` alone.

It shows each worker what the ledger would: the heads of each line, and the reservations.
"""

import heapq
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import count, islice

from overnight.core.scheduling import Cluster, Job, Reservation, Usage, choose
from overnight.core.sizes import Room, Size


@dataclass(eq=False)
class Work:
    size: Size
    takes: float
    # What the policy is told. It is at least `takes`.
    limit: float = math.inf
    project: str = ""
    model: str = "m"
    priority: int = 0
    arrives: float = 0.0
    began: float | None = None
    given: Size | None = None
    job: Job | None = None


@dataclass(eq=False)
class Machine:
    whole: Room
    # None stands for every model.
    models: set[str] | None = None
    running: list[Work] = field(default_factory=list)
    reserved: set[str] = field(default_factory=set)
    usage: Usage = field(default_factory=Usage)

    @property
    def free(self):
        free = self.whole
        for work in self.running:
            free = free.less(work.given)
        return free


class SimulatedCluster:
    """A machine looks when one of its jobs ends, and, if it has a free core, every `poll` seconds.

    With no `poll`, every machine that has one looks after every event.
    """

    def __init__(self, machines, work, licences=None, poll=None):
        self.machines, self.licences, self.now = machines, licences or {}, 0.0
        self.cores, self.held, self.queued = Counter(), Counter(), 0
        # Core-seconds by project, of the jobs that have ended.
        self.done = Counter()
        self._poll, self._polling = poll, set()
        self._lines, self._work = defaultdict(list), {}
        # By job: the machine, since when, and by when the job starts.
        self._reservations = {}
        self._events, self._numbers = [], count()
        for each in work:
            self._at(each.arrives, self._arrive, each)

    def run(self, until=math.inf, after_each=lambda: None):
        while self._events and self._events[0][0] <= until:
            self.now, _, action, arguments = heapq.heappop(self._events)
            action(*arguments)
            is_last_of_moment = not self._events or self._events[0][0] > self.now
            if is_last_of_moment and not self._poll:
                # Twice, since one machine's reservation can change what another may do.
                while sum(map(self._look, self.machines * 2)):
                    pass
            after_each()
        return self

    def _at(self, moment, action, *arguments):
        heapq.heappush(self._events, (moment, next(self._numbers), action, arguments))

    def _arrive(self, work):
        seq, size = len(self._work), work.size
        line = work.model, work.project, size.cores, size.memory, *size.needs.items()
        work.job = Job(
            str(seq), seq, work.priority, project=work.project, size=size, seconds=work.limit
        )._replace(line=line)
        self._work[work.job.id] = work
        jobs = self._lines[line]
        jobs.append(work.job)
        if len(jobs) > 1 and jobs[-2].order > work.job.order:
            jobs.sort(key=lambda job: job.order)
        self.queued += 1
        if self._poll and self.queued == 1:
            for machine in self.machines:
                self._look_later(machine)

    def _look_later(self, machine):
        if machine not in self._polling and self.queued and machine.free.cores:
            self._polling.add(machine)
            self._at(self.now + self._poll, self._on_poll, machine)

    def _on_poll(self, machine):
        self._polling.discard(machine)
        self._look(machine)

    def _end(self, machine, work):
        machine.running.remove(work)
        self._count(work, -1)
        self.done[work.project] += work.given.cores * work.takes
        machine.usage.add(work.project, work.given.cores * work.takes)
        self._look(machine)

    def _count(self, work, sign):
        self.cores[work.project] += sign * work.given.cores
        for name, amount in work.size.needs.items():
            self.held[work.project, name] += sign * amount

    def _seen_from(self, machine, job):
        if job.id not in self._reservations:
            return job
        holder, since, starts_by = self._reservations[job.id]
        seen = Reservation(holder is machine, self.now - since, starts_by - self.now)
        return job._replace(reservation=seen)

    def _look(self, machine):
        """Gives the number of jobs that it started."""
        if not (free := machine.free).cores:
            return 0
        heads = {id: self._work[id].job for id in machine.reserved}
        for line, jobs in self._lines.items():
            if machine.models is None or line[0] in machine.models:
                unreserved = (job for job in jobs if job.id not in self._reservations)
                most = free.cores + 1
                heads |= {job.id: job for job in (*jobs[:most], *islice(unreserved, most))}
        running = [
            each.job._replace(size=each.given, seconds=each.began + each.limit - self.now)
            for each in machine.running
        ]
        reserved = (self._work[id].job for id in self._reservations)
        waiting = [self._seen_from(machine, job) for job in reserved if job.size.needs]
        choice = choose(
            [self._seen_from(machine, job) for job in heads.values()],
            running,
            free,
            machine.whole,
            Cluster(self.cores, self.licences, self.held, waiting),
            machine.usage.seconds,
        )
        if heads:
            machine.usage.keep_only({job.project for job in heads.values()})
        for id in machine.reserved - choice.reserve.keys():
            self._unreserve(id)
        for id, seconds in choice.reserve.items():
            self._reservations[id] = machine, self._unreserve(id), self.now + seconds
            machine.reserved.add(id)
        for id, cores in choice.start.items():
            self._start(machine, self._work[id], cores)
        if self._poll:
            self._look_later(machine)
        return len(choice.start)

    def _unreserve(self, id):
        """Gives the time since which it has been reserved."""
        holder, since, _ = self._reservations.pop(id, (None, self.now, None))
        if holder:
            holder.reserved.discard(id)
        return since

    def _start(self, machine, work, cores):
        self._unreserve(work.job.id)
        self._lines[work.job.line].remove(work.job)
        self.queued -= 1
        work.began, work.given = self.now, work.size.with_cores(cores)
        machine.running.append(work)
        machine.usage.add(work.project, 0)
        self._count(work, 1)
        self._at(self.now + work.takes, self._end, machine, work)
