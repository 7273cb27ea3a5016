"""`--start-from`: giving each new job the solution of its counterpart in an earlier batch."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace

from overnight.client.naming import Counterparts
from overnight.client.paging import pages
from overnight.core.errors import BadInput, Fault, UsageError
from overnight.core.model import AnyModel
from overnight.core.units import plural
from overnight.ledger import Ledger, queries
from overnight.ledger.submissions import NewJob

log = logging.getLogger("overnight.client")

NAMES_SHOWN = 20


def warmed(
    ledger: Ledger, earlier: str, jobs: Iterable[NewJob], model: AnyModel | None
) -> Iterator[NewJob]:
    """`earlier` is the id of a batch, or of one job."""
    if model and model.parts:
        raise UsageError(f"{model.name} is a composite, which cannot start from a solution")
    if ledger.read(queries.find_batch, earlier):
        counterparts = Counterparts(pages(ledger, queries.jobs_page, earlier))
    else:
        counterparts = Counterparts([ledger.read(queries.job, earlier)])
    matched, cold, faults = 0, [], []
    for job in jobs:
        id = counterparts.id_of(job.name, job.path)
        if (best := ledger.read(queries.solution, id) if id else None) is None:
            cold.append(job.name)
            yield job
            continue
        try:
            if model:
                model.solutions.load(best.body)
        except BadInput as error:
            faults.append(Fault(f"its solution in {earlier} does not fit: {error}", "", job.name))
        matched += 1
        yield replace(job, warm_start=best.body)
    if faults:
        raise BadInput(faults=faults)
    if not matched:
        raise UsageError(
            f"no job of {earlier} that has a solution shares a name with these, "
            "or came from the same file. A name that it has twice matches nothing"
        )
    if cold:
        names = ", ".join(cold[:NAMES_SHOWN]) + (", …" if len(cold) > NAMES_SHOWN else "")
        count = plural(len(cold), "job")
        log.warning(
            "%s has no solution for %s, to be solved from nothing: %s", earlier, count, names
        )
