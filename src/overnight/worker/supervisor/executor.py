"""A thread for blocking calls, so that a ledger or a broker which hangs holds up nothing else."""

from __future__ import annotations

import asyncio
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, ParamSpec, TypeVar

A = ParamSpec("A")
T = TypeVar("T")


class DaemonExecutor:
    """Not a ThreadPoolExecutor: Python waits for those at exit, and a worker must leave in 5 s."""

    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]]] = (
            queue.SimpleQueue()
        )
        threading.Thread(target=self._work, name="executor", daemon=True).start()

    def run(self, function: Callable[A, T], *args: A.args, **kwargs: A.kwargs) -> asyncio.Future[T]:
        future = asyncio.get_running_loop().create_future()
        self._calls.put((partial(function, *args, **kwargs), future))
        return future

    def _work(self) -> None:
        while True:
            self._call(*self._calls.get())

    @staticmethod
    def _call(function: Callable[[], Any], future: asyncio.Future[Any]) -> None:
        if future.cancelled():
            return
        try:
            settle = partial(future.set_result, function())
        except Exception as error:
            settle = partial(future.set_exception, error)
        # The loop may have closed meanwhile.
        with suppress(RuntimeError):
            future.get_loop().call_soon_threadsafe(lambda: future.cancelled() or settle())
