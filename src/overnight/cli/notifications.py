"""`overnight notifications`."""

from __future__ import annotations

import logging
from typing import Annotated

import typer

from overnight.cli.shared import exits
from overnight.cli.shared import options as o
from overnight.cli.shared.lookup import open_existing
from overnight.cli.shared.terminal import say, show_log
from overnight.core.units import plural

app = typer.Typer(
    help="What --notify has not delivered yet, and the secret that signs it.", no_args_is_help=True
)


@app.command()
def send(
    id: Annotated[
        str | None, typer.Argument(metavar="[BATCH]", help="A batch's id. Default: every batch.")
    ] = None,
    db: o.Db = None,
    broker: o.UnusedBroker = None,
) -> None:
    """Try each undelivered notification now, from here. Exit status 1 if any is left."""
    from overnight.client import notifications

    show_log(logging.INFO)
    with open_existing(db) as client:
        notifications.send_now(client, id and client.batch(id).id)
        left = len(notifications.undelivered(client, id))
    say(f"Still undelivered: {plural(left, 'notification')}." if left else "None is undelivered.")
    raise typer.Exit(exits.SOME_FAILED if left else exits.SUCCESS)


@app.command()
def drop(
    id: Annotated[str, typer.Argument(metavar="BATCH", help="A batch's id.")],
    db: o.Db = None,
    broker: o.UnusedBroker = None,
) -> None:
    """Delete a batch's undelivered notifications, and tell nobody of its end."""
    from overnight.client import notifications

    with open_existing(db) as client:
        count = notifications.drop(client, client.batch(id).id)
    say(f"Dropped {plural(count, 'notification')}.")


@app.command()
def secret(db: o.Db = None, broker: o.UnusedBroker = None) -> None:
    """Print the ledger's signing secret, for a receiver to check notifications with."""
    from overnight.client import notifications
    from overnight.client.client import open_client

    with open_client(db, create=True) as client:
        print(notifications.signing_secret(client))
