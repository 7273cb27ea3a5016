"""Going through long lists without holding them whole, or holding a transaction for long."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Generic, TypeVar

from overnight.ledger import Ledger
from overnight.ledger.reads.queries import PAGE
from overnight.ledger.reads.records import JobRecord

T = TypeVar("T")
K = TypeVar("K")

Query = Callable[..., list[JobRecord]]


@dataclass(frozen=True)
class Page(Generic[T, K]):
    items: Sequence[T]
    # What to give as `after` for the next page. None on the last.
    next: K | None


JobPage = Page[JobRecord, int]


def page_of(found: Sequence[JobRecord], limit: int) -> JobPage:
    """Read one job more than `limit`, which shows whether there is another page."""
    return Page(found[:limit], found[limit - 1].seq if found[limit:] else None)


def chunks(ledger: Ledger, query: Query, *args: str) -> Iterator[list[JobRecord]]:
    after = 0
    while found := ledger.read(query, *args, after=after):
        yield found
        if len(found) < PAGE:
            return
        after = found[-1].seq


def all_jobs(ledger: Ledger, query: Query, *args: str) -> Iterator[JobRecord]:
    return chain.from_iterable(chunks(ledger, query, *args))
