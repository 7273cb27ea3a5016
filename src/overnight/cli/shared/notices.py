"""Why nothing seems to be happening to a batch."""

from __future__ import annotations

import time

from overnight import catalog
from overnight.cli.shared.terminal import aside
from overnight.client.notices import other_version
from overnight.core.errors import LedgerAway
from overnight.ledger import Ledger
from overnight.ledger.reads import listings, queries

# A worker that was started a moment ago has not yet said that it is there.
FIRST_CHECK_SECONDS = 2.0
CHECK_SECONDS = 5.0
PREPARING = "The model is still loading or compiling. That takes none of a job's time."


def missing_workers(ledger: Ledger, batch_id: str) -> str | None:
    """That no live worker has the model, or none its version."""
    if not (models := ledger.read(queries.unserved_models, batch_id)):
        return other_version(ledger, batch_id)
    # A worker that is given no model has only the installed ones.
    is_installed = ledger.read(queries.batch, batch_id).model in catalog.installed()
    command = "overnight worker" if is_installed else "overnight worker --model FILE.py:FUNCTION"
    return f"No live worker has the model {' or '.join(models)}. Start one with `{command}`."


class Notices:
    """Tells someone who is waiting what holds the batch up, once each time that it happens."""

    def __init__(self, ledger: Ledger, batch_id: str, *, needs_workers: bool = True) -> None:
        self._ledger, self._batch_id, self._needs_workers = ledger, batch_id, needs_workers
        self._next_check = time.monotonic() + FIRST_CHECK_SECONDS
        self._preparing: set[str] = set()
        self._said: str | None = None

    def check(self, give_up: float) -> None:
        if (now := time.monotonic()) < min(self._next_check, give_up):
            return
        self._next_check = now + CHECK_SECONDS
        try:
            with self._ledger.without_retries():
                notice = self._hold_up()
        except LedgerAway:
            notice = f"The ledger {self._ledger.name} is away. Waiting for it."
        if notice and notice != self._said:
            aside(notice)
        self._said = notice

    def _hold_up(self) -> str | None:
        check = missing_workers if self._needs_workers else other_version
        if missing := check(self._ledger, self._batch_id):
            return missing
        running = self._ledger.read(listings.running, self._batch_id)
        before, self._preparing = self._preparing, {j.id for j in running if not j.has_started}
        return PREPARING if before & self._preparing else None
