"""The published models that the server follows.

Each version has processes of its own, so that a bad one harms no other model, and two that share a
package do not meet.
"""

from __future__ import annotations

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace

from overnight.client import publishing
from overnight.client.base import BaseClient
from overnight.client.publishing import Publication
from overnight.core.errors import LedgerError, OvernightError
from overnight.versions.bundles import Bundle
from overnight.web.processes.pool import Pool, busy
from overnight.web.processes.served_models import ServedModels

log = logging.getLogger("overnight.web")

# Besides the current ones, for showing older jobs.
EARLIER_VERSIONS_KEPT = 2
TRY_AGAIN_SECONDS = 60.0


@dataclass(eq=False)
class _Version:
    published: Publication
    # The pool, or why there is none.
    loaded: Future[Pool | str] = field(default_factory=Future)
    began_at: float = field(default_factory=time.monotonic)
    try_again_at: float = float("inf")
    users: int = 0

    @property
    def pool(self) -> Pool | None:
        found = self.loaded.result() if self.loaded.done() else None
        return found if isinstance(found, Pool) else None


class Followed:
    """Only the event loop changes it."""

    def __init__(
        self, client: BaseClient, names: Sequence[str], start: Callable[[Bundle], Pool]
    ) -> None:
        self._client, self._names, self._start = client, names, start
        self._stamp: object = ()
        # The newest first.
        self._published: list[Publication] = []
        # By digest. The one that was used last comes last.
        self._versions: dict[str, _Version] = {}

    @property
    def models(self) -> Collection[str]:
        """With their parts."""
        return {*self._names, *(name for each in self._published for name in each.versions)}

    def added_to(self, served: ServedModels) -> ServedModels:
        """With what the current versions can do. One that is not loaded takes only JSON."""
        for version in self._current():
            published = version.published
            if pool := version.pool:
                served = replace(
                    served,
                    models={**served.models, published.model: pool.served.models[published.model]},
                    known={**pool.served.known, **served.known},
                    digests=[*served.digests, published.digest],
                )
        return served

    def failure_of(self, published: Publication) -> str | None:
        """Why this server cannot load it."""
        version = self._versions.get(published.digest)
        found = version.loaded.result() if version and version.loaded.done() else None
        return found if isinstance(found, str) else None

    async def refresh(self, wait: float = 0) -> None:
        """Begin to load what is current, and wait for it until it has had `wait` seconds."""
        if not self._names:
            return
        with suppress(LedgerError):
            self._stamp, self._published = await asyncio.to_thread(self._read)
        current = [self._use(each) for each in self._published if each.is_current]
        for each in current:
            if (left := each.began_at + wait - time.monotonic()) > 0:
                await asyncio.wait([asyncio.wrap_future(each.loaded)], timeout=left)

    @asynccontextmanager
    async def pool_for(
        self, model: str, version: str | None, wait: float | None
    ) -> AsyncIterator[Pool | None]:
        """Of that version, or else the current one. None if it cannot be loaded here."""
        await self.refresh()
        having = [each for each in self._published if model in each.versions]
        exact = (each for each in having if each.versions[model] == version)
        if (published := next(exact, next(iter(having), None))) is None:
            yield None
            return
        (used := self._use(published)).users += 1
        try:
            if not (await asyncio.wait([asyncio.wrap_future(used.loaded)], timeout=wait))[0]:
                raise busy(f"the server is still loading {model}")
            yield used.pool
        finally:
            used.users -= 1

    def close(self) -> None:
        for version in self._versions.values():
            version.loaded.add_done_callback(_close)

    def _current(self) -> list[_Version]:
        found = (self._versions.get(each.digest) for each in self._published if each.is_current)
        return [version for version in found if version]

    def _read(self) -> tuple[object, list[Publication]]:
        with self._client.without_retries():
            known, published = self._stamp, self._published
            if (stamp := publishing.stamp(self._client, self._names)) != known:
                listed = publishing.listed(self._client, self._names)
                published = [each for each in listed if not each.is_replaced]
        return stamp, published

    def _use(self, published: Publication) -> _Version:
        version = self._versions.pop(published.digest, None)
        if version is None or time.monotonic() > version.try_again_at:
            version = _Version(published)
            # Not in an executor, whose threads an import that hangs would keep from exiting.
            threading.Thread(target=self._load, args=[version], daemon=True).start()
        current = self._current()
        spare = [v for v in self._versions.values() if v not in current and not v.users]
        for old in spare[:-EARLIER_VERSIONS_KEPT]:
            self._versions.pop(old.published.digest).loaded.add_done_callback(_close)
        self._versions[published.digest] = version
        return version

    def _load(self, version: _Version) -> None:
        published = version.published
        try:
            pool = self._start(publishing.stored_bundle(self._client, published.digest))
            if published.model not in pool.served.models:
                pool.close()
                raise OvernightError("here, its code gives a model of another name")
        except (OvernightError, OSError) as error:
            subject = f"version {published.version} of {published.model}"
            log.warning("published %s cannot be loaded, so it takes only JSON: %s", subject, error)
            version.try_again_at = time.monotonic() + TRY_AGAIN_SECONDS
            version.loaded.set_result(str(error))
        else:
            version.loaded.set_result(pool)


def _close(loaded: Future[Pool | str]) -> None:
    if isinstance(pool := loaded.result(), Pool):
        pool.close()
