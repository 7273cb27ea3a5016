"""`overnight compare`."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from overnight.cli.shared import options as o
from overnight.cli.shared.lookup import jobs_of, open_existing
from overnight.cli.shared.terminal import Cell, print_json, print_table, say, say_on_stderr
from overnight.core.units import plural

if TYPE_CHECKING:
    from overnight.client.records import JobRecord


def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="A batch's id.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The id of the batch to compare it with.")],
    as_json: o.AsJson = False,
    db: o.Db = None,
    broker: o.UnusedBroker = None,
) -> None:
    """Show two batches' scores side by side. Jobs are paired by their files or names."""
    from overnight.client.comparison import pair_up

    with open_existing(db, broker) as client:
        pairs = pair_up(jobs_of(client, a), jobs_of(client, b))
    if pairs and pairs[0].mismatch:
        say_on_stderr(f"The scores cannot be compared: {pairs[0].mismatch}.")
    if as_json:
        print_json({"a": a, "b": b, "jobs": [pair.document() for pair in pairs]})
        return
    winners = {"a": a, "b": b, "same": "same", None: ""}
    rows = ([p.name, _score_cell(p.a), _score_cell(p.b), winners[p.better]] for p in pairs)
    print_table(["job", a, b, "better"], rows, {a, b})
    won = Counter(pair.better for pair in pairs)
    uncompared = f"; {won[None]:,} cannot be compared" if won[None] else ""
    say(
        f"\n{a} is better in {plural(won['a'], 'job')}, {b} in {won['b']:,}, "
        f"and they are the same in {won['same']:,}{uncompared}."
    )


def _score_cell(job: JobRecord | None) -> Cell:
    if job is None:
        return "absent", "dim"
    state = None if job.state == "done" and job.score else f"({job.state})"
    return " ".join(filter(None, (job.score, state))), "red" if job.feasible is False else ""
