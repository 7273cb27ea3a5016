"""What each of 100,000 queued jobs costs, beside each of 10,000: time, and peak memory.

python -m benchmarks.platform.growth [--sizes 10000 100000 10000]
"""

import argparse
import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import overnight
from benchmarks.platform.harness import MODELS, running_workers, scratch_client
from tests.support.postgres import Postgres


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def submit_and_collect(url, size):
    """In a process of its own, so that its peak is this batch's."""
    with overnight.connect(url) as client:
        began = time.perf_counter()
        batch = client.submit("bench_models.empty", range(size))
        submitted = time.perf_counter()
        assert sum(job.result() for job in batch.as_completed()) == sum(range(size))
        return submitted - began, time.perf_counter() - began, peak_megabytes("self")


def trial(server, size):
    with (
        scratch_client(server and server.emptied()) as (client, _),
        running_workers(client, f"{MODELS}:empty", 2) as workers,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart,
    ):
        client.submit("bench_models.empty", range(60)).wait()
        if server:
            # As after a user's first small trial: the planner believes that the tables are tiny.
            server.query("ANALYZE")
        submit, whole, peak = apart.submit(submit_and_collect, client.ledger.url, size).result()
        print(
            f"{'PostgreSQL' if server else 'SQLite'}, {size:,} jobs: "
            f"{1000 * whole / size:.2f} ms each, of which {1000 * submit / size:.2f} to submit; "
            f"client {peak:.0f} MB, worker {max(peak_megabytes(w.pid) for w in workers):.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000, 10_000])
    sizes = parser.parse_args().sizes
    for database in (nullcontext(), Postgres()):
        with database as server:
            for size in sizes:
                trial(server, size)
