"""A few warm model processes, and the queues in which requests wait for them."""

from __future__ import annotations

import asyncio
import logging
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from overnight import catalog
from overnight.core.errors import UsageError
from overnight.versions.bundles import Bundle
from overnight.web.http.errors import HttpError
from overnight.web.processes.process import Declarer, Killed, Process
from overnight.web.processes.protocol import Call, Elsewhere, Load, Refused, Returned, results_of
from overnight.web.processes.served_models import ServedModels

log = logging.getLogger("overnight.web")

FIRST_DEMO = "timetable"
MAX_SECONDS = 60.0
MAX_MEMORY = 2 * 2**30
# Views and files have their own processes, so that neither can hold up the other.
PROCESSES_PER_QUEUE = 2
QUEUE_SECONDS = 30.0


@dataclass(frozen=True)
class TaskOptions:
    queue: Literal["views", "files"] = "files"
    # How long to wait for a process. None is for as long as it takes.
    wait: float | None = QUEUE_SECONDS
    # A time limit below the pool's.
    seconds: float | None = None


class Busy(HttpError):
    pass


def busy(cause: str) -> Busy:
    return Busy(503, f"{cause}: try again", headers={"retry-after": "5"})


class Pool:
    """It loads the models at once, and raises UsageError if one that was named cannot be loaded."""

    def __init__(
        self,
        references: Sequence[str] | None,
        max_seconds: float = MAX_SECONDS,
        max_memory: int = MAX_MEMORY,
        follow: Sequence[str] = (),
        bundle: Bundle | None = None,
    ) -> None:
        self.max_seconds, self.follow = max_seconds, follow
        self._max_memory = max_memory
        installed = sorted(catalog.installed(), key=lambda name: (name != FIRST_DEMO, name))
        is_named = bool(references or follow or bundle)
        named = dict.fromkeys(references or () if is_named else installed)
        self._load = Load(named, sys.path, follow, bundle)
        self._queues = {
            name: ThreadPoolExecutor(PROCESSES_PER_QUEUE, name) for name in ("views", "files")
        }
        self._lock, self._closed = threading.Lock(), False
        self._busy: set[Process] = set()
        self._idle = [Process(self._load, max_memory)]
        try:
            # From the process that last ran a task, and so of the code as it was on disk then.
            self.served = self._first_models(required=is_named)
        except BaseException:
            self.close()
            raise
        self._load = replace(self._load, references=self.served.names)

    def for_bundle(self, bundle: Bundle) -> Pool:
        """Another pool, with the same limits."""
        return Pool(None, self.max_seconds, self._max_memory, bundle=bundle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._busy:
                process.kill()
        for queue in self._queues.values():
            queue.shutdown(cancel_futures=True)
        while self._idle:
            self._idle.pop().close()

    async def run(self, call: Call, options: TaskOptions, declare: Declarer) -> Any:
        """A request that waits for its turn holds none of the threads that other requests need."""
        seconds = min(self.max_seconds, options.seconds or self.max_seconds)
        future = self._queues[options.queue].submit(self._run, call, seconds, declare)
        waited = asyncio.wrap_future(future)
        try:
            await asyncio.wait([waited], timeout=options.wait)
            if future.cancel():
                raise busy("the server is busy with other files")
            return await waited
        finally:
            waited.cancel()

    def _first_models(self, *, required: bool) -> ServedModels:
        try:
            served = self._idle[0].served()
        except Killed as error:
            raise UsageError(str(error)) from None
        for reference, cause in served.failures.items():
            if required:
                raise UsageError(cause)
            # One broken plug-in must not take the others with it.
            log.warning("model %s is left out: %s", reference, cause)
        return served

    def _run(self, call: Call, seconds: float, declare: Declarer) -> Any:
        while True:
            process, is_new = self._take()
            answer = None
            try:
                served = process.served()
                answer = process.run(replace(call, check_code=not is_new), seconds, declare)
            except Killed as error:
                if self._closed:
                    raise _stopping() from None
                log.warning("a model process was replaced: %s", error)
                raise
            finally:
                has_run = isinstance(answer, Returned | Refused | Elsewhere)
                self._give_back(process, has_run and process.is_reusable)
            if has_run:
                self.served = served
            if isinstance(answer, Elsewhere):
                raise answer
            if isinstance(answer, Refused):
                raise answer.as_error()
            if isinstance(answer, Returned):
                return results_of(call.task).unpack(answer.value)

    def _take(self) -> tuple[Process, bool]:
        with self._lock:
            if self._closed:
                raise _stopping()
            while self._idle and not self._idle[-1].is_reusable:
                self._idle.pop().close()
            is_new = not self._idle
            process = self._idle.pop() if self._idle else self._start()
            self._busy.add(process)
        return process, is_new

    def _give_back(self, process: Process, keep: bool) -> None:
        with self._lock:
            self._busy.remove(process)
            if keep:
                self._idle.append(process)
        if not keep:
            process.close()

    def _start(self) -> Process:
        try:
            return Process(self._load, self._max_memory)
        except OSError as error:
            raise HttpError(
                503, f"cannot start a process for the models: {error.strerror}"
            ) from None


def _stopping() -> HttpError:
    return HttpError(503, "the server is stopping")
