"""What a user must be told of a batch besides its jobs' states, in sentences."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from overnight.core.units import plural
from overnight.ledger import Ledger
from overnight.ledger.jobs import code_versions
from overnight.ledger.reads import listings

T = TypeVar("T")

CHECK_SECONDS = 5.0


def other_version(ledger: Ledger, batch_id: str) -> str | None:
    """That live workers have the batch's model but not its version, and the remedy."""
    if not (stranded := ledger.read(code_versions.stranded, batch_id)):
        return None
    return " ".join([*(each.cause for each in stranded), stranded[0].remedy])


def about_results(ledger: Ledger, batch_id: str) -> list[str]:
    """Results that come from several versions, and races that were won though a lane failed."""
    said = []
    for model, counts in ledger.read(code_versions.of_results, batch_id).items():
        shares = ", ".join(f"{plural(n, 'job')} from {version}" for version, n in counts.items())
        said.append(f"The results come from more than one version of {model}: {shares}.")
    for race, lane in ledger.read(listings.lost_lanes, batch_id):
        won = " The best that it had saved is the result." if lane.seed == race.seed else ""
        loss = f"{lane.name} ({lane.id}) {lane.state.verb}: {lane.error}"
        said.append(f"In the race for {race.name}, {loss.rstrip('.')}.{won}")
    return said


def warning_of_other_version(
    ledger: Ledger, batch_id: str, look: Callable[[], T | None]
) -> Callable[[], T | None]:
    """The same look, for a program that might otherwise wait for ever without a word."""
    next_check, said = time.monotonic() + CHECK_SECONDS, None

    def look_and_warn() -> T | None:
        nonlocal next_check, said
        if (found := look()) is None and time.monotonic() > next_check:
            next_check = time.monotonic() + CHECK_SECONDS
            if (notice := other_version(ledger, batch_id)) and notice != said:
                logging.getLogger("overnight").warning("%s", notice)
            said = notice
        return found

    return look_and_warn
