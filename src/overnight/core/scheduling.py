"""Which jobs a worker starts next, keeps room for, and parks. It knows no database.

Projects take turns, the one with the fewest cores in use first, and each offers its jobs in order.
A job that does not fit gets a reservation on one worker. That worker then starts only what cannot
delay it, and the others go on as if it were not there.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from overnight.core.sizes import ANY_CORES, NO_PROJECT, Room, Size

# A job is parked only for one that has waited this long, by when any idle slot would have it.
PARK_AFTER_SECONDS = 0.5
# How long parking a job may take. Nothing is parked for a job that is this near to its start.
MAKING_ROOM_SECONDS = 5.0
# Two batches for 06:00 differ by the moments that they took to submit.
SAME_DEADLINE_SECONDS = 1.0
# Projects that cannot be made level take turns. A turn is a tenth of the time to the deadline,
# within these bounds. A job's first is short, so that a newcomer need not wait.
SHORTEST_TURN_SECONDS, LONGEST_FIRST_TURN_SECONDS, LONGEST_TURN_SECONDS = 2.0, 10.0, 300.0


class Turn(IntEnum):
    """The order within one priority. A job goes one further back with each share that it uses."""

    DEADLINE = -2
    CHILD = -1
    PLAIN = 0
    PARKED = 1


class Reservation(NamedTuple):
    is_ours: bool
    # Both in seconds. The start is the latest, and is infinite if the worker cannot tell.
    age: float = 0.0
    starts_in: float = math.inf


class Job(NamedTuple):
    id: str
    seq: int
    priority: int = 0
    turn: int = Turn.PLAIN
    deadline: float | None = None
    # Seconds in the queue, or if it is running, those that it waited for this attempt.
    waited: float = 0.0
    # Whether it is running, and has a deadline and a best: an answer whatever comes next.
    can_be_parked: bool = False
    project: str = NO_PROJECT
    # What it asks for, or if it is running, what it has.
    size: Size = Size()
    # The most that it may still take.
    seconds: float = math.inf
    # The jobs of one line have the same project and size, and suit the same workers.
    line: Hashable = None
    reservation: Reservation | None = None
    # Seconds until its deadline.
    due_in: float = math.inf
    # Of a running job: the seconds of this attempt, and whether there was an earlier one.
    ran: float = 0.0
    is_resumed: bool = False

    @property
    def order(self) -> tuple[int, int, float, int]:
        """The lowest goes first. Each line of the ledger's queue is in this order."""
        return -self.priority, self.turn, self.deadline or math.inf, self.seq

    @property
    def is_plain(self) -> bool:
        """Whether it takes one core and nothing else, and has no project."""
        return self.size.is_plain and not (self.project or self.reservation)

    @property
    def is_reserved_here(self) -> bool:
        return self.reservation is not None and self.reservation.is_ours

    @property
    def is_about_to_start(self) -> bool:
        reservation = self.reservation
        return reservation is not None and abs(reservation.starts_in) < MAKING_ROOM_SECONDS

    def is_more_urgent_than(self, running: Job) -> bool:
        if self.turn >= Turn.PARKED:
            return False
        mine, theirs = self.order, running.order
        if mine[:2] != theirs[:2]:
            return mine < theirs
        return mine[2] + SAME_DEADLINE_SECONDS < theirs[2]

    def has_had_its_turn(self, waiting: Job) -> bool:
        """A job that was parked keeps its room for as long as it waited, so that time is shared."""
        if self.turn >= Turn.PARKED:
            return True
        if self.due_in < LONGEST_TURN_SECONDS and (
            self.due_in + SAME_DEADLINE_SECONDS < waiting.due_in < math.inf
        ):
            # It would not get the room back in time, and the other can have it soon.
            return False
        span = self.ran + min(self.due_in, waiting.due_in)
        turn = min(span / 10, LONGEST_FIRST_TURN_SECONDS)
        if self.is_resumed:
            turn = max(min(span / 10, LONGEST_TURN_SECONDS), min(self.waited, span / 2))
        return self.ran >= max(turn, SHORTEST_TURN_SECONDS)

    def overtakes(self, reserved: Job) -> bool:
        """Being a part is not reason enough, or a stream of composites would starve a large job."""
        mine = self._replace(turn=Turn.PLAIN) if self.turn == Turn.CHILD else self
        return self.project == reserved.project and mine.order < reserved.order


