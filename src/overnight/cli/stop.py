"""`overnight stop`."""

from __future__ import annotations

from overnight.cli.shared import options as o
from overnight.cli.shared.lookup import find, open_existing
from overnight.cli.shared.terminal import say
from overnight.core.units import plural


def stop(id: o.Id, db: o.Db = None, broker: o.UnusedBroker = None) -> None:
    """Finish a batch or a job now, and keep the best solutions.

    A job that has not started is cancelled.
    """
    with open_existing(db, broker) as client:
        count = find(client, id).stop()
    say(f"Told {plural(count, 'job')} to stop." if count else f"{id} has already finished.")
