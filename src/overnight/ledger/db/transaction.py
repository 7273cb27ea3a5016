"""One transaction: its statements, its moment, and the events it will write."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable, text

from overnight.ledger.db.prepared import AnyCall, Call, Prepared, row_maker

R = TypeVar("R")
T = TypeVar("T")
Query = Prepared[R] | Executable

# Work on a huge batch goes in steps: PostgreSQL ends a transaction that is silent for long.
ROWS_AT_ONCE = 1000
BEGIN, COMMIT, _ROLLBACK = (Prepared(text(word)) for word in ("BEGIN", "COMMIT", "ROLLBACK"))
# Runs prepared statements in order, and gives the rows of each.
Send = Callable[[Sequence[AnyCall]], list[list[Any]]]


class Transaction:
    """`opening` travels with the first statement. Its last call tells the database's time.

    Without one, the transaction has begun already, and `now` must be set. A `Prepared` query
    knows the type of its rows; any other is followed by that type.
    """

    def __init__(self, connection: Connection, send: Send, opening: Sequence[AnyCall]) -> None:
        self.connection = connection
        self.events: list[dict[str, object]] = []
        # Statements that write the first events of new jobs, which may be too many to hold here.
        self.first_events: list[AnyCall] = []
        self.wake_workers = False
        # The ids of jobs for which the outbox is to get a ticket, or a reply.
        self.tickets: list[str] = []
        self.replies: list[str] = []
        self._send, self._deferred = send, list(opening)
        self._clock_place = len(opening) - 1
        self._now: float | None = None
        self._has_begun = not opening

    @property
    def now(self) -> float:
        if self._now is None:
            self.flush()
        assert self._now is not None
        return self._now

    @now.setter
    def now(self, moment: float) -> None:
        self._now = moment

    def defer(self, statement: Prepared[object], /, **values: object) -> None:
        """A write that travels with the next statement, or with the commit."""
        self._deferred.append((statement, values))

    def flush(self) -> None:
        if self._deferred:
            self._round_trip()

    def roll_back(self) -> None:
        """Not left to psycopg, which would also drop the session's prepared statements."""
        if self._has_begun:
            self._send([(_ROLLBACK, {})])

    def run(self, statement: Executable, /, **values: object) -> int:
        """Gives the number of rows written."""
        self.flush()
        return self.connection.execute(statement, values).rowcount

    def run_for_each(self, statement: Executable, rows: Sequence[Mapping[str, object]]) -> None:
        if rows:
            self.flush()
            self.connection.execute(statement, rows)

    def rows(self, query: Query[R], row: type[R] | None = None, /, **values: object) -> list[R]:
        if isinstance(query, Prepared):
            return self._round_trip((query, values))[-1]
        self.flush()
        return list(map(row_maker(row), self.connection.execute(query, values).all()))

    def rows_of_both(self, first: Call[R], second: Call[T]) -> tuple[list[R], list[T]]:
        """In one round trip."""
        results = self._round_trip(first, second)
        return results[-2], results[-1]

    def rows_of_each(self, calls: Sequence[AnyCall]) -> list[list[Any]]:
        """In one round trip."""
        return self._round_trip(*calls)[-len(calls) :] if calls else []

    def row(self, query: Query[R], row: type[R] | None = None, /, **values: object) -> R | None:
        return next(iter(self.rows(query, row, **values)), None)

    def column(
        self, query: Query[tuple[T, ...]], kind: type[T] | None = None, /, **values: object
    ) -> list[T]:
        rows: list[tuple[T, ...]] = self.rows(query, **values)
        return [row[0] for row in rows]

    def value(
        self, query: Query[tuple[T, ...]], kind: type[T] | None = None, /, **values: object
    ) -> T | None:
        return next(iter(self.column(query, kind, **values)), None)

    def number(self, query: Query[tuple[int, ...]], /, **values: object) -> int:
        """0 for null, and for no row."""
        return self.value(query, int, **values) or 0

    def finds(self, query: Query[object], /, **values: object) -> bool:
        return bool(self.rows(query, **values))

    def _round_trip(self, *queries: AnyCall) -> list[list[Any]]:
        """Run what is deferred, and then these."""
        calls, self._deferred = [*self._deferred, *queries], []
        results, self._has_begun = self._send(calls), True
        if self._now is None:
            self._now = results[self._clock_place][0][0]
        return results
