"""One model process, as the server sees it: watched while it works, and killed past a limit."""

from __future__ import annotations

import logging
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import psutil

from overnight.core.packing import Malformed
from overnight.core.units import show_duration, show_size
from overnight.processes import kill_group
from overnight.web.http.errors import FaultDocument, HttpError
from overnight.web.processes import protocol
from overnight.web.processes.protocol import (
    Call,
    Declare,
    Elsewhere,
    Logged,
    Progress,
    Refused,
    Returned,
    Stale,
)
from overnight.web.processes.served_models import ServedModels

WATCH_SECONDS = 0.05
LOAD_SECONDS = 300.0
# It kills its process group when its input closes, as that does however the server ends. A thread
# of the process itself could not, while native code holds the GIL.
_WATCHDOG = ["/bin/sh", "-c", "read -r _; kill -s KILL 0"]
# Declares a model's queue to the broker, or says why it cannot.
Declarer = Callable[[str], Refused | None]


class Killed(HttpError):
    """The process passed a limit or crashed, and is gone."""


class TooSlow(Killed):
    pass


class Process:
    """It starts to load its models at once, and is waited for only when it is first needed."""

    def __init__(self, load: protocol.Load, max_memory: int) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="overnight-") if load.bundle else None
        self._max_memory = max_memory
        self._served: ServedModels | None = None
        self._file: str | None = None
        self._seconds = self._give_up = 0.0
        self._connection, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", __package__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,
            )
        self._usage = psutil.Process(self._process.pid)
        self._watchdog = subprocess.Popen(
            _WATCHDOG, stdin=subprocess.PIPE, process_group=self._process.pid
        )
        # What the models take by being loaded does not count against a request.
        self._baseline: int | None = None
        self._send(replace(load, folder=self._folder.name) if self._folder else load, LOAD_SECONDS)

    @property
    def is_reusable(self) -> bool:
        """Python seldom gives memory back, so a process that has needed much is not kept."""
        return self._process.poll() is None and self._memory() < self._max_memory / 4

    def served(self) -> ServedModels:
        if self._served is None:
            self._allow(LOAD_SECONDS)
            try:
                self._served = self._receive()
            except Killed as error:
                raise Killed(503, f"the models cannot be loaded: {error}") from None
            self._baseline = 0
            self._baseline = self._memory()
        return self._served

    def run(
        self, call: Call, seconds: float, declare: Declarer
    ) -> Returned | Refused | Stale | Elsewhere:
        self._file = None
        self._allow(seconds)
        self._send(call, seconds)
        while True:
            match message := self._receive():
                case Progress():
                    self._check()
                    self._file = message.file
                    self._allow(seconds + message.extra_seconds)
                case Logged():
                    logging.getLogger(message.logger).log(message.level, "%s", message.text)
                case Declare():
                    self._send(declare(message.model), seconds)
                    self._allow(seconds)
                case Returned() | Refused() | Stale() | Elsewhere():
                    return message

    def kill(self) -> None:
        """With whatever it has started. Any thread may call this."""
        if self._watchdog.returncode is None:
            kill_group(self._process.pid)

    def close(self) -> None:
        self.kill()
        self._connection.close()
        self._process.wait()
        with self._watchdog:
            pass
        if self._folder:
            self._folder.cleanup()

    def _allow(self, seconds: float) -> None:
        self._seconds, self._give_up = seconds, time.monotonic() + seconds

    def _send(self, message: object, seconds: float) -> None:
        data = protocol.encode_order(message)
        self._connection.settimeout(seconds)
        # Waiting for the answer will tell what became of the process.
        with suppress(OSError):
            protocol.send(self._connection, data)

    def _receive(self) -> Any:
        self._connection.settimeout(WATCH_SECONDS)
        try:
            return protocol.decode_report(protocol.receive(self._connection, self._check))
        except (Malformed, MemoryError, OverflowError):
            raise self._error(Killed, 422, "the model's process sent what cannot be read") from None
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            raise self._crashed() from None

    def _check(self) -> None:
        if self._process.poll() is not None:
            raise self._crashed()
        if self._memory() > self._max_memory:
            limit = f"the limit of {show_size(self._max_memory)} (serve --max-memory)"
            raise self._error(Killed, 413, f"it needs more memory than {limit}")
        if time.monotonic() > self._give_up:
            limit = f"the limit of {show_duration(self._seconds)} (serve --max-time)"
            raise self._error(TooSlow, 422, f"it takes longer than {limit}")

    def _memory(self) -> int:
        with suppress(psutil.Error):
            if self._baseline is not None:
                return self._usage.memory_info().rss - self._baseline
        return 0

    def _crashed(self) -> Killed:
        status = self._process.returncode or 0
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        cause = f"the model's process crashed ({how}), as it may when memory runs out"
        return self._error(Killed, 422, cause)

    def _error(self, kind: type[Killed], status: int, cause: str) -> Killed:
        if self._file is None:
            return kind(status, cause)
        return kind(status, faults=[FaultDocument(field="files", file=self._file, cause=cause)])
