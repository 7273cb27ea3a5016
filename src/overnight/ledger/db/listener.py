"""Wake-ups after commits. They only cut delays: whoever waits on one polls as well."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from overnight.ledger.db.database import Database, Topic

RECONNECT_SECONDS = 1.0


class Listener:
    """One thread and one connection listen, however many wait."""

    def __init__(self, database: Database, topic: Topic) -> None:
        self._database, self._topic = database, topic
        self._callbacks: set[Callable[[], object]] = set()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    @contextmanager
    def subscribed(self, callback: Callable[[], object]) -> Iterator[None]:
        """Call `callback`, from the listening thread, for as long as the block lasts."""
        with self._lock:
            self._callbacks.add(callback)
            if self._thread is None:
                self._thread = threading.Thread(target=self._listen, name="listener", daemon=True)
                self._thread.start()
        try:
            yield
        finally:
            with self._lock:
                self._callbacks.discard(callback)

    def close(self) -> None:
        self._closed.set()

    def _listen(self) -> None:
        while not self._closed.is_set():
            # The polling reports what is wrong with the ledger.
            with suppress(Exception):
                self._database.listen(self._topic, self._notify, self._closed)
            self._closed.wait(RECONNECT_SECONDS)

    def _notify(self) -> None:
        with self._lock:
            callbacks = list(self._callbacks)
        for callback in callbacks:
            callback()
