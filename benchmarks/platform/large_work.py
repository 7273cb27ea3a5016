"""Work that is large in one way: a long queue with a deadline, a wide race, and a huge merge.

python -m benchmarks.platform.large_work [deadline] [race] [merge]
"""

import itertools
import statistics
import sys
import time
from contextlib import nullcontext

from sqlalchemy import func, select

from benchmarks.platform.growth import peak_megabytes
from benchmarks.platform.harness import MODELS, running_workers, scratch_client
from overnight.ledger import schema
from overnight.ledger.reads import queries
from tests.support.postgres import Postgres

TIMED_JOBS = 1000


def milliseconds_a_job(url, size):
    with scratch_client(url) as (client, _), running_workers(client, f"{MODELS}:empty", 2):
        client.submit("bench_models.empty", range(60)).wait()
        ended = client.submit("bench_models.empty", range(size), by="8h").as_completed()
        times = [job.record.ended_at for job in itertools.islice(ended, TIMED_JOBS + 1)]
        return 1000 * (times[-1] - times[0]) / TIMED_JOBS


def deadline(fresh):
    rounds = [[milliseconds_a_job(fresh(), size) for size in (2000, 20_000)] for _ in range(5)]
    few, many = map(statistics.median, zip(*rounds, strict=True))
    return f"{few:.2f} ms a job among 2,000, {many:.2f} among 20,000: {many / few:.2f} times"


def race(fresh):
    with scratch_client(fresh()) as (client, _):
        client.submit("any", ["x" * 5_000_000], race=200)
        stored = select(func.sum(func.length(schema.problems.c.body)))
        return f"{client.ledger.read(lambda tx: tx.value(stored)) / 1e6:.1f} MB of problems stored"


def merge(fresh):
    """2,000 parts of 500 kB, each answered with as much, beside a job that must keep its lease."""
    models = f"{MODELS}:bulky", f"{MODELS}:searcher"
    with (
        scratch_client(fresh()) as (client, folder),
        running_workers(client, models, 1, slots=2) as (worker,),
        running_workers(client, f"{MODELS}:empty", 1),
    ):
        (neighbour,) = client.submit("bench_models.searcher", [str(folder / "trace")], time="1h")
        began = time.perf_counter()
        assert client.submit("bulky", [2000]).results() == [2000 * 500_000]
        story = [event.reason for event in client.ledger.read(queries.history, neighbour.id)]
        return (
            f"{time.perf_counter() - began:.0f} s, supervisor's peak "
            f"{peak_megabytes(worker.pid):.0f} MB, {story.count('lapsed')} leases lost"
        )


if __name__ == "__main__":
    for database in (nullcontext(), Postgres()):
        with database as server:
            for trial in sys.argv[1:] or ("deadline", "race", "merge"):
                result = globals()[trial](server.emptied if server else lambda: None)
                print(f"{'PostgreSQL' if server else 'SQLite'}, {trial}: {result}", flush=True)
