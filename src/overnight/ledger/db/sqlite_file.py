"""Making sure that a SQLite ledger's file is still the one that was opened.

SQLite itself goes on writing to a file that has lost its name, where nobody else will find it.
"""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from overnight.core.errors import LedgerError

_STATE = "SELECT id, (SELECT seq FROM sqlite_sequence WHERE name = 'events') FROM identity"


class LedgerFile:
    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name = path, name
        # As text, since every transaction looks at both, and `Path` is slower.
        self._file, self._log = str(path), f"{path.resolve()}-wal"
        self._seen: os.stat_result | None = None
        # The ledger's id and its last event, as the file itself had them.
        self._state: tuple[str, int] | None = None

    @property
    def was_opened(self) -> bool:
        return self._seen is not None

    def log(self) -> int | None:
        """The inode of the write-ahead log, which lasts for as long as any connection does."""
        try:
            return os.stat(self._log).st_ino  # noqa: PTH116
        except OSError:
            return None

    def check(self, log: int | None = None) -> int:
        """Gives the file's size. `log` is the one that the asking connection writes to."""
        before = self._seen
        try:
            now = os.stat(self._file)  # noqa: PTH116
        except OSError:
            raise self._gone("was removed or moved") from None
        if before and not os.path.samestat(before, now):
            raise self._gone("was replaced")
        if not before or (before.st_mtime_ns, before.st_size) != (now.st_mtime_ns, now.st_size):
            if self._was_overwritten(now.st_size):
                raise self._gone("was overwritten")
            self._seen = now
        if log is not None and log != self.log():
            raise self._gone("lost its -wal file")
        return now.st_size

    def _was_overwritten(self, size: int) -> bool:
        """As by `cp`. Only checkpoints write to the file, and they never take it back in time."""
        known, state = self._state, None
        # Immutable, so as to ignore the log. In the middle of a checkpoint that may fail.
        address = f"{self._path.as_uri()}?mode=ro&immutable=1"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as file:
            for ledger_id, event in file.execute(_STATE):
                state = ledger_id, event or 0
        if known and (not size or (state and (state[0] != known[0] or state[1] < known[1]))):
            return True
        self._state = state or known
        return False

    def _gone(self, how: str) -> LedgerError:
        return LedgerError(
            f"the ledger {self._name} {how} while it was in use, so nothing more can be saved. "
            "Its latest changes are in the -wal file beside it. To move or restore a ledger, "
            "first stop every command that uses it."
        )
