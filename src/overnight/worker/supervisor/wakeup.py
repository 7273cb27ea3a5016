"""How the supervisor sleeps: until something happens, or until a given time."""

from __future__ import annotations

import asyncio


class Alarm:
    """It may wake its sleeper early, since one timer is kept over many short sleeps."""

    def __init__(self) -> None:
        self._rung = False
        self._sleeper: asyncio.Future[None] | None = None
        self._timer: asyncio.TimerHandle | None = None

    def ring(self) -> None:
        self._rung = True
        if self._sleeper and not self._sleeper.done():
            self._sleeper.set_result(None)

    async def sleep(self, seconds: float) -> None:
        """Returns at once if it has rung since the last sleep."""
        if self._rung or seconds <= 0:
            await asyncio.sleep(0)
        else:
            loop = asyncio.get_running_loop()
            end = loop.time() + seconds
            if self._timer is None or end < self._timer.when():
                if self._timer:
                    self._timer.cancel()
                self._timer = loop.call_at(end, self._go_off)
            self._sleeper = loop.create_future()
            await self._sleeper
        self._rung = False

    def _go_off(self) -> None:
        self._timer = None
        self.ring()
