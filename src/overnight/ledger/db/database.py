"""What differs between SQLite and PostgreSQL."""

from __future__ import annotations

import threading
from collections.abc import Callable
from enum import StrEnum
from typing import Protocol

from sqlalchemy import Connection, Engine

from overnight.core.errors import LedgerAway, LedgerError
from overnight.ledger.db.transaction import Transaction


class Topic(StrEnum):
    # There is something for workers: a queued job, or an order about a running one.
    WORK = "overnight_work"
    # Some job changed state.
    CHANGES = "overnight_news"


class Deadlock(LedgerAway):
    """The database chose this transaction to give way. It can be run again at once."""


class Database(Protocol):
    engine: Engine
    # Safe to show: it never holds a password.
    name: str

    def begin(self, connection: Connection, *, write: bool) -> Transaction:
        """Start a transaction, at the database's time."""

    def commit(self, tx: Transaction) -> None:
        """Write the events, so that their numbers follow the order of commits, and commit."""

    def table_names(self, connection: Connection) -> list[str]: ...

    def before_migrating(self, connection: Connection) -> None:
        """Make the database ready for migrations, outside any transaction."""

    def lock_schema(self, connection: Connection) -> None:
        """Keep other migrators out until this transaction ends."""

    def reclaim_space(self, connection: Connection, amount: int) -> bool:
        """Give back the space of deleted rows, or `amount` pages of it. Whether more is left."""

    def empty_log(self, connection: Connection) -> None:
        """Give back the space of the write-ahead log, where that is ours to do."""

    def explain(self, error: BaseException) -> LedgerError | None:
        """A driver's error in the user's terms, or None if it is a fault of this program."""

    def listen(self, topic: Topic, notify: Callable[[], None], closed: threading.Event) -> None:
        """Call `notify` after commits on the topic, until `closed` is set."""
