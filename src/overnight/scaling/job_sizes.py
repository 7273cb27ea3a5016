"""The sizes of the queued jobs, as far as an autoscaler can know them."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from overnight.core.sizes import Profile, Size
from overnight.ledger import publications
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.scheduling import queue, workers
from overnight.ledger.scheduling.queue import Line
from overnight.ledger.schema import ANY_VERSION
from overnight.worker.protocol import Code


class JobSizes:
    """It loads no published code. What that declares it learns from workers, and remembers."""

    def __init__(self, code: Iterable[Code] = (), follow: Collection[str] = ()) -> None:
        self._follow = follow
        self._on_disk = {name: size for each in code for name, size in each.sizes.items()}
        self._learnt: dict[workers.Kind, Size] = {}

    def of_queued(self, tx: Transaction) -> dict[Line, Size]:
        published = publications.runnable(tx, self._follow) if self._follow else []
        # The oldest first, so that the current version has the last word.
        current = {name: v for each in reversed(published) for name, v in each.versions.items()}
        kinds = tuple(
            (model, version)
            for model in sorted({*self._on_disk, *current})
            for version in publications.queued_versions(tx, model)
        )
        lines = queue.lines(tx, kinds)
        followed = {
            line: (line.model, current[line.model] if line.version == ANY_VERSION else line.version)
            for line in lines
            if line.model in current
        }
        if {*followed.values()} - self._learnt.keys():
            for worker in workers.live(tx):
                self._learnt |= worker.sizes
        # A composite's cores may be those of any part.
        known = {(e.model, e.version): Size(e.cores) for e in published if len(e.versions) == 1}
        known |= self._learnt
        unknown = Size(is_composite=True)
        return {
            line: Profile.of_key(line.profile).size(
                known.get(followed[line], unknown)
                if line in followed
                else self._on_disk[line.model]
            )
            for line in lines
        }
