"""How long each page takes with 100,000 jobs in the ledger, beside /healthz, which does nothing.

python benchmarks/web/pages.py [BATCHES [LEDGER_URL]]

The jobs are in one batch unless BATCHES says otherwise. Half of each batch is done, eight jobs of
the newest are running, and the rest are queued. The ledger must be empty.
"""

import json
import statistics
import sys
import tempfile
import time

import httpx
import psutil
from serving import server

from overnight.core.job import Reason, State
from overnight.core.limits import Limits
from overnight.ledger import open_ledger
from overnight.ledger.jobs import exchanges, submitting
from overnight.ledger.jobs.submitting import NewBatch, NewJob
from overnight.ledger.jobs.transitions import move_all
from overnight.ledger.scheduling.workers import Worker
from overnight.ledger.schema import jobs
from overnight.models.timetable.generate import generate

JOBS = 100_000
REQUESTS = 10


def add_batch(tx, size, priority):
    """Only the last job, whose page is timed, has a whole school."""
    new = [NewJob(f"school-{n}", b"{}") for n in range(size - 1)]
    new.append(NewJob("last", json.dumps(generate(200, 1)).encode()))
    batch = submitting.submit(tx, NewBatch("timetable", size, new, Limits(30), priority=priority))
    half = (jobs.c.batch_id == batch) & (jobs.c.position < size // 2)
    lease = {"token": "t", "lease_until": tx.now, "worker_id": "earlier", "attempts": 1}
    move_all(tx, half, State.RUNNING, Reason.CLAIMED, version="1", **lease)
    result = {"score": "0hard/80soft", "rank": [0, 0, 80], "found_at": 1, "spent": 30}
    move_all(tx, half, State.DONE, Reason.SOLVED, stopped_by="time", **result)
    return batch


def milliseconds(client, path):
    began = time.perf_counter()
    client.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - began)


def cpu_seconds(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def main(batches, db):
    size = JOBS // batches
    with open_ledger(db) as ledger:
        batch = [ledger.write(add_batch, size, number) for number in range(batches)][-1]
        worker = Worker("busy", 8, ("timetable",), lease=3600)
        ledger.write(exchanges.exchange, worker, free=8, beat=True)
    paths = [
        "/healthz",
        "/",
        "/batches",
        f"/batches/{batch}",
        f"/batches/{batch}?show=failed",
        f"/jobs/{batch}-{size}",
        "/workers",
        "/dead",
        "/api/batches",
        f"/api/batches/{batch}/jobs?state=queued",
        "/api/demand?model=timetable",
        "/metrics",
    ]
    print(f"{JOBS:,} jobs in {batches:,} batches, on {db.partition(':')[0]}. Milliseconds:")
    print(f"{'':45} median  slowest  server's CPU")
    with (
        server(db, "--workers", "0") as process,
        httpx.Client(base_url=f"http://127.0.0.1:{process.port}", trust_env=False) as client,
    ):
        for path in paths:
            before = cpu_seconds(process)
            times = [milliseconds(client, path) for _ in range(REQUESTS)]
            cpu = 1000 * (cpu_seconds(process) - before) / REQUESTS
            name = path.replace(batch, "ID")
            print(f"{name:45} {statistics.median(times):6.0f} {max(times):8.0f} {cpu:13.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        _, count, url = [*sys.argv, None, None][:3]
        main(int(count or 1), url or f"sqlite:///{folder}/ledger.db")
