"""One transaction: its statements, its moment, and the events it will write."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from sqlalchemy import Connection, CursorResult, Executable, Table

from overnight.ledger.prepared import Call, Prepared
from overnight.ledger.prepared import Row as Row


@dataclass
class Transaction:
    connection: Connection
    # Runs prepared statements in order, and gives the rows of the last.
    send: Callable[[Sequence[Call]], list[Row]]
    now: float
    events: list[dict[str, Any]] = field(default_factory=list)
    # Statements that write the first events of new jobs, which may be too many to hold here.
    first_events: list[Call] = field(default_factory=list)
    wake_workers: bool = False
    # The ids of jobs for which the outbox is to get a ticket, or a reply.
    tickets: list[str] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)
    _deferred: list[Call] = field(default_factory=list)

    def defer(self, statement: Prepared, /, **values: Any) -> None:
        """A write that travels with the next statement, or with the commit."""
        self._deferred.append((statement, values))

    def flush(self) -> list[Row]:
        calls, self._deferred = self._deferred, []
        return self.send(calls) if calls else []

    def run(self, statement: Executable, /, **values: Any) -> CursorResult[Any]:
        self.flush()
        return self.connection.execute(statement, values)

    def rows(self, statement: Executable | Prepared, /, **values: Any) -> Sequence[Row]:
        if isinstance(statement, Prepared):
            self._deferred.append((statement, values))
            return self.flush()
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


def upsert(table: Table) -> Prepared:
    """An insert that replaces the row with the same primary key."""

    def build(dialect: str) -> Any:
        insert = _insert(table, dialect)
        rest = {c.name: insert.excluded[c.name] for c in table.c if not c.primary_key}
        return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=rest)

    return Prepared(build)


def insert_if_new(table: Table) -> Prepared:
    """An insert that gives a row only if it added one."""
    return Prepared(
        lambda dialect: _insert(table, dialect).on_conflict_do_nothing().returning(table.c[0])
    )


def _insert(table: Table, dialect: str) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
