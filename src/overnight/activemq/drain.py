"""Watching a volume for orphans: stores that stay unlocked, and unchanged, for a grace period."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from overnight.activemq.addresses import Target
from overnight.activemq.claims import Holder, claim, holder
from overnight.activemq.installation import Installation
from overnight.activemq.store_drain import RETRY_SECONDS, Outcome, StoreDrain, try_target
from overnight.activemq.stores import Store, check_volume, stores_in
from overnight.core.units import show_duration

POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Unlocked:
    """An unlocked store, as it looked when first seen so."""

    fingerprint: str
    orphan_at: float


class Drainer:
    def __init__(
        self,
        volume: Path,
        target: Target,
        installation: Installation,
        grace_seconds: float,
        say: Callable[[str], None] = print,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        check_volume(volume)
        self._volume, self._target, self._installation = volume, target, installation
        self._grace_seconds, self._say, self._clock = grace_seconds, say, clock
        self._unlocked: dict[Store, Unlocked] = {}
        self._retry_at: dict[Store, float] = {}
        self._unreadable: set[Store] = set()

    def watch(self) -> None:
        """Returns only by an exception, such as KeyboardInterrupt."""
        if trouble := try_target(self._installation, self._target):
            self._say(f"{trouble}; draining will wait for it")
        self._say(f"watching {self._volume}, to drain its orphans to {self._target}")
        while True:
            # Looking at every store starts their grace periods together.
            for store in self.orphans_among([*filter(self._is_readable, stores_in(self._volume))]):
                if not self._is_waiting_to_retry(store):
                    self._try(store)
            time.sleep(POLL_SECONDS)

    def once(self) -> list[Store]:
        """Deals with the stores that are unlocked now. Returns those that had to be kept."""
        waiting, kept = self._unheld(stores_in(self._volume)), []
        if not waiting:
            self._say(f"{self._volume} has no orphans")
        while waiting:
            for store in self.orphans_among(waiting):
                if outcome := self._try(store):
                    waiting.remove(store)
                if outcome == Outcome.KEPT:
                    kept.append(store)
                elif outcome == Outcome.TAKEN:
                    self._say(f"{store.name}: a broker or another drainer has taken it")
            if waiting := [store for store in waiting if store in self._unlocked]:
                time.sleep(POLL_SECONDS)
        return kept

    def _unheld(self, stores: list[Store]) -> list[Store]:
        holders = {store: holder(store) for store in stores}
        for store in stores:
            if holders[store] == Holder.DRAINER:
                self._say(f"{store.name}: another drainer has it")
        return [store for store in stores if not holders[store]]

    def orphans_among(self, stores: list[Store]) -> list[Store]:
        """Looks at each store once, and remembers since when it has been unlocked."""
        before, self._unlocked = self._unlocked, {}
        for store in stores:
            if held_by := holder(store):
                if store in before:
                    who = "a broker" if held_by == Holder.BROKER else "another drainer"
                    self._say(f"{store.name}: {who} has it now")
            elif store.path.is_dir():
                self._unlocked[store] = self._note_unlocked(store, before.get(store))
        now = self._clock()
        return [store for store, seen in self._unlocked.items() if seen.orphan_at <= now]

    def _note_unlocked(self, store: Store, earlier: Unlocked | None) -> Unlocked:
        # A broker may have come and gone between two looks, which can be a whole drain apart.
        fingerprint = store.fingerprint()
        if earlier and earlier.fingerprint == fingerprint:
            return earlier
        if store.note().fingerprint == fingerprint:  # A drainer was the last to touch it.
            return Unlocked(fingerprint, self._clock())
        if (left := max(0.0, self._grace_seconds - store.seconds_unused())) > 0:
            self._say(
                f"{store.name}: unlocked; it is an orphan if it stays so for {show_duration(left)}"
            )
        return Unlocked(fingerprint, self._clock() + left)

    def _is_readable(self, store: Store) -> bool:
        """If not, it may be live, so it is left alone. That must not end the watch of the rest."""
        try:
            holder(store)
            store.note()
        except OSError as error:
            if store not in self._unreadable:
                self._say(f"{store.name}: left alone while it cannot be read: {error}")
            self._unreadable.add(store)
            return False
        self._unreadable.discard(store)
        return True

    def _is_waiting_to_retry(self, store: Store) -> bool:
        """Whether it was kept, by any drainer, and nothing in it has changed or fallen due."""
        if self._clock() < self._retry_at.get(store, 0):
            return True
        note = store.note()
        return note.fingerprint == self._unlocked[store].fingerprint and time.time() < note.again_at

    def _try(self, store: Store) -> Outcome | None:
        """A store that cannot be written, perhaps another user's, must not hold up the rest."""
        try:
            return self._claim_and_drain(store)
        except OSError as error:
            self._retry_at[store] = self._clock() + RETRY_SECONDS
            self._say(f"{store.name}: not drained, and kept: {error}")
            return Outcome.KEPT

    def _claim_and_drain(self, store: Store) -> Outcome | None:
        """None if the store has been used since it was seen, so that its grace starts again."""
        with claim(store, Holder.DRAINER) as free:
            if not (free and store.path.is_dir()):
                return Outcome.TAKEN
            if store.fingerprint() != self._unlocked[store].fingerprint:
                return None
            return StoreDrain(store, self._say).drain(self._installation, self._target)
