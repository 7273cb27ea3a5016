"""`overnight wait`."""

from __future__ import annotations

from typing import Annotated

import typer

from overnight.cli.shared import exits
from overnight.cli.shared import options as o
from overnight.cli.shared.lookup import find, jobs_of, open_existing
from overnight.cli.shared.terminal import say_on_stderr


def wait(
    id: o.Id,
    timeout: Annotated[
        str | None,
        typer.Option(metavar="10m", help="Give up after this long, with exit status 124."),
    ] = None,
    db: o.Db = None,
    broker: o.UnusedBroker = None,
) -> None:
    """Wait until a batch or a job ends.

    Exit status: 0 all done, 1 a job has no result, 3 a result is not feasible, 4 done but late.
    """
    from overnight.cli.shared import progress, tables
    from overnight.client.batch import Batch
    from overnight.client.notices import delay_notices
    from overnight.client.waiting import give_up_time

    give_up = give_up_time(timeout)
    with open_existing(db, broker) as client:
        try:
            if isinstance(found := find(client, id), Batch):
                progress.follow(client, found, give_up)
            else:
                notices = delay_notices(client, found.record.batch_id, say_on_stderr)

                def poll() -> bool | None:
                    notices.check(give_up)
                    return found.state.finished or None

                client.waiter.wait(poll, give_up)
        except TimeoutError:
            say_on_stderr(f"{id} is not finished after {timeout}. It goes on.")
            raise typer.Exit(exits.TIMED_OUT) from None
        tables.print_ended(jobs := jobs_of(client, id))
        tables.print_totals(jobs)
        tables.print_about_results(client, jobs)
    raise typer.Exit(exits.status_of(jobs))
