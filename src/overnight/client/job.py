"""A handle on one job."""

from __future__ import annotations

import json
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any

from overnight.client.notices import warning_of_other_version
from overnight.client.paging import pages
from overnight.client.waiting import give_up_time
from overnight.core.errors import JobError, JobFailed
from overnight.core.job import State
from overnight.core.score import Score
from overnight.core.units import Duration
from overnight.ledger.jobs import controls
from overnight.ledger.reads import queries
from overnight.ledger.reads.records import JobRecord

if TYPE_CHECKING:
    from overnight.client.client import Client


class Job:
    """Its properties read the ledger afresh until the job is done."""

    def __init__(self, client: Client, record: JobRecord) -> None:
        self.id, self.name, self.model = record.id, record.name, record.model
        self._client, self._ledger = client, client.ledger
        # As last read.
        self.record = record

    def __repr__(self) -> str:
        return f"<job {self.name} ({self.id}) {self.record.state}>"

    def refresh(self) -> JobRecord:
        # Any other state can change, since a job that failed may be retried.
        if self.record.state is not State.DONE:
            self.record = self._ledger.read(queries.job, self.id)
        return self.record

    @property
    def state(self) -> State:
        return self.refresh().state

    @property
    def score(self) -> Score | float | None:
        """What the objective gave for the best so far."""
        grade = self.refresh().grade
        return grade.value if grade else None

    @property
    def feasible(self) -> bool | None:
        return self.refresh().feasible

    @property
    def stopped_by(self) -> str | None:
        return self.refresh().stopped_by

    @property
    def attempts(self) -> int:
        return self.refresh().attempts

    @property
    def spent_seconds(self) -> float:
        return self.refresh().spent

    @property
    def error(self) -> JobError | None:
        return self.refresh().error

    @property
    def version(self) -> str | None:
        """Of the model: that of the latest attempt, or else the one that the job waits for."""
        return self.refresh().version

    def children(self) -> Iterator[Job]:
        """A composite's parts or steps, or a race's lanes."""
        return (Job(self._client, r) for r in pages(self._ledger, queries.children_page, self.id))

    def wait(self, timeout: Duration | None = None) -> State:
        """Wait until the job ends, however it does. Raises TimeoutError."""
        return self._client.waiter.wait(self._final_state(), give_up_time(timeout))

    def result(self, timeout: Duration | None = None) -> Any:
        """Wait for the solution. Raises JobFailed if the job failed, died or was cancelled."""
        self.wait(timeout)
        return self._result()

    def __await__(self) -> Generator[Any, None, Any]:
        import asyncio

        yield from self._client.waiter.wait_async(self._final_state()).__await__()
        return (yield from asyncio.to_thread(self._result).__await__())

    def best(self) -> Any:
        """The best solution saved so far, whatever the job's state. None if there is none."""
        if (best := self._ledger.read(queries.solution, self.id)) is None:
            return None
        model = self._client.known_model(self.model)
        return model.solutions.load(best.body) if model else json.loads(best.body)

    def log(self) -> str:
        """What the model printed, in all attempts."""
        return "".join(self._ledger.read(queries.job_logs, self.id).values())

    def stop(self) -> int:
        """Finish now and keep the best. Like `cancel` and `retry`, gives the jobs affected."""
        return self._ledger.write(controls.stop, self.id)

    def cancel(self) -> int:
        return self._ledger.write(controls.cancel, self.id)

    def retry(self) -> int:
        return self._ledger.write(controls.retry, self.id)

    def _final_state(self) -> Callable[[], State | None]:
        def look() -> State | None:
            return state if (state := self.state).finished else None

        return warning_of_other_version(self._ledger, self.record.batch_id, look)

    def _result(self) -> Any:
        if self.record.state is not State.DONE:
            raise JobFailed(self.name, self.record.state, self.record.error)
        return self.best()
