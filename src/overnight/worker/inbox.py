"""A slot's end of the channel to its supervisor: tasks, and the orders about them."""

from __future__ import annotations

import os
import select
import socket
import threading
import time
import traceback
from typing import Any

from overnight.core.outcomes import Task
from overnight.core.run import RunControl
from overnight.worker import wire

LIMIT_CHECK_SECONDS = 0.02


class Channel:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._socket = socket.socket(fileno=descriptor)
        self._unread = bytearray()
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        data = wire.encode(message)
        with self._sending:
            self._socket.sendall(data)

    def receive(self, timeout: float | None = None) -> Any:
        """The next message, or None after the timeout. Without a supervisor, the slot exits."""
        while (message := wire.take(self._unread)) is None:
            # Asked even with no timeout, as a blocked `recv` wakes whenever the supervisor reads.
            if not select.select([self._socket], [], [], timeout)[0]:
                return None
            try:
                chunk = self._socket.recv(wire.CHUNK_BYTES)
            except OSError:
                chunk = b""
            if not chunk:
                os._exit(0)
            self._unread += chunk
        return message


class Assignment:
    """One task, with the orders that came for it. Once it has ended, it sends nothing more."""

    def __init__(self, task: Task, channel: Channel) -> None:
        self.task, self._channel = task, channel
        self.control: RunControl | None = None
        self.ended = False
        self._orders: list[wire.Stop | wire.NewLimit] = []
        self._told_of_stop = False
        self._lock = threading.Lock()

    def send(self, message: object) -> None:
        # A thread that the model left running must not report into the next job.
        with self._lock:
            if not self.ended:
                self._channel.send(message)
                self.ended = isinstance(message, wire.Ended)

    def attend(self, order: wire.Stop | wire.NewLimit | None) -> None:
        """Pass orders on and check the limits, for a model that never asks. Runs `on_stop`."""
        self._orders += [order] if order else []
        if self.control is None or self.ended:
            return
        while self._orders:
            match self._orders.pop(0):
                case wire.Stop(reason):
                    self.control.stop(reason)
                case wire.NewLimit(seconds):
                    self.control.set_time_limit(seconds)
        self.control.check_limits()
        if self.control.stopped_by and not self._told_of_stop:
            self._told_of_stop = True
            self.send(wire.Stop(self.control.stopped_by))


class Inbox:
    """The main thread reads while it has no job, and another thread reads once a job has lasted.

    So a quick job pays for no change of thread.
    """

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._reading = threading.Lock()
        self._current: Assignment | None = None
        # The next task, if it was the other thread that read it.
        self._early: Task | None = None
        self._began = threading.Event()
        threading.Thread(target=self._attend, daemon=True).start()

    def next_assignment(self) -> Assignment:
        # The last job's problem is not to be kept while the slot is idle.
        self._current = None
        with self._reading:
            message, self._early = self._early, None
            while not isinstance(message, Task):
                message = self._channel.receive()
            self._current = Assignment(message, self._channel)
        if not self._began.is_set():
            self._began.set()
        return self._current

    def _attend(self) -> None:
        while self._began.wait():
            self._began.clear()
            time.sleep(LIMIT_CHECK_SECONDS)
            current = self._current
            while current and self._pass_on_an_order(current):
                pass
            del current

    def _pass_on_an_order(self, current: Assignment) -> bool:
        """Whether the job goes on."""
        if not self._reading.acquire(timeout=LIMIT_CHECK_SECONDS):
            return not current.ended
        try:
            if current.ended:
                return False
            if isinstance(order := self._channel.receive(LIMIT_CHECK_SECONDS), Task):
                self._early = order
                return False
        finally:
            self._reading.release()
        try:
            current.attend(order)
        except Exception:
            traceback.print_exc()
        return True
