"""When to start workers and when to retire them. Times are passed in."""

from __future__ import annotations

from collections import deque

FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 30.0
# A crash this long after the last one starts again from the first pause.
CALM_SECONDS = 120.0


def workers_for(demand: int, *, slots: int, most: int) -> int:
    return min(-(-demand // slots), most)


class Cooldown:
    """The most workers that were wanted lately, so that a short dip in demand retires none."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        # (workers, when they were last wanted), with the workers in falling order.
        self._peaks: deque[tuple[int, float]] = deque()

    def keep(self, wanted: int, now: float) -> int:
        while self._peaks and self._peaks[-1][0] <= wanted:
            self._peaks.pop()
        self._peaks.append((wanted, now))
        while now - self._peaks[0][1] > self._seconds:
            self._peaks.popleft()
        return self._peaks[0][0]


class BackOff:
    """The pause before another worker may start, doubled by each crash in a run."""

    def __init__(self) -> None:
        self._pause = 0.0
        self._crashed_at = self._until = float("-inf")

    def crashed(self, now: float) -> float:
        """Gives the seconds left to wait. Workers that crash within one pause count once."""
        if now >= self._until:
            in_a_run = now - self._crashed_at < CALM_SECONDS
            doubled = min(2 * self._pause, LONGEST_PAUSE_SECONDS)
            self._pause = doubled if in_a_run else FIRST_PAUSE_SECONDS
            self._crashed_at, self._until = now, now + self._pause
        return self._until - now

    def allows(self, now: float) -> bool:
        return now >= self._until
