"""Helpers for the commands that run until they are stopped."""

from __future__ import annotations

import logging
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from overnight.cli.shared.terminal import show_log
from overnight.core.errors import UsageError
from overnight.core.limits import LEAST_MEMORY, Limits
from overnight.core.units import byte_count

if TYPE_CHECKING:
    from overnight.catalog import Location


def locations(
    references: Sequence[str] | None, follow: Sequence[str] = ()
) -> list[Location] | None:
    """None stands for every installed model."""
    from overnight import catalog

    if not (references or follow):
        return None
    return [catalog.locate(reference) for reference in references or ()]


def followed(names: Sequence[str] | None, *, has_ledger: bool = True) -> list[str]:
    from overnight import catalog
    from overnight.core.checks import check_model_name

    if names and not has_ledger:
        raise UsageError("--follow needs --db: a broker never carries code")
    for name in names or ():
        if not catalog.is_name(name):
            raise UsageError(
                f"--follow takes a model's name, not {name}: `overnight published` lists them"
            )
        check_model_name(name)
    return [*dict.fromkeys(names or ())]


def default_limits(limits: Limits, broker: str | None) -> Limits:
    if limits != Limits() and not broker:
        raise UsageError(
            "a worker's limits are for requests from a --broker: "
            "give other jobs theirs at `submit` or `solve`"
        )
    return limits


def room(given: str | None) -> int:
    from overnight.worker.machine import memory_bytes

    if given is not None and byte_count(given) < LEAST_MEMORY:
        raise UsageError("--room must be at least 1M: write 512M or 64G")
    return memory_bytes() if given is None else byte_count(given)


def start_log(*libraries: str) -> None:
    """As text with times, unless JSON is asked for. `libraries` names other loggers to show."""
    from overnight.worker import hosting

    if not hosting.configure_logging():
        handler = show_log(logging.INFO, "%(asctime)s %(message)s")
        for name in libraries:
            logging.getLogger(name).addHandler(handler)


@contextmanager
def until_stopped(*signals: signal.Signals) -> Iterator[None]:
    """Ends the block quietly on Ctrl-C, SIGTERM or one of `signals`."""
    before = {}
    for number in {signal.SIGTERM, *signals}:
        # Under nohup, a hang-up stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            before[number] = signal.signal(number, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
