"""`overnight cancel`."""

from __future__ import annotations

from overnight.cli.shared import options as o
from overnight.cli.shared.lookup import find, open_existing
from overnight.cli.shared.terminal import say
from overnight.core.units import plural


def cancel(id: o.Id, db: o.Db = None, broker: o.UnusedBroker = None) -> None:
    """Abandon a job, or a batch's unfinished jobs. They cannot be retried."""
    with open_existing(db, broker) as client:
        count = find(client, id).cancel()
    say(f"Cancelled {plural(count, 'job')}." if count else f"{id} has already finished.")
