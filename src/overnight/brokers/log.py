"""Telling of trouble with a broker, under stable event names."""

from __future__ import annotations

import logging

log = logging.getLogger("overnight.broker")


def warn(event: str, message: str) -> None:
    log.warning("%s", message, extra={"event": event, "job": None})
