"""`overnight logs`."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

from overnight.cli.shared import options as o
from overnight.cli.shared.lookup import jobs_of, open_existing
from overnight.cli.shared.terminal import say

if TYPE_CHECKING:
    from overnight.client.client import Client
    from overnight.client.records import JobRecord


def logs(id: o.Id, db: o.Db = None, broker: o.UnusedBroker = None) -> None:
    """Show a job's history, what its model printed, and its error. For a batch, each job's."""
    with open_existing(db, broker) as client:
        for job in jobs_of(client, id):
            print_log(client, job)


def print_log(client: Client, job: JobRecord) -> None:
    from overnight.client.reports import jobs

    say(f"== {job.name} ({job.id})", "bold")
    printed = jobs.logs(client, job.id)
    for event in jobs.history(client, job.id):
        at = f"-- {datetime.fromtimestamp(event.at):%H:%M:%S}"
        if event.reason == "claimed":
            version = f", version {event.version}" if event.version else ""
            say(f"{at} attempt {event.attempt} on {event.worker_id}{version}", "dim")
            if text := printed.get(event.attempt):
                # A progress bar's carriage returns would otherwise hide what came before them.
                say("\n".join(text.splitlines()))
        else:
            facts = ", ".join(filter(None, (event.reason, event.score, event.detail)))
            say(f"{at} {event.state}: {facts}", "dim")
    # A crash's traceback is the end of the log, which is shown above.
    if job.error and job.error.traceback and job.state == "failed" and not job.is_parent:
        say(job.error.traceback.rstrip(), "red")
    for child in jobs.children(client, job):
        print_log(client, child)
