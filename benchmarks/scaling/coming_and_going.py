"""From no worker to solving, and what a worker's leaving costs its job.

    python -m benchmarks.scaling.coming_and_going [TRIALS]

The autoscaler stands beside a worker started by hand at the moment of submission, and SIGTERM
beside SIGKILL. Run one timetable first, so that the kernel is in Numba's cache.
"""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil

from benchmarks.platform.harness import MODELS, OVERNIGHT, scratch_client
from overnight.ledger.reads import queries
from overnight.ledger.scheduling import workers
from overnight.models.timetable import timetable
from overnight.models.timetable.generate import six_rule_school

SEARCHER = f"{MODELS}:searcher"


def until(condition):
    while not (value := condition()):
        time.sleep(0.05)
    return value


@contextmanager
def running(client, *arguments):
    command = [*OVERNIGHT, *arguments, "--db", client.ledger.url]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


def seconds_to_solving(client, batch):
    """From the batch's commit until its job's clock started, with the problem read."""

    def started():
        (job,) = client.ledger.read(queries.jobs_page, batch.id)
        return job.spent and time.time() - job.spent

    began = until(started)
    batch.cancel()
    return began - batch.record.created_at


def scaled(model, problem, trials, *options):
    with (
        scratch_client() as (client, _),
        running(client, "scale", "--max", "1", "--cooldown", "0s", *options) as scaler,
    ):
        scaler.stderr.readline()
        for _ in range(trials):
            until(lambda: not psutil.Process(scaler.pid).children())
            yield seconds_to_solving(client, client.submit(model, [problem], time="1h"))


def by_hand(model, problem, trials, *options):
    with scratch_client() as (client, _):
        for _ in range(trials):
            batch = client.submit(model, [problem], time="1h")
            with running(client, "worker", "--slots", "1", *options):
                yield seconds_to_solving(client, batch)


def signalled(number, after):
    """Seconds until the worker is gone, and seconds of search that its job would repeat."""
    with scratch_client() as (client, folder):
        trace = folder / "trace"
        (job,) = client.submit("bench_models.searcher", [str(trace)], time="1h")
        with running(client, "worker", "--slots", "1", "--model", SEARCHER) as worker:
            until(lambda: trace.exists() and client.ledger.read(workers.live))
            time.sleep(after)
            sent = time.monotonic()
            worker.send_signal(number)
            worker.wait()
            gone = time.monotonic() - sent
        reached = float(trace.read_text().split()[-1])
        saved = float(client.ledger.read(queries.solution, job.id).body)
    return gone, max(reached - saved, 0)


def show(label, values):
    values = list(values)
    print(f"{label}: {min(values):.2f} to {max(values):.2f} s", flush=True)


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 4
    cases = {
        "a timetable of 200 lessons": (timetable, six_rule_school(200, 0), "timetable"),
        "a model with no imports": ("bench_models.searcher", "/dev/null", SEARCHER),
    }
    for name, (model, problem, source) in cases.items():
        for way in (scaled, by_hand):
            show(f"{name}, {way.__name__}", way(model, problem, trials, "--model", source))
    for number in (signal.SIGTERM, signal.SIGKILL):
        # The signals fall evenly across the time between two saves.
        results = [signalled(number, 0.5 + 1.5 * trial / trials) for trial in range(trials)]
        show(f"{number.name}, gone after", (gone for gone, _ in results))
        show(f"{number.name}, search repeated", (repeated for _, repeated in results))
