"""`stop`, `cancel`, `retry` and `prune`."""

from __future__ import annotations

from typing import Annotated

import typer

from overnight.cli.shared import options as o
from overnight.cli.shared.lookup import existing, find
from overnight.cli.shared.terminal import say
from overnight.core.errors import UsageError
from overnight.core.units import plural, seconds


def stop(id: o.Id, db: o.Db = None, broker: o.UnusedBroker = None) -> None:
    """Finish now and keep the best. A job that has not started is cancelled."""
    with existing(db, broker) as client:
        count = find(client, id).stop()
    say(f"Told {plural(count, 'job')} to stop." if count else f"{id} has already finished.")


def cancel(id: o.Id, db: o.Db = None, broker: o.UnusedBroker = None) -> None:
    """Abandon what is unfinished."""
    with existing(db, broker) as client:
        count = find(client, id).cancel()
    say(f"Cancelled {plural(count, 'job')}." if count else f"{id} has already finished.")


def retry(id: o.Id, db: o.Db = None, broker: o.UnusedBroker = None) -> None:
    """Run again what failed or died, each job from its best and with the workers' version.

    Jobs that wait for a version which no live worker has go to the workers' version too.
    """
    from overnight.cli.shared.notices import missing_workers
    from overnight.client.batch import Batch

    with existing(db, broker) as client:
        found = find(client, id)
        if not (count := found.retry()):
            say(f"Nothing in {id} can be retried: only jobs that failed or died can.")
            return
        say(f"Queued {plural(count, 'job')} again.")
        batch_id = found.id if isinstance(found, Batch) else found.record.batch_id
        if missing := missing_workers(client.ledger, batch_id):
            say(missing, "yellow")


def prune(
    older_than: Annotated[
        str, typer.Option(metavar="30d", help="How long ago a batch's last job must have ended.")
    ],
    db: o.Db = None,
    broker: o.UnusedBroker = None,
) -> None:
    """Delete old finished batches, with their solutions and logs."""
    from overnight.ledger.jobs import pruning

    # Elsewhere a bare number is seconds. Here that guess would delete nearly everything.
    if older_than.replace(".", "", 1).strip(" 0").isdigit():
        raise UsageError(f"--older-than needs a unit, as in {older_than}d")
    age = seconds(older_than)
    with existing(db) as client:
        batches, jobs = pruning.prune(client.ledger, age)
    say(f"Deleted {plural(batches, 'batch')} with {plural(jobs, 'job')}.")