@dataclass(frozen=True)
class Cluster:
    """What all the workers are doing, this one included."""

    # The cores in use, by project.
    cores: Mapping[str, int] = field(default_factory=dict)
    # How many there are of each licence that has a limit.
    licences: Mapping[str, int] = field(default_factory=dict)
    # How many of them are in use, by project and licence.
    held: Mapping[tuple[str, str], int] = field(default_factory=dict)
    # The queued jobs that have a reservation, in whatever line.
    reserved: Sequence[Job] = ()
    # The idle cores for each queued job. A job that takes any number should have this many.
    cores_each: int = 1


class Choice(NamedTuple):
    # Each job to start, with its cores.
    start: dict[str, int]
    # All the worker's reservations from now on, each with the most seconds until the job starts.
    reserve: dict[str, float]
    # Each running job to park, with the queued job that needs its room.
    park: dict[str, str]


class Usage:
    """The core-seconds that one worker has given to each project, while that had work waiting.

    It settles whose turn it is between projects with equally many cores, as on a single slot.
    """

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    def add(self, project: str, core_seconds: float) -> None:
        # A newcomer starts level, since it has no claim to the time before it came.
        before = self.seconds.get(project, min(self.seconds.values(), default=0.0))
        self.seconds[project] = before + core_seconds

    def keep_only(self, projects: Collection[str]) -> None:
        self.seconds = {name: used for name, used in self.seconds.items() if name in projects}


ALONE = Cluster()


def choose(
    heads: Iterable[Job],
    running: Sequence[Job],
    free: Room,
    whole: Room,
    cluster: Cluster = ALONE,
    usage: Mapping[str, float] | None = None,
) -> Choice:
    """`heads` are the first queued jobs of each line that the worker can take.

    For a line with reservations, they include this worker's and the first jobs that have none.
    `whole` is the worker's room when it is empty, and `usage` its `Usage.seconds`.
    """
    heads = sorted(heads, key=_order)
    if not running and all(job.is_plain for job in heads):
        # What follows would give the same, and this is on the path of every ordinary job.
        return Choice({job.id: 1 for job in heads[: free.cores]}, {}, {})
    possible = [job for job in heads if whole.holds(job.size) and _is_licensed(job, cluster)]
    return _Chooser(running, free, cluster, usage or {}).choose(possible)


def _order(job: Job) -> tuple[int, int, float, int]:
    return job.order


def _is_licensed(job: Job, cluster: Cluster) -> bool:
    needs = job.size.needs
    return not needs or all(n <= cluster.licences.get(name, n) for name, n in needs.items())


