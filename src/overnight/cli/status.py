"""`status` and `wait`."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from overnight.cli.shared import exits
from overnight.cli.shared import options as o
from overnight.cli.shared.lookup import BROKER_ALONE, existing, find, jobs_of
from overnight.cli.shared.terminal import aside, print_json, print_table, say
from overnight.core.errors import NotFound

if TYPE_CHECKING:
    from overnight.ledger.reads.records import WorkerRecord

RECENT_BATCHES = 20


def status(
    id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Default: the latest batches.")
    ] = None,
    as_json: o.AsJson = False,
    db: o.Db = None,
    broker: o.UnusedBroker = None,
) -> None:
    """Show a batch's jobs, one job, or the latest batches and the live workers."""
    if id is None:
        _overview(db, as_json)
        if broker and not db:
            aside(BROKER_ALONE)
        return
    from overnight.cli.shared import tables
    from overnight.cli.shared.notices import missing_workers
    from overnight.client.status import deadline_outlook, status_document
    from overnight.ledger.reads import queries

    with existing(db, broker) as client:
        ledger, jobs = client.ledger, jobs_of(client, id)
        batch = ledger.read(queries.batch, jobs[0].batch_id if jobs else id)
        missing = None
        if not all(job.state.finished for job in jobs):
            missing = missing_workers(ledger, batch.id)
        if as_json:
            print_json(status_document(ledger, id, jobs))
            if missing:
                aside(missing)
            return
        version = f", version {batch.version}" if batch.version else ""
        say(f"Batch {batch.id} of {batch.model}{version}, submitted {_when(batch.created_at)}\n")
        tables.print_jobs(jobs, tree=ledger)
        say()
        tables.print_verdict(jobs)
        tables.print_about_results(ledger, jobs)
        for notice in filter(None, (deadline_outlook(ledger, batch), missing)):
            say(notice, "" if notice.startswith("On course") else "yellow")


def _overview(db: str | None, as_json: bool) -> None:
    from overnight.cli.shared import tables
    from overnight.cli.shared.notices import missing_workers
    from overnight.ledger.reads import listings, statistics
    from overnight.ledger.scheduling import workers

    recent, live, missing = [], [], set[str | None]()
    try:
        with existing(db) as client:
            ledger = client.ledger
            for batch in ledger.read(listings.batches_after, None, RECENT_BATCHES):
                standing = ledger.read(statistics.batch_counts, batch)
                recent.append((batch, standing.states))
                if standing.ended_at is None:
                    missing.add(missing_workers(ledger, batch.id))
            live = ledger.read(workers.live)
    except NotFound:
        # A mistyped --db should not look like an empty ledger.
        if db:
            raise
    if as_json:
        batches = [{"id": b.id, "model": b.model, "states": states} for b, states in recent]
        present = [
            {"id": w.id, "slots": w.slots, "models": w.models, "versions": w.versions} for w in live
        ]
        print_json({"batches": batches, "workers": present})
        return
    if recent:
        rows = ([b.id, _when(b.created_at), b.model, tables.counts(s)] for b, s in recent)
        print_table(["batch", "submitted", "model", "jobs"], rows)
    else:
        say("Nothing has been submitted here yet. Try `overnight solve --help`.")
    if live:
        say()
        rows = ([w.id, str(w.slots), _models_of(w)] for w in live)
        print_table(["worker", "slots", "models"], rows, {"slots"})
    for notice in sorted(filter(None, missing)):
        say(notice, "yellow")


def wait(
    id: o.Id,
    timeout: Annotated[
        str | None, typer.Option(metavar="10m", help="Give up then, with exit status 124.")
    ] = None,
    db: o.Db = None,
    broker: o.UnusedBroker = None,
) -> None:
    """Wait until a batch or a job ends. The exit status says how it went."""
    from overnight.cli.shared import progress, tables
    from overnight.cli.shared.notices import Notices
    from overnight.client.batch import Batch
    from overnight.client.waiting import give_up_time

    give_up = give_up_time(timeout)
    with existing(db, broker) as client:
        try:
            if isinstance(found := find(client, id), Batch):
                progress.follow(client.ledger, found, give_up)
            else:
                notices = Notices(client.ledger, found.record.batch_id)

                def look() -> bool | None:
                    notices.check(give_up)
                    return found.state.finished or None

                client.waiter.wait(look, give_up)
        except TimeoutError:
            aside(f"{id} is not finished after {timeout}. It goes on.")
            raise typer.Exit(exits.TIMED_OUT) from None
        tables.print_ended(jobs := jobs_of(client, id))
        tables.print_verdict(jobs)
        tables.print_about_results(client.ledger, jobs)
    raise typer.Exit(exits.status_of(jobs))


def _models_of(worker: WorkerRecord) -> str:
    versions = {name: " and ".join(worker.versions.get(name, ())) for name in worker.models}
    return ", ".join(f"{name} ({each or 'loading'})" for name, each in versions.items())


def _when(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%Y-%m-%d %H:%M}"
