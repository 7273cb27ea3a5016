"""`overnight retry`."""

from __future__ import annotations

from overnight.cli.shared import options as o
from overnight.cli.shared.lookup import find, jobs_of, open_existing
from overnight.cli.shared.terminal import say
from overnight.core.units import plural


def retry(id: o.Id, db: o.Db = None, broker: o.UnusedBroker = None) -> None:
    """Run again the jobs that failed or died, each from its best solution.

    They use the workers' version of the model. So do jobs that wait for a version no worker has.
    """
    from overnight.client.batch import Batch
    from overnight.client.notices import missing_workers

    with open_existing(db, broker) as client:
        found = find(client, id)
        if not (count := found.retry()):
            why = "only jobs that failed or died can"
            if any(job.is_skipped for job in jobs_of(client, id)):
                why = "a skipped file must be mended, and submitted again"
            say(f"Nothing in {id} can be retried: {why}.")
            return
        say(f"Queued {plural(count, 'job')} again.")
        batch_id = found.id if isinstance(found, Batch) else found.record.batch_id
        if missing := missing_workers(client, batch_id):
            say(missing, "yellow")
