"""Following a batch until it ends: a live display on a terminal, plain lines anywhere else."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from overnight.cli.shared import tables
from overnight.cli.shared.terminal import is_terminal, live_table, say, say_on_stderr
from overnight.client.batch import Batch
from overnight.client.client import Client
from overnight.client.notices import deadline_outlook, delay_notices
from overnight.client.records import JobRecord
from overnight.client.reports import batches
from overnight.core.errors import LedgerAway
from overnight.core.units import show_duration

if TYPE_CHECKING:
    from rich.console import RenderableType

REDRAW_SECONDS = 0.25
BAR_WIDTH = 30


def follow(
    client: Client,
    batch: Batch,
    give_up: float,
    on_end: Callable[[JobRecord], None] | None = None,
    *,
    needs_workers: bool = True,
) -> None:
    """Raises TimeoutError at `give_up`."""
    completions, began = batch.as_completed(), time.monotonic()
    notices = delay_notices(client, batch.id, say_on_stderr, needs_workers=needs_workers)
    earlier = 0 if batch.is_new else batches.counts(client, batch.record).finished
    if 0 < earlier < len(batch) and not is_terminal():
        say(f"[{earlier}/{len(batch)}] ended earlier")
    with _display(client, batch, began) as redraw:
        while completions.left:
            try:
                job = completions.next_by(min(give_up, time.monotonic() + REDRAW_SECONDS)).record
            except TimeoutError:
                is_over = time.monotonic() >= give_up
                notices.check(give_up)
                if is_over:
                    raise
            else:
                if on_end:
                    on_end(job)
                if (ended := len(batch) - completions.left) > earlier and not is_terminal():
                    say(f"[{ended}/{len(batch)}] {tables.ending(job)}")
            redraw()


@contextmanager
def _display(client: Client, batch: Batch, began: float) -> Iterator[Callable[[], None]]:
    if not is_terminal():
        yield lambda: None
        return
    from rich.live import Live

    next_draw = 0.0

    def redraw() -> None:
        nonlocal next_draw
        if (now := time.monotonic()) >= next_draw:
            with suppress(LedgerAway), client.without_retries():
                live.update(_frame(client, batch, now - began, live.console.height), refresh=True)
            # Counting a huge batch takes a while, and the cores are for solving.
            next_draw = now + max(REDRAW_SECONDS / 2, 20 * (time.monotonic() - now))

    with Live(auto_refresh=False, transient=True) as live:
        redraw()
        yield redraw


def _frame(client: Client, batch: Batch, elapsed: float, height: int) -> RenderableType:
    from rich.console import Group
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    counts = batches.counts(client, batch.record)
    solved = counts.finished + batches.parked_count(client, batch.id)
    bar = Table.grid(padding=(0, 2))
    bar.add_row(
        ProgressBar(len(batch), solved, BAR_WIDTH),
        Text(f"{solved:,}/{len(batch):,}", "bold"),
        Text(show_duration(round(elapsed)), "dim"),
        Text(tables.counts(counts.states), no_wrap=True),
    )
    parts: list[RenderableType] = [bar]
    if outlook := deadline_outlook(client, batch.record):
        parts.append(Text(outlook))
    if running := batches.running_jobs(client, batch.id)[: max(1, height - 5)]:
        rows = [
            [
                job.name if job.parent_id is None else f"{job.name} ({job.id})",
                tables.state_cell(job) if job.has_started else ("preparing", "dim"),
                (job.score or "", "red" if job.feasible is False else ""),
                "" if job.time_left is None else show_duration(round(job.time_left)),
                (f"attempt {job.attempts}" if job.attempts > 1 else "", "yellow"),
            ]
            for job in running
        ]
        parts.append(live_table(["job", "state", "best score", "time left", ""], rows))
    return Group(*parts)
