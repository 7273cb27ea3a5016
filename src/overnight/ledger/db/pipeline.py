"""Several prepared statements in one round trip to PostgreSQL.

This is libpq's pipeline mode. psycopg's own wrapper of it is slower: see the table of empty jobs
in docs/design/performance.md.
"""

from __future__ import annotations

import select
from collections.abc import Mapping, Sequence
from typing import Any

import psycopg
from psycopg import pq
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import error_from_result
from sqlalchemy.dialects import postgresql

from overnight.ledger.db.postgres_session import Session
from overnight.ledger.db.prepared import AnyCall, Form, Prepared

# libpq sends this much in one piece. The server times a silent client out only after a sync, so
# anything longer is cut by syncs, lest a process that is paused halfway keep its locks for ever.
PIECE_BYTES = 8000
_STATEMENT_BYTES = 100
_POLL_MILLISECONDS = 100
_DIALECT = postgresql.psycopg.dialect(paramstyle="numeric_dollar")  # type: ignore[no-untyped-call]
_BINARY = pq.Format.BINARY
_ERROR, _SYNC = pq.ExecStatus.FATAL_ERROR, pq.ExecStatus.PIPELINE_SYNC


class Pipeline:
    """After any error the connection is of no more use."""

    def __init__(self, connection: Session) -> None:
        self._connection, self._libpq = connection, connection.pgconn
        self._statements: dict[tuple[object, ...], _Statement] = {}
        self._readable = select.poll()
        self._readable.register(self._libpq.socket, select.POLLIN)

    def run(self, calls: Sequence[AnyCall]) -> list[list[Any]]:
        libpq, piece = self._libpq, 0
        # For each result to come, its statement. None stands for one that is of no interest.
        awaited: list[_Statement | None] = []
        libpq.enter_pipeline_mode()
        # All are prepared first, since a sync ends the settings of a read.
        statements = [
            self._statements.get((prepared, *values)) or self._prepare(prepared, values, awaited)
            for prepared, values in calls
        ]
        for statement, (_, values) in zip(statements, calls, strict=True):
            parameters = statement.dump(values)
            if (piece := piece + (size := _size(parameters))) > PIECE_BYTES:
                libpq.pipeline_sync()
                awaited.append(None)
                piece = size
            libpq.send_query_prepared(statement.name, parameters, statement.is_binary, _BINARY)
            awaited.append(statement)
        libpq.pipeline_sync()
        awaited.append(None)
        results = self._receive(awaited)
        libpq.exit_pipeline_mode()
        return results

    def _prepare(
        self, prepared: Prepared[Any], values: Mapping[str, Any], awaited: list[_Statement | None]
    ) -> _Statement:
        form, name = prepared.form(_DIALECT, values), b"overnight%d" % len(self._statements)
        statement = self._statements[prepared, *values] = _Statement(name, form, self._connection)
        self._libpq.send_prepare(name, form.sql.encode())
        self._libpq.pipeline_sync()
        awaited += None, None
        return statement

    def _receive(self, awaited: Sequence[_Statement | None]) -> list[list[Any]]:
        libpq, results = self._libpq, []
        self._connection.note(heard=True)
        while libpq.flush():
            either = select.poll()
            either.register(libpq.socket, select.POLLIN | select.POLLOUT)
            self._read(either)
        for statement in awaited:
            while libpq.is_busy():
                self._read(self._readable)
            if (result := libpq.get_result()) is None:
                raise psycopg.OperationalError("the connection is lost")
            if (status := result.status) == _ERROR:
                raise error_from_result(result)
            if status != _SYNC:
                # The None that follows each statement's result.
                libpq.get_result()
            if statement:
                results.append(statement.load(result) if result.ntuples else [])
        return results

    def _read(self, socket: select.poll) -> None:
        self._connection.note(heard=bool(socket.poll(_POLL_MILLISECONDS)))
        self._libpq.consume_input()


def _size(parameters: Sequence[Any]) -> int:
    return _STATEMENT_BYTES + sum(map(len, filter(None, parameters)))


class _Statement:
    def __init__(self, name: bytes, form: Form, connection: psycopg.Connection[Any]) -> None:
        self.name, self.is_binary, self._form = name, form.is_binary, form
        self._formats = [PyFormat.BINARY if binary else PyFormat.TEXT for binary in form.is_binary]
        self._transformer = Transformer(connection)
        self._knows_columns = False

    def dump(self, values: Mapping[str, Any]) -> Sequence[Any]:
        return self._transformer.dump_sequence(self._form.parameters(values), self._formats)

    def load(self, result: pq.abc.PGresult) -> list[Any]:
        self._transformer.set_pgresult(result, set_loaders=not self._knows_columns)
        self._knows_columns = True
        rows = self._transformer.load_rows(0, result.ntuples, self._form.row)
        # The transformer would keep the result, which may be a large problem.
        result.clear()
        return rows
