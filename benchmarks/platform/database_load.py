"""What a busy worker costs PostgreSQL: CPU and log for a heartbeat, a look and a checkpoint.

python -m benchmarks.platform.database_load [WORKERS ...]
"""

import itertools
import json
import random
import sys
from contextlib import suppress

import psutil
from sqlalchemy import text

from overnight.core.run import Best
from overnight.core.score import Grade
from overnight.ledger import open_ledger
from overnight.ledger.jobs import exchanges, polling, submitting
from overnight.ledger.jobs.leases import Progress
from overnight.ledger.jobs.submitting import NewBatch, NewJob
from overnight.ledger.scheduling.workers import BEATS_PER_LEASE, Worker
from tests.support.postgres import Postgres

TIMES = 2000


def solution(size):
    """JSON that compresses about as a timetable's does."""
    dice = random.Random(0)
    lessons = [
        {"id": number, "timeslot": dice.randrange(40), "room": dice.randrange(60)}
        for number in range(size // 40)
    ]
    return json.dumps(lessons).encode()[:size]


def usage(server, ledger):
    """Seconds of CPU in all of the server's processes, and bytes of log."""
    logged = ledger.read(lambda tx: tx.value(text("SELECT pg_current_wal_lsn() - '0/0'")))
    main = psutil.Process(server.pid)
    # The last two are those of children that have ended.
    seconds = sum(main.cpu_times()[:4])
    for child in main.children():
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:2])
    return seconds, int(logged)


def measure(server, count, seconds_to_deadline):
    """One process stands in for all the workers, on a clock that runs as it would for them."""
    workers = [Worker(f"worker-{number}", 1, ("m",)) for number in range(count)]
    scores, now = itertools.count(), 0.0

    def beat(worker, lease):
        nonlocal now
        now += worker.lease / BEATS_PER_LEASE / count
        ledger.write(exchanges.exchange, worker, [Progress(lease, spent=1.0)], beat=True)

    def look(worker, lease):
        ledger.read(polling.poll, worker, [lease], [], 0, [lease] if seconds_to_deadline else [], 0)

    def checkpoint(body):
        def save(worker, lease):
            best = Best(body, Grade.of(next(scores), maximize=True))
            ledger.write(exchanges.exchange, worker, [Progress(lease, spent=1.0, best=best)])

        return save

    with open_ledger(server.emptied(), connections=1, clock=lambda: now) as ledger:
        jobs = [NewJob("job", b"{}")] * 10_000
        batch = NewBatch("m", len(jobs), jobs, seconds_to_deadline=seconds_to_deadline)
        ledger.write(submitting.submit, batch)
        held = [(w, ledger.write(exchanges.exchange, w, free=1).claims[0].lease) for w in workers]
        for worker, lease in held * 3:
            beat(worker, lease)
        ledger.write(lambda tx: tx.run(text("ANALYZE")))
        errands = {"heartbeat": beat, "look": look}
        if not seconds_to_deadline:
            errands |= {f"checkpoint of {n} kB": checkpoint(solution(1000 * n)) for n in (1, 100)}
        for name, errand in errands.items():
            before = usage(server, ledger)
            for worker, lease in itertools.islice(itertools.cycle(held), TIMES):
                errand(worker, lease)
            seconds, logged = (b - a for a, b in zip(before, usage(server, ledger), strict=True))
            print(
                f"{count} busy workers{' with a deadline' * bool(seconds_to_deadline)}, a {name}: "
                f"{1000 * seconds / TIMES:.2f} ms of CPU, {logged / TIMES:,.0f} bytes of log"
            )


if __name__ == "__main__":
    with Postgres() as server:
        for count in map(int, sys.argv[1:] or (100, 1000)):
            measure(server, count, None)
            measure(server, count, 8 * 3600)
