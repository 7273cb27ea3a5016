"""What notifications and automatic pruning cost a worker, and a receiver that is down for a minute.

python -m benchmarks.platform.upkeep outage|cost|pruning [DB]
"""

import statistics
import subprocess
import sys
import time

import psutil

import overnight
from benchmarks.platform.harness import MODELS, OVERNIGHT, running_workers, scratch_client
from overnight.client import maintenance
from overnight.ledger import open_ledger
from overnight.ledger.reads import listings
from tests.support.receiver import Receiver

EMPTY, NAME = f"{MODELS}:empty", "bench_models.empty"
OUTAGE_SECONDS = 60


def outage(client):
    """The only worker wants to exit as soon as it is idle."""
    receiver = Receiver()
    batch = client.submit(NAME, [1], notify=receiver.url)
    command = [*OVERNIGHT, "worker", "--model", EMPTY, "--exit-when-idle", "0s"]
    worker = subprocess.Popen([*command, "--db", client.ledger.url], stderr=subprocess.DEVNULL)
    batch.wait()
    ended = time.monotonic()
    time.sleep(OUTAGE_SECONDS)
    [left] = batch.undelivered()
    with receiver:
        event = receiver.wait_for(1, timeout=120).json["event"]
        print(f"{event} after {time.monotonic() - ended:.0f} s and {left.attempts} failed attempts")
        print(f"the worker exited with {worker.wait(30)}, and {len(receiver.posts)} post came")


def cost(client, jobs=500, rounds=3):
    """The supervisor's CPU time for each empty job, with and without a receiver, in turns."""
    found = {"plain": [], "notified": []}
    with Receiver() as receiver, running_workers(client, EMPTY, 1) as [worker]:
        process = psutil.Process(worker.pid)
        for _ in range(rounds):
            for kind, urls in (("plain", []), ("notified", [receiver.url])):
                before = sum(process.cpu_times()[:2])
                client.submit(NAME, range(jobs), notify=urls).wait()
                found[kind].append((sum(process.cpu_times()[:2]) - before) / jobs)
        receiver.wait_for(rounds)
    for kind, seconds in found.items():
        print(f"{kind}: {statistics.median(seconds) * 1000:.2f} ms a job")


def pruning(client, old_jobs=50_000):
    """From submit to result, one job after another, before a worker prunes and while it does."""
    with overnight.Client(open_ledger(client.ledger.url, clock=lambda: time.time() - 7200)) as past:
        (old := past.submit(NAME, range(old_jobs))).cancel()

    def is_there():
        return old.id in [b.id for b in client.ledger.read(listings.batches_after, None, 10**6)]

    def trips(kind, seconds=20):
        waits = []
        with running_workers(client, EMPTY, 1):
            client.submit(NAME, [0]).wait()
            end = time.monotonic() + seconds
            while (began := time.monotonic()) < end and (len(waits) % 50 or is_there()):
                client.submit(NAME, [0]).wait()
                waits.append(1000 * (time.monotonic() - began))
        print(f"{kind}: median {statistics.median(waits):.0f} ms, longest {max(waits):.0f} ms")
        return seconds - (end - time.monotonic())

    trips("not pruning")
    maintenance.prune_automatically(client, 3600)
    seconds = trips("pruning")
    left = len(client.batch(old.id)) if is_there() else 0
    print(f"{old_jobs - left:,} jobs deleted in {seconds:.0f} s")


if __name__ == "__main__":
    with scratch_client(*sys.argv[2:]) as (client, _):
        {"outage": outage, "cost": cost, "pruning": pruning}[sys.argv[1]](client)
