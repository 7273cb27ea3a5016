"""From a model and its problems to a stored batch."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable, Mapping

from overnight.client import grids
from overnight.client.base import BaseClient
from overnight.client.batch import Batch
from overnight.client.files.inputs import new_jobs, refuse_bad, writable_as
from overnight.client.files.job_buffer import JobBuffer
from overnight.client.options import BatchSettings
from overnight.client.sharing import refuse_if_none_could_hold, unlimited_licences
from overnight.client.unread_params import unread_params
from overnight.client.warm_start import model_for_reading, with_warm_starts
from overnight.core.model import AnyModel
from overnight.core.sizes import Profile, Size
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs import submitting
from overnight.ledger.messaging import subscriptions
from overnight.ledger.reads import queries

log = logging.getLogger("overnight.client")


def submit(
    client: BaseClient,
    model: AnyModel | str,
    problems: Iterable[object] | Mapping[str, object],
    settings: BatchSettings,
    *,
    resumable: bool = False,
    format: str | None = None,
) -> Batch:
    """If `resumable`, a repeat with the same version continues the batch, until `end_resuming`.

    With `format`, a problem whose solution could not be written in it is refused.
    """
    name, known = client.learn(model)
    if known:
        for params in settings.all_params:
            known.check_terms(params, settings.limits)
    code = client.code_of(name)
    if known and code:
        for warning in unread_params(known, code, settings.all_params[0]):
            log.warning("%s", warning)
    if client.pool and code and not client.dispatch:
        profile = Profile(settings.project, settings.cores, settings.limits.memory)
        for member, size in code.sizes.items():
            refuse_if_none_could_hold(client, member, size, profile)
    with JobBuffer() as buffer:
        reader = model_for_reading(known) if settings.start_from else known
        screened = iter if settings.skip_bad else refuse_bad
        jobs = screened(
            new_jobs(reader, problems, settings.params, grids.settings_of(settings.grid))
        )
        if settings.grid or settings.seeds > 1:
            jobs = grids.varied(jobs, settings.grid, settings.all_seeds)
        if client.dispatch:
            jobs = client.dispatch.check_jobs(name, settings, jobs)
        if settings.start_from:
            jobs = with_warm_starts(
                client.ledger, settings.start_from, jobs, known, settings.params
            )
        if known and format:
            jobs = writable_as(format, jobs, known, settings.params)
        for job in screened(jobs):
            buffer.add(job)
        buffer.digest.update(name.encode() + settings.fingerprint())
        digest = buffer.digest.hexdigest()
        new = submitting.NewBatch(
            name,
            buffer.size,
            buffer,
            settings.limits,
            settings.seed,
            settings.params,
            settings.priority,
            settings.race,
            settings.deadline and settings.deadline - time.time(),
            digest,
            settings.key,
            digest if resumable and not settings.key else None,
            code.versions[name] if code else None,
            settings.any_version,
            client.pool.id if client.pool else None,
            project=settings.project,
            cores=settings.cores,
            declared=known.size if known else Size(),
            label=settings.label_or_key,
            refusal=settings.refusal,
            ticketed=client.dispatch is not None,
        )
        batch_id = client.ledger.write(_store, new, settings)
    if client.pool or settings.notify:
        client.own_batches.add(batch_id)
    if client.dispatch:
        client.dispatch.send(batch_id)
    if client.pool and code:
        client.pool.serve(code, batch_id)
    if not client.has_private_ledger and (notice := unlimited_licences(client, batch_id, known)):
        log.warning("%s", notice)
    return Batch(client, client.ledger.read(queries.batch, batch_id), is_new=batch_id == new.id)


def _store(tx: Transaction, new: submitting.NewBatch, settings: BatchSettings) -> str:
    """A repeat that finds an earlier batch may give it a new label, and more receivers."""
    batch_id = submitting.submit(tx, new)
    if settings.label and batch_id != new.id:
        submitting.set_label(tx, batch_id, settings.label)
    subscriptions.subscribe(tx, batch_id, settings.notify)
    return batch_id


def interrupted_before(client: BaseClient, batch: Batch) -> str | None:
    """The id of the batch that this new one would have continued, had the model not changed."""
    return client.ledger.read(submitting.interrupted, batch.id) if batch.is_new else None


def end_resuming(client: BaseClient, batch: Batch) -> None:
    """From now on, a repeat of this resumable batch is a new batch."""
    client.ledger.write(submitting.release_resume_key, batch.id)
