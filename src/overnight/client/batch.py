"""A handle on the jobs that were submitted together."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any, Self

from overnight.client.job import Job
from overnight.client.notices import warning_of_other_version
from overnight.client.paging import pages
from overnight.client.waiting import give_up_time
from overnight.core.units import Duration
from overnight.ledger.jobs import controls
from overnight.ledger.reads import queries
from overnight.ledger.reads.records import BatchRecord, JobRecord

if TYPE_CHECKING:
    from overnight.client.client import Client


class Batch:
    def __init__(self, client: Client, record: BatchRecord, *, is_new: bool = False) -> None:
        self.id, self.model, self.record = record.id, record.model, record
        # False when a key brought back an earlier batch.
        self.is_new = is_new
        self._client, self._ledger = client, client.ledger

    def __repr__(self) -> str:
        return f"<batch {self.id}: {len(self)} jobs of {self.model}>"

    def __len__(self) -> int:
        return self.record.size

    def __iter__(self) -> Iterator[Job]:
        """The jobs in the order submitted, finished or not."""
        return (Job(self._client, r) for r in pages(self._ledger, queries.jobs_page, self.id))

    @property
    def jobs(self) -> list[Job]:
        return list(self)

    def as_completed(self, timeout: Duration | None = None) -> Completions:
        """Each job once, as it ends, in `for` or `async for`. Raises TimeoutError."""
        return Completions(self._client, self.record, give_up_time(timeout))

    def __aiter__(self) -> Completions:
        return self.as_completed()

    def wait(self, timeout: Duration | None = None) -> None:
        """Wait until every job has ended, however it does."""
        for _ in self.as_completed(timeout):
            pass

    def results(self, timeout: Duration | None = None) -> list[Any]:
        """The solutions, in order. Once all jobs have ended, raises JobFailed if one has none."""
        self.wait(timeout)
        return [job.result() for job in self]

    def __await__(self) -> Generator[Any, None, list[Any]]:
        return self._results_async().__await__()

    def stop(self) -> int:
        """Finish now and keep each best. Like `cancel` and `retry`, gives the jobs affected."""
        return self._ledger.write(controls.stop, self.id)

    def cancel(self) -> int:
        return self._ledger.write(controls.cancel, self.id)

    def retry(self) -> int:
        """Run again what failed or died, and free what waits for a version that no worker has."""
        return self._ledger.write(controls.retry, self.id)

    async def _results_async(self) -> list[Any]:
        import asyncio

        async for _ in self:
            pass
        return await asyncio.to_thread(self.results)


class Completions:
    """Follows the ledger's events, so that each look costs only what is new."""

    def __init__(self, client: Client, batch: BatchRecord, give_up: float) -> None:
        self._client, self._batch, self._give_up = client, batch, give_up
        self._ready: deque[JobRecord] = deque()
        self._seen = bytearray(batch.size)
        self._last_event = 0
        self.left = batch.size

    def __iter__(self) -> Self:
        return self

    def __aiter__(self) -> Self:
        return self

    def __next__(self) -> Job:
        if not self.left:
            raise StopIteration
        return self.next_by(self._give_up, warns=True)

    async def __anext__(self) -> Job:
        if not self.left:
            raise StopAsyncIteration
        if not self._ready:
            await self._client.waiter.wait_async(self._look_and_warn(), self._give_up)
        return self._pop()

    def next_by(self, give_up: float, *, warns: bool = False) -> Job:
        if not self._ready:
            self._client.waiter.wait(self._look_and_warn() if warns else self._look, give_up)
        return self._pop()

    def _look_and_warn(self) -> Callable[[], bool | None]:
        return warning_of_other_version(self._client.ledger, self._batch.id, self._look)

    def _pop(self) -> Job:
        self.left -= 1
        return Job(self._client, self._ready.popleft())

    def _look(self) -> bool | None:
        ledger = self._client.ledger
        ended, self._last_event = ledger.read(queries.endings, self._batch.id, self._last_event)
        for record in ended:
            # A job that is retried ends twice.
            if not self._seen[record.position]:
                self._seen[record.position] = True
                self._ready.append(record)
        return bool(self._ready) or None
