"""How a worker is set up."""

from __future__ import annotations

import secrets
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field

from overnight.catalog import Location
from overnight.core.limits import GRACE_SECONDS, LEASE_SECONDS, Limits
from overnight.worker.machine import core_count, memory_bytes

# A local worker's exit status when it cannot work as it was set up.
REFUSED_STATUS = 78
# Its parent's order to take no more work.
RETIRE = "retire"


def new_worker_id() -> str:
    return f"{socket.gethostname().partition('.')[0]}-{secrets.token_hex(3)}"


@dataclass(frozen=True)
class Settings:
    # It may hold a password.
    db: str | None = field(default=None, repr=False)
    # None stands for every installed model.
    models: Sequence[Location] | None = None
    slots: int = field(default_factory=core_count)
    id: str = field(default_factory=new_worker_id)
    pool: str | None = None
    lease: float = LEASE_SECONDS
    grace: float = GRACE_SECONDS
    exit_when_idle: float | None = None
    # Whether it stays when jobs wait for a model that it cannot import. Otherwise it leaves.
    waits_for_fix: bool = False
    # Folders that slots import from, before their own.
    import_path: Sequence[str] = ()
    # It may hold a password too. With a broker and no `db`, the worker is stateless.
    broker: str | None = field(default=None, repr=False)
    # For inline requests that carry none of their own.
    default_limits: Limits = field(default_factory=Limits)
    # The names whose published versions it runs, besides `models`.
    follow: Sequence[str] = ()
    fresh_slots: bool = False
    # The bytes of memory that its jobs may reserve between them.
    room: int = field(default_factory=memory_bytes)
