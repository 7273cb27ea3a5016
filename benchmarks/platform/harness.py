"""Scratch ledgers and real workers, for the platform's benchmarks."""

import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import overnight
from overnight.ledger.scheduling import workers

OVERNIGHT = [sys.executable, "-P", "-m", "overnight"]
MODELS = Path(__file__).with_name("bench_models.py")


@contextmanager
def scratch_client(db=None):
    with (
        tempfile.TemporaryDirectory() as folder,
        overnight.connect(db or Path(folder, "ledger.db")) as client,
    ):
        yield client, Path(folder)


@contextmanager
def running_workers(client, models, count, slots=1):
    """Workers for one model or several, once all are up."""
    command = [*OVERNIGHT, "worker", "--slots", str(slots), "--db", client.ledger.url]
    command += [f"--model={model}" for model in ([models] if isinstance(models, str) else models)]
    wanted = len(client.ledger.read(workers.live)) + count
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(count)]
    try:
        while len(client.ledger.read(workers.live)) < wanted:
            time.sleep(0.1)
        yield processes
    finally:
        for process in processes:
            process.terminate()
            process.wait()