class _Chooser:
    def __init__(
        self, running: Sequence[Job], free: Room, cluster: Cluster, usage: Mapping[str, float]
    ) -> None:
        self._cluster, self._usage = cluster, usage
        self._running, self._free = list(running), free
        self._cores = dict(cluster.cores)
        self._licences = _Licences(cluster) if cluster.licences else None
        self._choice = Choice({}, {}, {})
        self._kept: _KeptRoom | None = None

    def choose(self, heads: Sequence[Job]) -> Choice:
        waiting = [job for job in self._in_turn(heads) if not self._try_to_start(job)]
        if not self._kept and self._free.cores:
            self._share_out([job for job in heads if job.size.cores == ANY_CORES])
        if waiting and any(job.can_be_parked for job in self._running):
            self._park_for(waiting)
        return self._choice

    def _in_turn(self, heads: Sequence[Job]) -> Iterator[Job]:
        """Each next job is picked once the last has been dealt with, since that moves the turn."""
        queues: dict[str, list[Job]] = {}
        for job in heads:
            if job.is_reserved_here and not any(other.overtakes(job) for other in _ours(heads)):
                yield job
            else:
                queues.setdefault(job.project, []).append(job)

        def claim_to_turn(name: str) -> tuple[object, ...]:
            return self._cores.get(name, 0), self._usage.get(name, -1), queues[name][0].order

        while queues:
            project = min(queues, key=claim_to_turn) if len(queues) > 1 else next(iter(queues))
            yield queues[project].pop(0)
            if not queues[project]:
                del queues[project]

    def _try_to_start(self, job: Job) -> bool:
        if not (self._free.cores or job.reservation):
            return False
        if self._licences and not self._licences.allow(job):
            if self._free.cores or job.is_reserved_here:
                self._wait_for_licence(job, self._licences)
            return False
        if not self._free.holds(job.size):
            self._keep_room(job)
            return False
        if self._kept:
            # Only now is the reservation worth its write: another job wants the room.
            self._reserve(self._kept.job, self._kept.seconds)
            if not self._kept.admits(job, self._free):
                if job.is_reserved_here:
                    self._reserve(job, math.inf)
                return False
        cores = job.size.cores or (1 if self._kept else self._cluster.cores_each)
        self._start(job, min(cores, self._free.cores))
        return True

    def _start(self, job: Job, cores: int) -> None:
        size = job.size if cores == job.size.cores else job.size.with_cores(cores)
        self._choice.start[job.id] = cores
        self._free = self._free.less(size)
        self._running.append(job if size is job.size else job._replace(size=size))
        self._cores[job.project] = self._cores.get(job.project, 0) + cores
        if self._licences:
            self._licences.take(job)

    def _reserve(self, job: Job, seconds: float) -> None:
        if job.reservation and job.reservation.is_ours:
            seconds = min(seconds, job.reservation.starts_in)
        self._choice.reserve[job.id] = seconds

    def _wait_for_licence(self, job: Job, licences: _Licences) -> None:
        """The first of each line takes a place in the queue for the licence, and holds no room."""
        is_first = licences.join_queue(job)
        if job.is_reserved_here or (is_first and not job.reservation):
            self._choice.reserve[job.id] = math.inf

    def _keep_room(self, job: Job) -> None:
        is_ours = job.is_reserved_here
        if self._kept:
            if is_ours:
                self._reserve(job, math.inf)
            return
        if not is_ours and (not self._free.cores or self._lost_turn(job)):
            return
        kept = _KeptRoom(job, self._running, self._free)
        if is_ours:
            self._reserve(job, kept.seconds)
        elif job.reservation and not 2 * kept.seconds + 1 < job.reservation.starts_in:
            return
        self._kept = kept

    def _lost_turn(self, job: Job) -> bool:
        """Whether other projects took its room just now. Keeping the rest idle helps nobody."""
        free = self._free
        for other in self._running:
            if other.id in self._choice.start and other.project != job.project:
                free = free.plus(other.size)
        return free.holds(job.size)

    def _share_out(self, flexible: Sequence[Job]) -> None:
        """Cores that nothing else can use go to the new jobs that take any number."""
        start = self._choice.start
        ids = [job.id for job in flexible if job.id in start]
        for place, id in enumerate(ids):
            start[id] += self._free.cores // len(ids) + (place < self._free.cores % len(ids))
        if ids:
            self._free = Room(0, self._free.memory)

    def _park_for(self, waiting: Sequence[Job]) -> None:
        parkable = [job for job in self._running if job.can_be_parked]
        parkable.sort(key=_order, reverse=True)
        # Many workers may be parking at once, and the cores that they free have not yet moved.
        moving = sum(
            job.size.least_cores for job in self._cluster.reserved if job.is_about_to_start
        )
        for job in waiting:
            if job.waited < PARK_AFTER_SECONDS or job.is_about_to_start:
                continue
            giving_way = self._giving_way(job, parkable, moving)
            for other in giving_way:
                parkable.remove(other)
                self._choice.park[other.id] = job.id
                self._free = self._free.plus(other.size)
                self._cores[other.project] = self._cores.get(other.project, 0) - other.size.cores
            if giving_way:
                self._free = self._free.less(job.size)
                self._cores[job.project] = self._cores.get(job.project, 0) + job.size.least_cores
                if self._licences:
                    self._licences.take(job, giving_way)

    def _giving_way(self, job: Job, parkable: Sequence[Job], moving: int) -> list[Job]:
        """The least urgent jobs whose room would let this one start. None if that is not enough."""
        if self._could_start(job, ()):
            return []
        ours = self._cores.get(job.project, 0) + 2 * moving
        cores, found = dict(self._cores), []
        for other in parkable:
            left = cores.get(other.project, 0) - other.size.cores
            if _gives_way(other, left, job, ours):
                found.append(other)
                cores[other.project] = left
        if not self._could_start(job, found):
            found += [o for o in parkable if o not in found and self._must_take_turns(o, job, ours)]
        if not self._could_start(job, found):
            return []
        for other in reversed(found.copy()):
            if self._could_start(job, rest := [each for each in found if each is not other]):
                found = rest
        return found

    def _must_take_turns(self, running: Job, job: Job, ours: int) -> bool:
        """Whether one project shuts another out, with what cannot be divided between them."""
        if running.project == job.project or job.turn >= Turn.PARKED:
            return False
        is_shut_out = 2 * ours < self._cores.get(running.project, 0)
        if self._licences and not self._licences.allow(job):
            wanted = job.size.needs.keys() & running.size.needs.keys()
            is_shut_out = any(not self._cluster.held.get((job.project, name)) for name in wanted)
        return is_shut_out and running.has_had_its_turn(job)

    def _could_start(self, job: Job, without: Sequence[Job]) -> bool:
        free = self._free
        for other in without:
            free = free.plus(other.size)
        return free.holds(job.size) and (not self._licences or self._licences.allow(job, without))


