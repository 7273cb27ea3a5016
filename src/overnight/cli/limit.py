"""`overnight limit`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

import typer

from overnight.cli.shared import options as o
from overnight.cli.shared.lookup import open_existing
from overnight.cli.shared.terminal import print_json, say
from overnight.core.errors import UsageError, suggest


def limit(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]", help="A licence that models name in needs=. Default: all."
        ),
    ] = None,
    total: Annotated[
        str | None,
        typer.Argument(metavar="[N]", help="How many there are, or 'none' to lift the limit."),
    ] = None,
    as_json: o.AsJson = False,
    db: o.Db = None,
    broker: o.UnusedBroker = None,
) -> None:
    """Say how many of a licence all the workers may hold at once, or show the limits.

    A lower limit stops no running job. A licence with no limit holds no job back.
    """
    from overnight.cli.shared import tables
    from overnight.client.client import open_client
    from overnight.core.sizes import read_name

    name = None if name is None else read_name(name, "licence")
    count = None if total is None else _count(total)
    with open_existing(db) if total is None else open_client(db, create=True) as client:
        changed = [client.limit(name, count)] if name and total is not None else []
        known = client.limits()
    shown = changed or [each for each in known if name in (None, each.name)]
    if as_json:
        print_json({"licences": [*map(asdict, shown)]})
    elif shown:
        tables.print_licences(shown)
    else:
        say(f"{name} has no limit." if name else "No licence has a limit, and no model needs one.")
    needed = [each.name for each in known if each.is_needed]
    if name and needed and name not in needed and not as_json:
        say(f"No live worker's model and no batch needs {name}: {suggest(name, needed)}", "yellow")


def _count(typed: str) -> int | None:
    if typed.strip().lower() == "none":
        return None
    if not (typed.strip().isdecimal() and len(typed) < 20):
        raise UsageError(f"a limit is a whole number, or 'none', not '{typed:.40}'")
    return int(typed)
