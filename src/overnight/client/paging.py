"""Going through many jobs without holding them all, or a transaction, for long."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from overnight.ledger import Ledger
from overnight.ledger.reads.queries import PAGE
from overnight.ledger.reads.records import JobRecord


def pages(ledger: Ledger, query: Callable[..., list[JobRecord]], *args: str) -> Iterator[JobRecord]:
    after = 0
    while True:
        page = ledger.read(query, *args, after=after)
        yield from page
        if len(page) < PAGE:
            return
        after = page[-1].seq
