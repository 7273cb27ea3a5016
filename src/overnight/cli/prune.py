"""`overnight prune`."""

from __future__ import annotations

from typing import Annotated

import typer

from overnight.cli.shared import options as o
from overnight.cli.shared.lookup import open_existing
from overnight.cli.shared.terminal import say
from overnight.core.errors import UsageError
from overnight.core.units import plural, seconds


def prune(
    older_than: Annotated[
        str, typer.Option(metavar="30d", help="Delete batches whose last job ended this long ago.")
    ],
    db: o.Db = None,
    broker: o.UnusedBroker = None,
) -> None:
    """Delete old finished batches, with their problems, solutions and logs."""
    from overnight.client import maintenance

    # Elsewhere a bare number is seconds. Here that guess would delete nearly everything.
    if older_than.replace(".", "", 1).strip(" 0").isdigit():
        raise UsageError(f"--older-than needs a unit, as in {older_than}d")
    age = seconds(older_than)
    with open_existing(db) as client:
        batches, jobs = maintenance.prune(client, age)
    say(f"Deleted {plural(batches, 'batch')} with {plural(jobs, 'job')}.")
