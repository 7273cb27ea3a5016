"""The faults. Each strikes while a job is in hand, and passes by itself, so they overlap."""

import signal
import sqlite3
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from tests.storm.crew import LEASE_SECONDS

# What a cut waits for: mostly the answer to a write, whose sender cannot know what became of it.
_WORST_MOMENTS = {
    "postgres": [("down", b"COMMIT"), ("down", b"running"), ("up", b"COMMIT")],
    "artemis": [("down", b"\x00\x53\x15"), ("up", b"\x00\x53\x15"), ("up", b"amqp:discharge")],
    "sqs": [("down", b"MD5OfMessageBody"), ("down", b"ReceiptHandle"), ("up", b"DeleteMessage")],
}


class Service:
    """A server, and the proxy through which workers and the client reach it."""

    def __init__(self, server, proxy):
        self.server, self.proxy = server, proxy
        # Held from a fault until it has passed.
        self.calm = threading.Lock()
        self.before_restart = self.after_restart = lambda: None


class Faults:
    def __init__(self, crew, services, sqlite_file, dice):
        self._crew, self._services, self._file, self._dice = crew, services, sqlite_file, dice
        self._background, self._passing = ThreadPoolExecutor(16), []
        self.struck = Counter()
        # By job, how often its slot was made to crash.
        self.crashes = Counter()

    @property
    def kinds(self):
        """The share of each. Restarts are few, since they take longest."""
        acts, victims = ("kill", "terminate", "pause"), ("worker", "slot")
        kinds = {f"{act} {victim}": 3 for act in acts for victim in victims}
        for name in self._services:
            kinds |= {f"restart {name}": 1, f"cut {name}": 3}
        return kinds | ({"lock database": 1} if self._file else {})

    @property
    def servers_are_up(self):
        return not any(service.proxy.refusing for service in self._services.values())

    def strike(self, kind):
        """False if no job is in hand, or the server has not yet got over its last fault."""
        act, victim = kind.split()
        service = self._services.get(victim)
        if service and not service.calm.acquire(blocking=False):
            return False
        if not (slot := self._crew.freeze_a_busy_slot(self._dice)):
            if service:
                service.calm.release()
            return False
        if victim == "slot":
            self._strike_slot(act, slot)
        else:
            if victim == "worker":
                self._strike_worker(act, slot.worker)
            else:
                {"restart": self._restart, "cut": self._cut, "lock": self._lock}[act](service)
            _signal(slot.process, signal.SIGCONT)
        self.struck[kind] += 1
        return True

    def wait(self):
        """Until every fault has passed."""
        self._background.shutdown()
        for fault in self._passing:
            fault.result()

    def _strike_slot(self, act, slot):
        if act == "pause":
            self._later(0.5, 2.5, _signal, slot.process, signal.SIGCONT)
            return
        self.crashes[slot.job] += 1
        if act == "terminate":
            _signal(slot.process, signal.SIGTERM)
            _signal(slot.process, signal.SIGCONT)
        else:
            # The process that runs the model, or the reaper above it.
            with suppress(psutil.Error):
                self._dice.choice([slot.process, slot.process.parent()]).kill()

    def _strike_worker(self, act, worker):
        if act == "pause":
            worker.send_signal(signal.SIGSTOP)
            self._later(0.5, 2.5, worker.send_signal, signal.SIGCONT)
        else:
            self._crew.dismiss(worker, signal.SIGKILL if act == "kill" else signal.SIGTERM)

    def _restart(self, service):
        def start():
            try:
                service.server.start()
                service.after_restart()
            finally:
                _reopen(service)

        service.before_restart()
        self._dice.choice([service.server.kill, service.server.kill, service.server.stop])()
        service.proxy.refusing = True
        self._later(0, 2, start)

    def _cut(self, service):
        proxy = service.proxy
        proxy.trapped.clear()
        proxy.trap(*self._dice.choice(_WORST_MOMENTS[service.server.name]))
        proxy.trapped.wait(1)
        proxy.refusing = True
        proxy.cut()
        self._later(0, self._dice.choice([0, 1.5]), _reopen, service)

    def _lock(self, _):
        """SQLite has no server to lose, but another program may hold its file."""
        other = sqlite3.connect(self._file, timeout=120, check_same_thread=False)
        other.execute("BEGIN IMMEDIATE")
        self._later(1, 2.5, other.close)

    def _later(self, fewest_leases, most_leases, action, *arguments):
        def act():
            time.sleep(seconds)
            action(*arguments)

        seconds = self._dice.uniform(fewest_leases, most_leases) * LEASE_SECONDS
        self._passing.append(self._background.submit(act))


def _reopen(service):
    service.proxy.refusing = False
    service.calm.release()


def _signal(process, number):
    with suppress(psutil.Error):
        process.send_signal(number)
