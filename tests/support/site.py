"""A user's folder and ledger, with real `overnight` processes in it."""

import json
import os
import secrets
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

import overnight
from tests.support.basics import wait_until

MODELS = Path(__file__).with_name("models.py")
SIZED_MODELS = MODELS.with_name("sized_models.py")


def model(function):
    """The `--model` value for a function of tests/support/models.py."""
    return f"{MODELS}:{function}"


def pause_between_transactions(worker, client):
    """On SQLite, a process that is paused while it writes holds up everyone until it goes on."""
    while True:
        worker.send_signal(signal.SIGSTOP)
        wait_until(lambda: psutil.Process(worker.pid).status() == psutil.STATUS_STOPPED)
        try:
            with client.ledger.without_retries():
                return client.ledger.write(lambda tx: None)
        except overnight.OvernightError:
            worker.send_signal(signal.SIGCONT)


class Site:
    def __init__(self, folder, db=None):
        self.folder, self.db = folder, db or f"sqlite:///{folder}/ledger.db"
        # Every process started here inherits the mark, which is how leftovers are found.
        self._mark = secrets.token_hex(8)
        self.environment = os.environ | {"OVERNIGHT_DB": self.db, "TEST_SITE": self._mark}
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self._started:
            process.kill()
            process.wait()
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()

    def files(self, **problems):
        """Write each problem to `<name>.json`, and give the file names."""
        for name, problem in problems.items():
            (self.folder / f"{name}.json").write_text(json.dumps(problem))
        return [f"{name}.json" for name in problems]

    def run(self, *arguments, status=0, program=("-m", "overnight"), **options):
        """Run a command to its end. `status=None` accepts any."""
        result = subprocess.run(
            [sys.executable, *program, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            **options,
        )
        assert status in (None, result.returncode), (
            f"{result.returncode}: {result.stdout}{result.stderr}"
        )
        return result

    def start(self, *arguments, program=("-m", "overnight")):
        """Start a command in a process group of its own. `.output()` is all that it has printed."""
        log = self.folder / f"process-{len(self._started)}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [sys.executable, *program, *map(str, arguments)],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        process.output = log.read_text
        self._started.append(process)
        return process

    def worker(self, function, *options, slots=1, lease="2s"):
        """A worker for a function of tests/support/models.py, once it is up."""
        process = self.start(
            "worker", "--model", model(function), "--slots", slots, "--lease", lease, *options
        )
        wait_until(lambda: " has " in process.output() or process.poll() is not None)
        assert process.poll() in (None, 0), process.output()
        return process

    def submit(self, function, *options, **problems):
        files = self.files(**problems)
        return self.run("submit", *files, "--model", model(function), *options).stdout.strip()

    def status(self, target):
        return json.loads(self.run("status", target, "--json").stdout)["jobs"]

    def processes(self):
        """Every living process that descends from one started here."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TEST_SITE") == self._mark:
                    found.append(process)
        return found

    def assert_no_process_left(self):
        wait_until(lambda: not self.processes(), what="every process to end")
