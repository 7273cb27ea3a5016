"""Logs as one JSON object a line, for a cluster's log collector."""

from __future__ import annotations

import json
import logging
from datetime import UTC, datetime

_FACTS = ("event", "job")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        entry |= {name: value for name in _FACTS if (value := getattr(record, name, None))}
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def log_as_json() -> None:
    """Libraries' warnings too, so that every line on standard error is JSON."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("overnight").setLevel(logging.INFO)
    logging.captureWarnings(True)
