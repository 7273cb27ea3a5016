"""The published code that a worker follows: each version is loaded while there is work for it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from overnight.core.errors import LedgerAway, OvernightError
from overnight.ledger import publications
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.publications import Following, Publication
from overnight.ledger.scheduling.workers import Kind
from overnight.ledger.schema import ANY_VERSION
from overnight.worker.protocol import Code
from overnight.worker.supervisor.log_events import log
from overnight.worker.supervisor.slot_pool import SlotPool

# What a version lacks may be a library, so it is tried again for as long as jobs wait for it.
FIRST_PAUSE_SECONDS = 10.0
LONGEST_PAUSE_SECONDS = 120.0
# An earlier version stays loaded for this long after its last queued job.
KEPT_SECONDS = 60.0
# Besides the current versions, so that a backlog of many cannot exhaust the machine.
MOST_LOADING = 4
# A broker's message waits this long for a version. After that, its job waits in the ledger.
MESSAGE_WAIT_SECONDS = 10.0

# Runs a function of a transaction, off the event loop.
LedgerCall = Callable[..., Awaitable[Any]]


@dataclass(eq=False)
class _Version:
    published: Publication
    code: Code | None = None
    loading: asyncio.Task[None] | None = None
    began_at: float = 0.0
    needed_at: float = 0.0
    failure: str | None = None
    pause: float = FIRST_PAUSE_SECONDS
    try_again_at: float = 0.0


class Follower:
    def __init__(
        self,
        names: Sequence[str],
        slots: SlotPool,
        on_change: Callable[[], None],
        read: LedgerCall,
        write: LedgerCall,
        worker_id: str,
    ) -> None:
        self.following = Following(names, names)
        self._slots, self._on_change, self._worker_id = slots, on_change, worker_id
        self._read, self._write = read, write
        # The newest first.
        self._versions: list[_Version] = []
        self._refreshing = asyncio.Lock()

    @property
    def is_loading(self) -> bool:
        """Trying a broken version again does not count."""
        return any(each.loading and not each.failure for each in self._versions)

    def runnable_code(self, model: str) -> Iterator[Code]:
        """The newest first."""
        loaded = (each.code for each in self._versions if each.code)
        return (code for code in loaded if model in code.versions)

    def is_ready(self, model: str) -> bool:
        """For a job that needs no version. It gets the newest that this worker can load."""
        usable = (each for each in self._able((model, ANY_VERSION)) if not each.failure)
        code = next((each.code for each in usable), None)
        return code is not None and model in code.versions

    async def refresh(self) -> None:
        """Learn what is published and queued, and begin to load what is needed."""
        async with self._refreshing:
            following, published, queued = await self._read(_survey, self.following)
            if published is not None:
                self._replace(following, published)
        now = time.monotonic()
        for kind in queued:
            self._provide(kind, now)
        for each in self._versions:
            if each.published.is_current and not each.failure:
                self._need(each, now)
            elif each.code and now - each.needed_at > KEPT_SECONDS:
                self._unload(each)

    async def wait_until_loaded(self) -> None:
        await self.refresh()
        for each in self._versions:
            if each.loading and not each.failure:
                left = each.began_at + MESSAGE_WAIT_SECONDS - time.monotonic()
                await asyncio.wait([each.loading], timeout=max(left, 0))

    def discard(self, code: Code) -> None:
        """A slot could not load it after all."""
        for each in self._versions:
            if each.code is code:
                self._unload(each)

    def close(self) -> None:
        for each in self._versions:
            self._unload(each)

    def _able(self, kind: Kind) -> Iterator[_Version]:
        model, version = kind
        for each in self._versions:
            theirs = each.published.versions.get(model)
            if theirs and version in (ANY_VERSION, theirs):
                yield each

    def _provide(self, kind: Kind, now: float) -> None:
        able = list(self._able(kind))
        if kind[1] != ANY_VERSION:
            # Several versions of a composite may have the same part, and any of them will do.
            able.sort(key=lambda each: each.code is None)
        if able and able[0].failure and now >= able[0].try_again_at:
            self._need(able[0], now)
        if usable := next((each for each in able if not each.failure), None):
            self._need(usable, now)

    def _need(self, version: _Version, now: float) -> None:
        version.needed_at = now
        if version.code or version.loading:
            return
        loading = sum(each.loading is not None for each in self._versions)
        if version.published.is_current or loading < MOST_LOADING:
            version.loading, version.began_at = asyncio.create_task(self._load(version)), now

    def _replace(self, following: Following, published: Sequence[Publication]) -> None:
        earlier = {(each.published.model, each.published.digest): each for each in self._versions}
        self.following, self._versions = following, []
        for each in published:
            version = earlier.pop((each.model, each.digest), None) or _Version(each)
            if each.published_at != version.published.published_at:
                version.failure, version.pause = None, FIRST_PAUSE_SECONDS
            version.published = each
            self._versions.append(version)
        for version in earlier.values():
            self._unload(version)
        for name in sorted({*following.names} - {each.model for each in published}):
            log.info("model.unpublished", f"nothing is published as {name} yet")
        self._on_change()

    def _unload(self, version: _Version) -> None:
        if version.loading:
            version.loading.cancel()
        if version.code:
            self._slots.retire(version.code)
        version.code = version.loading = None
        self._on_change()

    async def _load(self, version: _Version) -> None:
        published = version.published
        try:
            found = await self._inspect(published)
        except LedgerAway:
            version.loading = None
            return
        subject = f"version {published.version} of {published.model}"
        failure = None
        if isinstance(found, Code):
            version.code, version.failure, version.needed_at = found, None, time.monotonic()
            log.info("model.loaded", f"published {subject} is loaded")
        else:
            failure = f"worker {self._worker_id} cannot load it: {found}"
            if found != version.failure:
                log.warning("model.broken", f"published {subject} cannot be loaded: {found}")
            version.failure, version.try_again_at = found, time.monotonic() + version.pause
            version.pause = min(2 * version.pause, LONGEST_PAUSE_SECONDS)
        version.loading = None
        self._on_change()
        # If the ledger is away, the next try says it again.
        with suppress(LedgerAway):
            await self._write(publications.note_failure, published.digest, failure)

    async def _inspect(self, published: Publication) -> Code | str:
        """The code, or why there is none."""
        try:
            bundle = await self._read(publications.bundle, published.digest)
        except LedgerAway:
            raise
        except OvernightError as error:
            return str(error)
        if not isinstance(found := await self._slots.inspect(bundle), Code):
            return found.cause
        if found.versions.get(published.model) != published.version:
            self._slots.retire(found)
            name, version = next(iter(found.versions.items()))
            return f"here, its code gives version {version} of {name}"
        return found


def _survey(
    tx: Transaction, following: Following
) -> tuple[Following, list[Publication] | None, list[Kind]]:
    """With the publications only if they have changed, and the kinds that have queued jobs."""
    published = None
    if (stamp := publications.stamp(tx, following.names)) != following.stamp:
        published = publications.runnable(tx, following.names)
        parts = (name for each in published for name in each.versions)
        following = Following(following.names, [*dict.fromkeys([*following.names, *parts])], stamp)
    queued = [(m, v) for m in following.models for v in publications.queued_versions(tx, m)]
    return following, published, queued
