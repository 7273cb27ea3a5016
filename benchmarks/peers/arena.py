"""Each queue on a new server of its own, with two workers that hold one job each."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil
import redis

from benchmarks.peers import work
from benchmarks.peers.queues import bare, on_celery, on_pgqueuer, on_procrastinate, ours
from tests.support.basics import free_port, wait_until
from tests.support.postgres import Postgres


@contextmanager
def on_sqlite(folder):
    yield f"sqlite:///{folder}/queue.db"


@contextmanager
def on_postgres(folder):
    with Postgres() as server:
        yield server.url()


@contextmanager
def on_redis(folder):
    """It syncs every write, as the databases do."""
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--dir", folder]
    command += ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]

    def answers():
        with suppress(redis.ConnectionError):
            return redis.Redis("127.0.0.1", port).ping()

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(answers)
            yield f"redis://127.0.0.1:{port}"
        finally:
            server.kill()


QUEUES = {
    "overnight-sqlite": (ours.Queue, on_sqlite),
    "celery": (on_celery.Queue, on_redis),
    "celery-solo": (on_celery.SoloQueue, on_redis),
    "bare-sqlite": (bare.Queue, on_sqlite),
    "overnight-postgresql": (ours.Queue, on_postgres),
    "procrastinate": (on_procrastinate.Queue, on_postgres),
    "pgqueuer": (on_pgqueuer.Queue, on_postgres),
    "bare-postgresql": (bare.Queue, on_postgres),
}
# Those that a caller can wait on, and that survive a crash.
SERVICES = ["overnight-sqlite", "celery", "overnight-postgresql", "procrastinate", "pgqueuer"]
# Whoever takes one waits in it until the other worker has one too.
GATES = [work.GATE] * 2 * work.WORKERS


class Arena(ExitStack):
    def __init__(self, name):
        super().__init__()
        self.name, self.workers = name, []

    def __enter__(self):
        kind, server = QUEUES[self.name]
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._url = self.enter_context(server(self.folder))
        self.queue = kind(self._url)
        self.callback(self.queue.close)
        self.notes = partial(work.notes, self.folder)
        return self

    def start_workers(self, **variables):
        variables |= {"PEERS_URL": self._url, "OVERNIGHT_DB": self._url}
        for _ in range(work.WORKERS):
            with (self.folder / "log").open("a") as log:
                process = subprocess.Popen(
                    [sys.executable, "-m", *self.queue.worker],
                    env=os.environ | variables | {"PEERS_FOLDER": str(self.folder)},
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            self.workers.append(process)
            self.callback(kill, process)

    def warm_up(self, **variables):
        """Start the workers, and return when each has run a job."""
        self.queue.fill(GATES)
        self.start_workers(**variables)
        wait_until(lambda: self.queue.done() == len(GATES))


def kill(worker):
    if worker.poll() is None:
        os.killpg(worker.pid, signal.SIGKILL)
        worker.wait()


def family(worker):
    process = psutil.Process(worker.pid)
    return [process, *process.children(recursive=True)]


def cpu_seconds(worker):
    return sum(sum(process.cpu_times()[:2]) for process in family(worker))
