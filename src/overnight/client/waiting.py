"""Waiting for something in the ledger, by blocking or in asyncio, with one test for both."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from overnight.core.errors import LedgerAway, LedgerFull
from overnight.core.units import Duration, seconds
from overnight.ledger import Ledger

T = TypeVar("T")

POLL_SECONDS = 1.0
# A quick job is seen at once, without waiting for the bell.
FIRST_POLL_SECONDS = 0.004
BACK_OFF = 1.25
# The bell rings for every job in the ledger. A long wait need not look each time.
REST_SECONDS = 0.025


def give_up_time(timeout: Duration | None) -> float:
    return math.inf if timeout is None else time.monotonic() + seconds(timeout)


class Waiter:
    """A `look` gives None until the wait is over. `check` raises if waiting has become useless."""

    def __init__(self, ledger: Ledger, check: Callable[[], None]) -> None:
        self._ledger, self._check = ledger, check

    def wait(self, look: Callable[[], T | None], give_up: float = math.inf) -> T:
        if (found := self._try(look)) is not None:
            return found
        rung, pause = threading.Event(), FIRST_POLL_SECONDS
        with self._ledger.changes.subscribed(rung.set):
            while found is None:
                if (left := give_up - time.monotonic()) <= 0:
                    raise TimeoutError("the work is not finished yet; it goes on")
                if pause > 2 * REST_SECONDS:
                    time.sleep(min(REST_SECONDS, left))
                rung.wait(min(pause, give_up - time.monotonic()))
                rung.clear()
                found, pause = self._try(look), min(BACK_OFF * pause, POLL_SECONDS)
        return found

    async def wait_async(self, look: Callable[[], T | None], give_up: float = math.inf) -> T:
        import asyncio

        loop, rung = asyncio.get_running_loop(), asyncio.Event()
        with self._ledger.changes.subscribed(lambda: loop.call_soon_threadsafe(rung.set)):
            while (found := await asyncio.to_thread(lambda: self._try(look))) is None:
                if (left := give_up - time.monotonic()) <= 0:
                    raise TimeoutError("the work is not finished yet; it goes on")
                with suppress(TimeoutError):
                    await asyncio.wait_for(rung.wait(), min(POLL_SECONDS, left))
                rung.clear()
        return found

    def _try(self, look: Callable[[], T | None]) -> T | None:
        try:
            with self._ledger.without_retries():
                found = look()
        except LedgerFull:
            raise
        except LedgerAway:
            found = None
        if found is None:
            self._check()
        return found