def _gives_way(running: Job, left: int, job: Job, ours: int) -> bool:
    """`left` is the cores of its project without it, and `ours` those of the waiting job's."""
    is_urgent = job.is_more_urgent_than(running)
    if running.project == job.project:
        return is_urgent
    if running.is_resumed and not left and job.due_in >= LONGEST_TURN_SECONDS:
        # Or else the more urgent of two projects would at once take back every turn it gave.
        is_urgent = False
    # Urgency only decides who has the odd core. Anything more would be taken back.
    return job.turn < Turn.PARKED and left + is_urgent >= ours + job.size.least_cores


def _ours(heads: Sequence[Job]) -> Iterator[Job]:
    """Those that no other worker has reserved."""
    return (job for job in heads if job.reservation is None or job.reservation.is_ours)


class _KeptRoom:
    """When a job that does not fit will, and what may start meanwhile without delaying it."""

    def __init__(self, job: Job, running: Sequence[Job], free: Room) -> None:
        self.job, self.seconds = job, math.inf
        # What will be left over once the job has started.
        self._spare = Room(0, 0)
        for other in sorted(running, key=lambda each: each.seconds):
            if other.seconds > self.seconds or other.seconds == math.inf:
                break
            free = free.plus(other.size)
            if free.holds(job.size):
                self.seconds, self._spare = other.seconds, free.less(job.size)
        # The first promise stands, or jobs that overrun a little would put it off for ever.
        self._gap = self.seconds
        if job.reservation and job.reservation.is_ours:
            self._gap = min(self.seconds, job.reservation.starts_in)

    def admits(self, other: Job, free: Room) -> bool:
        size, needed = other.size, self.job.size
        if other.seconds <= self._gap < math.inf:
            return True
        after = free.less(size)
        is_harmless = after.cores >= needed.least_cores
        is_harmless &= not size.memory or after.memory >= needed.memory
        if is_harmless or (self._gap == self.seconds and self._spare.holds(size)):
            spare = self._spare.less(size)
            self._spare = Room(max(spare.cores, 0), max(spare.memory, 0))
            return True
        return False


class _Licences:
    """Who may take a licence next. Every worker puts the reserved jobs in the same order."""

    def __init__(self, cluster: Cluster) -> None:
        self._free, self._held = dict(cluster.licences), dict[str, int]()
        for (project, name), count in cluster.held.items():
            self._add(project, {name: count}, 1)
        self._queue = {
            job.id: job for job in cluster.reserved if job.size.needs and _is_licensed(job, cluster)
        }
        self._blocked_lines: set[Hashable] = set()

    def allow(self, job: Job, without: Sequence[Job] = ()) -> bool:
        needs = {name: n for name, n in job.size.needs.items() if name in self._free}
        if not needs:
            return True
        ahead = self._ahead_of(job)
        return all(
            count + _total(ahead, name) <= self._free[name] + _total(without, name)
            for name, count in needs.items()
        )

    def join_queue(self, job: Job) -> bool:
        """Only the first of a line does. Whether this is it."""
        if job.line in self._blocked_lines:
            return False
        self._blocked_lines.add(job.line)
        self._queue.setdefault(job.id, job)
        return True

    def take(self, job: Job, from_those: Sequence[Job] = ()) -> None:
        self._queue.pop(job.id, None)
        self._add(job.project, job.size.needs, 1)
        for other in from_those:
            self._add(other.project, other.size.needs, -1)

    def _add(self, project: str, needs: Mapping[str, int], sign: int) -> None:
        for name in needs.keys() & self._free.keys():
            self._free[name] -= sign * needs[name]
            self._held[project] = self._held.get(project, 0) + sign * needs[name]

    def _ahead_of(self, job: Job) -> list[Job]:
        """The project that holds the fewest goes first, and then that which has waited longest."""
        queue = sorted((self._queue | {job.id: job}).values(), key=_order)
        age: dict[str, float] = {}
        for each in queue:
            age.setdefault(each.project, each.reservation.age if each.reservation else -1)
        queue.sort(key=lambda each: (self._held.get(each.project, 0), -age[each.project]))
        return queue[: queue.index(job)]


def _total(jobs: Iterable[Job], licence: str) -> int:
    return sum(job.size.needs.get(licence, 0) for job in jobs)
