"""The Python front door: `connect`, and the client that it gives."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Self, Unpack

from overnight import catalog
from overnight.catalog import Location
from overnight.client.batch import Batch
from overnight.client.files.job_buffer import Spool
from overnight.client.job import Job
from overnight.client.opening import open_route
from overnight.client.options import BatchOptions, Terms
from overnight.client.waiting import Waiter
from overnight.core.checks import check_model_name
from overnight.core.errors import UsageError
from overnight.ledger import Ledger
from overnight.ledger.jobs import submitting
from overnight.ledger.jobs.submitting import NewBatch
from overnight.ledger.reads import queries
from overnight.ledger.reads.records import BatchRecord

if TYPE_CHECKING:
    from overnight.client.dispatch import Dispatch
    from overnight.core.model import AnyModel
    from overnight.scaling.pool import Pool
    from overnight.worker.protocol import Code

Problems = Iterable[object] | Mapping[str, object]


def connect(
    db: str | os.PathLike[str] | None = None, *, broker: str | None = None, workers: int = 0
) -> Client:
    """Open the ledger. `workers` is how many of this client's jobs to solve here at once.

    With a `broker`, jobs reach workers through it: as tickets if there is a `db`, or else inline.
    """
    if script := catalog.importing.get():
        raise UsageError(
            f"{script} calls overnight.connect() when it is imported, as every slot must do. "
            "Put that call under: if __name__ == '__main__':"
        )
    if workers < 0:
        raise UsageError(f"workers must be 0 or more, not {workers}")
    ledger, dispatch = open_route(db, broker)
    return Client(ledger, workers, dispatch)


class Client:
    """Closing it stops its own workers, which hand their jobs back. Nothing submitted is lost."""

    def __init__(self, ledger: Ledger, workers: int = 0, dispatch: Dispatch | None = None) -> None:
        self.ledger, self._dispatch = ledger, dispatch
        self._models: dict[str, AnyModel | None] = {}
        # Each model's location, and the composite to which that leads if it is a part.
        self._locations: dict[AnyModel, tuple[AnyModel, Location]] = {}
        self._pool: Pool | None = None
        if workers:
            from overnight.scaling import pool

            self._pool = pool.Pool(ledger, workers, dispatch.workers_broker if dispatch else None)
        self.waiter = Waiter(ledger, self._check)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        import asyncio

        await asyncio.to_thread(self.close)

    def close(self) -> None:
        if self._pool:
            self._pool.close()
        if self._dispatch:
            self._dispatch.close()
        self.ledger.close()

    def submit(
        self, model: AnyModel | str, problems: Problems, **options: Unpack[BatchOptions]
    ) -> Batch:
        """Queue a job for each problem, all or none, and return once that is durable.

        A problem is a value of the model's type, or a `pathlib.Path` to read. Give a mapping to
        name the jobs. A model that is given by name need not be installed here.
        """
        from overnight.client.files.inputs import check_param_keys

        terms = Terms.read(options)
        if terms.params and (known := self.learn(model)[1]):
            check_param_keys(known, options.get("params") or {}, terms.params)
        return self.submit_terms(model, problems, terms)

    def submit_terms(
        self,
        model: AnyModel | str,
        problems: Problems,
        terms: Terms,
        *,
        resumable: bool = False,
        format: str | None = None,
    ) -> Batch:
        """If `resumable`, a repeat with the same version continues the batch, until released.

        With `format`, a problem whose solution could not be written so is refused.
        """
        from overnight.client.files.inputs import new_jobs, writable_as
        from overnight.client.warm_start import before_warming, warmed

        name, known = self.learn(model)
        if known:
            known.check_terms(terms.params, terms.limits)
        code = self._code_of(name)
        with Spool() as spool:
            reader = before_warming(known) if terms.start_from else known
            jobs = new_jobs(reader, problems, terms.params)
            if self._dispatch:
                jobs = self._dispatch.admit(name, terms, jobs)
            if terms.start_from:
                jobs = warmed(self.ledger, terms.start_from, jobs, known, terms.params)
            if known and format:
                jobs = writable_as(format, jobs, known, terms.params)
            for job in jobs:
                spool.add(job)
            spool.digest.update(name.encode() + terms.fingerprint())
            digest = spool.digest.hexdigest()
            new = NewBatch(
                name,
                spool.size,
                spool,
                terms.limits,
                terms.seed,
                terms.params,
                terms.priority,
                terms.race,
                terms.deadline and terms.deadline - time.time(),
                digest,
                terms.key,
                digest if resumable and not terms.key else None,
                code.versions[name] if code else None,
                terms.any_version,
                self._pool.id if self._pool else None,
                refusal=terms.refusal,
                ticketed=self._dispatch is not None,
            )
            batch_id = self.ledger.write(submitting.submit, new)
        if self._dispatch:
            self._dispatch.send(batch_id)
        if self._pool and code:
            self._pool.serve(code)
        return Batch(self, self.ledger.read(queries.batch, batch_id), is_new=batch_id == new.id)

    def batch(self, batch_id: str, model: AnyModel | str | None = None) -> Batch:
        """An earlier batch. Typed results and local workers need its model, if not installed."""
        record = self.ledger.read(queries.batch, batch_id)
        if model is not None and self.learn(model)[0] != record.model:
            raise UsageError(f"batch {batch_id} is of model {record.model}")
        self._work_on(record)
        return Batch(self, record)

    def job(self, job_id: str) -> Job:
        record = self.ledger.read(queries.job, job_id)
        if self._pool:
            self._work_on(self.ledger.read(queries.batch, record.batch_id))
        return Job(self, record)

    def _work_on(self, batch: BatchRecord) -> None:
        if self._pool and self.known_model(batch.model) and (code := self._code_of(batch.model)):
            self.ledger.write(submitting.add_to_pool, self._pool.id, batch.id)
            self._pool.serve(code)
        elif self._pool and self.ledger.read(queries.unserved_models, batch.id):
            raise UsageError(
                f"no worker has the model {batch.model}: "
                f"give it to this client's, as in client.batch('{batch.id}', model)"
            )

    def find(self, target: str) -> Batch | Job:
        """The batch or the job with this id."""
        record = self.ledger.read(queries.find_batch, target)
        return Batch(self, record) if record else self.job(target)

    def known_model(self, name: str) -> AnyModel | None:
        """A model that was given to this client, or is installed. A name is never a path."""
        if name not in self._models:
            self._models[name] = None
            if location := catalog.installed().get(name):
                self._remember(catalog.load(location), location)
        return self._models[name]

    def learn(self, model: AnyModel | str) -> tuple[str, AnyModel | None]:
        """Take note of a model, a name or a `file.py:function`. Gives the name, and the model."""
        from overnight.core.model import Model

        if isinstance(model, Model):
            return model.name, self._remember(model, None)
        if not isinstance(model, str):
            raise UsageError(f"{model!r} is not a model: add @overnight.model above it")
        if catalog.is_name(model) and model not in catalog.installed():
            return check_model_name(model), self._models.get(model)
        location = catalog.locate(model)
        loaded = self._remember(catalog.load(location), location)
        return loaded.name, loaded

    def _check(self) -> None:
        if self._pool:
            self._pool.check()
        if self._dispatch:
            self._dispatch.check()

    def _remember(self, model: AnyModel, location: Location | None) -> AnyModel:
        family = catalog.with_parts(model)
        for name, member in family.items():
            if self._models.get(name) not in (None, member):
                raise UsageError(f"two models are named {name}: give one of them name=")
        self._models |= family
        if location:
            self._locations |= dict.fromkeys(family.values(), (model, location))
        return model

    def _code_of(self, name: str) -> Code | None:
        """As it is on disk now. None for a model that only workers elsewhere can import."""
        from overnight.versions import pinned
        from overnight.worker.protocol import Code

        model = self._models.get(name)
        try:
            if model is None:
                catalog.locate(name)
            elif model not in self._locations:
                self._remember(model, catalog.locate_model(model))
        except UsageError:
            if self._pool:
                raise
            return None
        if model is None:
            return None
        with pinned() as sources:
            return Code.of(*self._locations[model], sources)
