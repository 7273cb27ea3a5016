"""Log lines under stable event names, for whoever filters the logs."""

from __future__ import annotations

import logging
import time


class EventLog:
    def __init__(self, name: str) -> None:
        self._logger = logging.getLogger(name)

    def info(self, event: str, message: str) -> None:
        self.log(logging.INFO, event, message)

    def warning(self, event: str, message: str) -> None:
        self.log(logging.WARNING, event, message)

    def log(self, level: int, event: str, message: str, job: str | None = None) -> None:
        if (logger := self._logger).isEnabledFor(level):
            # `logger.log` would search the stack for its caller, which is always here.
            record = logger.makeRecord(logger.name, level, "", 0, message, (), None)
            record.event, record.job = event, job
            logger.handle(record)


class Outage:
    """Logs `SUBJECT.away` once as each outage begins, and `SUBJECT.back` as it ends."""

    def __init__(self, log: EventLog, subject: str, *, meanwhile: str, back: str) -> None:
        self._log, self._subject, self._meanwhile, self._back = log, subject, meanwhile, back
        self._since: float | None = None

    @property
    def is_on(self) -> bool:
        return self._since is not None

    def began(self, error: Exception) -> float:
        """Returns how many seconds the outage has lasted."""
        if self._since is None:
            self._since = time.monotonic()
            self._log.warning(f"{self._subject}.away", f"{error}. {self._meanwhile}")
        return time.monotonic() - self._since

    def ended(self) -> None:
        if self._since is not None:
            self._since = None
            self._log.warning(f"{self._subject}.back", self._back)
