"""From a model and its problems to a stored batch."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping

from overnight.client.base import BaseClient
from overnight.client.batch import Batch
from overnight.client.files.inputs import new_jobs, writable_as
from overnight.client.files.job_buffer import Spool
from overnight.client.options import Terms
from overnight.client.warm_start import before_warming, warmed
from overnight.core.model import AnyModel
from overnight.ledger.jobs import submitting
from overnight.ledger.reads import queries


def submit(
    client: BaseClient,
    model: AnyModel | str,
    problems: Iterable[object] | Mapping[str, object],
    terms: Terms,
    *,
    resumable: bool = False,
    format: str | None = None,
) -> Batch:
    """If `resumable`, a repeat with the same version continues the batch, until `end_resuming`.

    With `format`, a problem whose solution could not be written in it is refused.
    """
    name, known = client.learn(model)
    if known:
        known.check_terms(terms.params, terms.limits)
    code = client.code_of(name)
    with Spool() as buffer:
        reader = before_warming(known) if terms.start_from else known
        jobs = new_jobs(reader, problems, terms.params)
        if client.dispatch:
            jobs = client.dispatch.admit(name, terms, jobs)
        if terms.start_from:
            jobs = warmed(client.ledger, terms.start_from, jobs, known, terms.params)
        if known and format:
            jobs = writable_as(format, jobs, known, terms.params)
        for job in jobs:
            buffer.add(job)
        buffer.digest.update(name.encode() + terms.fingerprint())
        digest = buffer.digest.hexdigest()
        new = submitting.NewBatch(
            name,
            buffer.size,
            buffer,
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
            client.pool.id if client.pool else None,
            refusal=terms.refusal,
            ticketed=client.dispatch is not None,
        )
        batch_id = client.ledger.write(submitting.submit, new)
    if client.dispatch:
        client.dispatch.send(batch_id)
    if client.pool and code:
        client.pool.serve(code)
    return Batch(client, client.ledger.read(queries.batch, batch_id), is_new=batch_id == new.id)


def interrupted_before(client: BaseClient, batch: Batch) -> str | None:
    """The id of the batch that this new one would have continued, had the model not changed."""
    return client.ledger.read(submitting.interrupted, batch.id) if batch.is_new else None


def end_resuming(client: BaseClient, batch: Batch) -> None:
    """From now on, a repeat of this resumable batch is a new batch."""
    client.ledger.write(submitting.release_resume_key, batch.id)
