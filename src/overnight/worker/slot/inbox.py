"""What comes to a slot from its supervisor: tasks, and the orders about them."""

from __future__ import annotations

import threading
import time
import traceback

from overnight.core.outcomes import Outcome, Task
from overnight.core.run import Best, RunControl
from overnight.worker import protocol
from overnight.worker.slot.channel import Channel

LIMIT_CHECK_SECONDS = 0.02
CALLBACK_SECONDS = 1.0


class Assignment:
    """One task, with the orders that came for it. Once it has ended, it sends nothing more."""

    def __init__(self, task: Task, channel: Channel) -> None:
        self.task, self._channel = task, channel
        self.control: RunControl | None = None
        self.ended = False
        self._orders: list[protocol.Stop | protocol.NewLimit] = []
        self._held: list[Best] | None = None
        self._told_of_stop = False
        self._sending, self._attending = threading.Lock(), threading.Lock()

    def send(self, message: object) -> None:
        # A thread that the model left running must not report into the next job.
        with self._sending:
            if self._held is not None and isinstance(message, Best):
                self._held = [message]
            elif not self.ended:
                self._channel.send(*self._held or (), message)
                self._held = self._held and []
                self.ended = isinstance(message, protocol.Ended)

    def hold_reports(self) -> None:
        """The model has returned. Its solution can go with the ending, and save a wake-up."""
        self._held = []

    def end(self, outcome: Outcome, *, spoilt: str) -> None:
        # While an `on_stop` callback hangs, the next job's orders would go unheard.
        if is_free := self._attending.acquire(timeout=CALLBACK_SECONDS):
            # The run refers back to this, so its problem would stay until a collection.
            self.control = None
            self._attending.release()
        self.send(protocol.Ended(outcome, spoilt if is_free else "an on_stop callback hangs"))

    def attend(self, order: protocol.Stop | protocol.NewLimit | None) -> None:
        """Pass orders on and check the limits, for a model that never asks. Runs `on_stop`."""
        self._orders += [order] if order else []
        with self._attending:
            if self.control is None:
                return
            while self._orders:
                match self._orders.pop(0):
                    case protocol.Stop(reason):
                        self.control.stop(reason)
                    case protocol.NewLimit(seconds):
                        self.control.set_time_limit(seconds)
            self.control.check_limits()
            if self.control.stopped_by and not self._told_of_stop:
                self._told_of_stop = True
                self.send(protocol.Stop(self.control.stopped_by))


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
        except BaseException:
            traceback.print_exc()
        return True
