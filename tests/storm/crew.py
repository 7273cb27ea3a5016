"""The storm's workers: replaced when they go, as in a cluster, and watched for how they go."""

import signal
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen, TimeoutExpired

import psutil

from tests.storm.plan import MODEL_FILE, PARTITIONED
from tests.support.basics import wait_until

WORKERS, SLOTS, LEASE_SECONDS = 3, 2, 2
BROKEN_TOKENS = Path(__file__).with_name("broken_tokens.py")


@dataclass(frozen=True)
class BusySlot:
    job: str
    process: psutil.Process
    worker: Popen


def start_worker(site, *, break_tokens, slots=SLOTS):
    options = "--model", f"{MODEL_FILE}:{PARTITIONED}", "--slots", slots, "--lease", LEASE_SECONDS
    program = ["-P", BROKEN_TOKENS] if break_tokens else ["-m", "overnight"]
    return site.start("worker", *options, program=program)


class Crew:
    def __init__(self, site, break_tokens):
        self._site, self._break_tokens = site, break_tokens
        self._started = []
        # The exit status that is expected of each worker that was told to go.
        self._going = {}

    def replace(self):
        for _ in range(WORKERS - len(self._staying())):
            self._started.append(start_worker(self._site, break_tokens=self._break_tokens))

    def dismiss(self, worker, number):
        self._going[worker] = 0 if number == signal.SIGTERM else -number
        worker.send_signal(number)

    def freeze_a_busy_slot(self, dice):
        """A slot that is stopped in the middle of a job, so that a fault is sure to find it."""
        workers = {worker.pid: worker for worker in self._staying()}
        marks = sorted(self._site.folder.glob("*.slot"))
        dice.shuffle(marks)
        for mark in marks:
            with suppress(psutil.Error):
                process = psutil.Process(int(mark.stem))
                worker = next((workers[p.pid] for p in process.parents() if p.pid in workers), None)
                if worker and not _is_still(process):
                    if job := _freeze(process, mark):
                        return BusySlot(job, process, worker)
                    process.resume()
        return None

    def stop(self):
        """Ask every worker to leave. Gives what was wrong with any worker's end, or came after."""
        for worker in self._staying():
            self.dismiss(worker, signal.SIGTERM)
        with suppress(AssertionError):
            wait_until(lambda: not self._site.processes(), timeout=30)
        wrong = [f"a process is left: {process}" for process in self._site.processes()]
        for worker in self._started:
            output = worker.output()
            with suppress(TimeoutExpired):
                worker.wait(1)
            # One that has yet to reach its servers takes an outage for a wrong address.
            strayed = " slots for " in output and worker.poll() != self._going.get(worker)
            if strayed or "Traceback" in output:
                wrong.append(f"a worker ended with status {worker.poll()}: {output[-1000:]}")
        return wrong

    def _staying(self):
        return [w for w in self._started if w not in self._going and w.poll() is None]


def _freeze(process, mark):
    """Stop a slot, and give the job that it has by then."""
    process.suspend()
    while not _is_still(process):
        time.sleep(0.002)
    return mark.read_text() if mark.exists() else None


def _is_still(process):
    return process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)
