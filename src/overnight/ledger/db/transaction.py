"""One transaction: its statements, its moment, and the events it will write."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, CursorResult, Executable, text

from overnight.ledger.db.prepared import Call, Prepared
from overnight.ledger.db.prepared import Row as Row

# Work on a huge batch goes in steps: PostgreSQL ends a transaction that is silent for long.
ROWS_AT_ONCE = 1000
BEGIN, COMMIT, _ROLLBACK = (Prepared(text(word)) for word in ("BEGIN", "COMMIT", "ROLLBACK"))
# Runs prepared statements in order, and gives the rows of each.
Send = Callable[[Sequence[Call]], list[list[Row]]]


class Transaction:
    """`opening` travels with the first statement. Its last call tells the database's time."""

    def __init__(self, connection: Connection, send: Send, opening: Sequence[Call]) -> None:
        self.connection = connection
        self.events: list[dict[str, Any]] = []
        # Statements that write the first events of new jobs, which may be too many to hold here.
        self.first_events: list[Call] = []
        self.wake_workers = False
        # The ids of jobs for which the outbox is to get a ticket, or a reply.
        self.tickets: list[str] = []
        self.replies: list[str] = []
        self._send, self._deferred = send, list(opening)
        self._clock_place = len(opening) - 1
        self._now: float | None = None
        self._has_begun = False

    @property
    def now(self) -> float:
        if self._now is None:
            self.flush()
        assert self._now is not None
        return self._now

    @now.setter
    def now(self, moment: float) -> None:
        self._now = moment

    def defer(self, statement: Prepared, /, **values: Any) -> None:
        """A write that travels with the next statement, or with the commit."""
        self._deferred.append((statement, values))

    def flush(self) -> None:
        self.rows_of_each()

    def rows_of_each(self, *queries: Call) -> list[list[Row]]:
        """Run what is deferred and then these, in one round trip."""
        deferred, self._deferred = self._deferred, []
        if not (deferred or queries):
            return []
        results, self._has_begun = self._send([*deferred, *queries]), True
        if self._now is None:
            self._now = results[self._clock_place][0][0]
        return results[len(deferred) :]

    def roll_back(self) -> None:
        """Not left to psycopg, which would also drop the session's prepared statements."""
        if self._has_begun:
            self._send([(_ROLLBACK, {})])

    def run(self, statement: Executable, /, **values: Any) -> CursorResult[Any]:
        self.flush()
        return self.connection.execute(statement, values)

    def rows(self, statement: Executable | Prepared, /, **values: Any) -> Sequence[Row]:
        if isinstance(statement, Prepared):
            return self.rows_of_each((statement, values))[0]
        return self.run(statement, **values).all()

    def row(self, statement: Executable | Prepared, /, **values: Any) -> Row | None:
        rows = self.rows(statement, **values)
        return rows[0] if rows else None

    def value(self, statement: Executable | Prepared, /, **values: Any) -> Any:
        row = self.row(statement, **values)
        return row and row[0]

    def run_for_each(self, statement: Executable, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            self.flush()
            self.connection.execute(statement, rows)
