"""Several prepared statements in one round trip to PostgreSQL.

This is libpq's pipeline mode. psycopg's own wrapper of it costs four times as much CPU.
"""

from __future__ import annotations

import select
from collections.abc import Sequence
from typing import Any

import psycopg
from psycopg import pq
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import error_from_result
from sqlalchemy.dialects import postgresql

from overnight.ledger.prepared import Call, Form, Row

# libpq sends this much in one piece. The server times a silent client out only after a sync, so
# anything longer is cut by syncs, lest a process that is paused halfway keep its locks for ever.
PIECE_BYTES = 8000
_STATEMENT_BYTES = 100
_DIALECT = postgresql.psycopg.dialect(paramstyle="numeric_dollar")  # type: ignore[no-untyped-call]
_ROWS, _ERROR, _SYNC = (
    pq.ExecStatus.TUPLES_OK,
    pq.ExecStatus.FATAL_ERROR,
    pq.ExecStatus.PIPELINE_SYNC,
)


class Pipeline:
    """After any error the connection is of no more use."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection, self._libpq = connection, connection.pgconn
        self._statements: dict[Form, _Statement] = {}

    def run(self, calls: Sequence[Call]) -> list[Row]:
        """Gives the rows of the last."""
        libpq, syncs, piece = self._libpq, 1, 0
        libpq.enter_pipeline_mode()
        for prepared, values in calls:
            form = prepared.form(_DIALECT, values)
            if is_new := form not in self._statements:
                name = b"overnight%d" % len(self._statements)
                self._statements[form] = _Statement(name, form, self._connection)
            statement = self._statements[form]
            parameters = statement.dump(values)
            size = _STATEMENT_BYTES + sum(map(len, filter(None, parameters)))
            size += is_new * len(form.sql)
            if piece and piece + size > PIECE_BYTES:
                libpq.pipeline_sync()
                syncs, piece = syncs + 1, 0
            piece += size
            if is_new:
                libpq.send_prepare(statement.name, form.sql.encode())
            libpq.send_query_prepared(
                statement.name, parameters, form.is_binary, result_format=pq.Format.BINARY
            )
        libpq.pipeline_sync()
        last = self._last_result(syncs)
        libpq.exit_pipeline_mode()
        return statement.load(last) if last.status == _ROWS else []

    def _last_result(self, syncs: int) -> pq.abc.PGresult:
        libpq = self._libpq
        while libpq.flush():
            self._wait(select.POLLIN | select.POLLOUT)
        while syncs:
            while libpq.is_busy():
                self._wait(select.POLLIN)
            if (result := libpq.get_result()) is None:
                if libpq.status == pq.ConnStatus.BAD:
                    raise psycopg.OperationalError("the connection is lost")
            elif (status := result.status) == _ERROR:
                raise error_from_result(result)
            elif status == _SYNC:
                syncs -= 1
            else:
                last = result
        return last

    def _wait(self, events: int) -> None:
        poll = select.poll()
        poll.register(self._libpq.socket, events)
        poll.poll()
        self._libpq.consume_input()


class _Statement:
    def __init__(self, name: bytes, form: Form, connection: psycopg.Connection[Any]) -> None:
        self.name, self._form = name, form
        self._formats = [PyFormat.BINARY if binary else PyFormat.TEXT for binary in form.is_binary]
        self._transformer = Transformer(connection)
        self._knows_columns = False

    def dump(self, values: Any) -> Sequence[Any]:
        return self._transformer.dump_sequence(self._form.parameters(values), self._formats)

    def load(self, result: pq.abc.PGresult) -> list[Row]:
        if not result.ntuples:
            return []
        self._transformer.set_pgresult(result, set_loaders=not self._knows_columns)
        self._knows_columns = True
        rows = self._transformer.load_rows(0, result.ntuples, self._form.row)
        # The transformer would keep the result, which may be a large problem.
        result.clear()
        return rows
