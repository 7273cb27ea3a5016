"""Long lists come in pages. Reading one item more than a page holds shows if there is another."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Query

from overnight.ledger.reads.records import BatchRecord, JobRecord

MAX_PAGE = 1000
LARGEST_SEQ = 2**63 - 1

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE, description="The most items in the page")]
After = Annotated[int, Query(ge=0, le=LARGEST_SEQ, description="The last page's `next`")]


def after_jobs(found: Sequence[JobRecord], limit: int) -> int | None:
    """The `after` of the next page, if there is one."""
    return found[limit - 1].seq if found[limit:] else None


def after_batches(found: Sequence[BatchRecord], limit: int) -> str | None:
    return found[limit - 1].id if found[limit:] else None
