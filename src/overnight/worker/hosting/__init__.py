"""What a worker does for the platform that hosts it, as its environment variables ask."""

from __future__ import annotations

import json
import logging
import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from overnight.core.errors import UsageError

if TYPE_CHECKING:
    from overnight.worker.supervisor.loop import Supervisor

LOG_FORMAT = "OVERNIGHT_LOG_FORMAT"
LIVENESS = "OVERNIGHT_LIVENESS"
POD = "OVERNIGHT_POD"
SERVICE_ACCOUNT = "OVERNIGHT_SERVICE_ACCOUNT_DIR"
BROKER_USER = "OVERNIGHT_BROKER_USER"
BROKER_PASSWORD = "OVERNIGHT_BROKER_PASSWORD"
_MOUNTED_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


def configure_logging() -> bool:
    """Whether the logs are now JSON. If not, nothing was set up."""
    match os.environ.get(LOG_FORMAT, "").strip().lower():
        case "" | "text":
            return False
        case "json":
            _log_as_json()
            return True
        case other:
            raise UsageError(f"{LOG_FORMAT} must be text or json, not '{other}'")


def with_login(broker: str | None) -> str | None:
    """The URL with the environment's login in it, unless it has its own. Slots inherit neither.

    Kubernetes gives a secret as it is, and cannot encode it for a URL.
    """
    user, password = (os.environ.pop(name, "") for name in (BROKER_USER, BROKER_PASSWORD))
    if not (broker and user) or "@" in broker:
        return broker
    return broker.replace("://", f"://{quote(user, safe='')}:{quote(password, safe='')}@", 1)


def attach(supervisor: Supervisor) -> None:
    if address := os.environ.get(LIVENESS):
        from overnight.worker.hosting.liveness import Liveness

        liveness = Liveness()
        liveness.serve(*_host_and_port(address))
        supervisor.observers.append(liveness)
    if name := os.environ.get(POD):
        from overnight.worker.hosting.deletion_cost import DeletionCost, Pod

        host = os.environ.get("KUBERNETES_SERVICE_HOST")
        port = os.environ.get("KUBERNETES_SERVICE_PORT", "")
        if not (host and port.isdecimal()):
            raise UsageError(f"{POD} is set, but this is no Kubernetes pod")
        account = Path(os.environ.get(SERVICE_ACCOUNT, _MOUNTED_ACCOUNT))
        supervisor.observers.append(DeletionCost(Pod(name, host, int(port), account)))


def _host_and_port(address: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:\[?([^\[\]]+?)\]?:)?([0-9]{1,5})", address.strip())
    if not match or not 0 < int(match[2]) < 2**16:
        raise UsageError(f"{LIVENESS} must be a port or host:port, not '{address}'")
    return match[1] or "127.0.0.1", int(match[2])


class _JsonFormatter(logging.Formatter):
    """One JSON object a line, for a cluster's log collector."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        entry |= {
            name: value for name in ("event", "job") if (value := getattr(record, name, None))
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def _log_as_json() -> None:
    """Libraries' warnings too, so that every line on standard error is JSON."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("overnight").setLevel(logging.INFO)
    logging.captureWarnings(True)
