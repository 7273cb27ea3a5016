"""Statements that every job needs, compiled once and then handed straight to the driver.

SQLAlchemy takes several times as long to run a short statement as the database does.
"""

from __future__ import annotations

import json
from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

from sqlalchemy import JSON, Boolean, Dialect, LargeBinary, Table

# A row of a query, read by column name.
Row = Any


class Prepared:
    """Given a function, it calls that with the name of each dialect for the statement."""

    def __init__(self, statement: Any) -> None:
        self._build = statement if callable(statement) else lambda dialect: statement
        self._forms: dict[tuple[str, ...], Form] = {}

    def form(self, dialect: Dialect, values: Mapping[str, Any]) -> Form:
        """The names of the values choose the columns of an insert or an update."""
        key = dialect.name, *values
        if (form := self._forms.get(key)) is None:
            form = self._forms[key] = Form(self._build(dialect.name), dialect, list(values))
        return form


Call = tuple[Prepared, Mapping[str, Any]]


class Form:
    """One statement's text in one dialect, and how its values go in and its rows come out."""

    def __init__(self, statement: Any, dialect: Dialect, names: list[str]) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=_columns(statement, names))
        self.sql: str = compiled.string
        self._names: Sequence[str] = compiled.positiontup or ()
        binds = [compiled.binds[name] for name in self._names]
        self._constants = {
            name: bind.value
            for name, bind in zip(self._names, binds, strict=True)
            if not bind.required
        }
        self.is_binary = [isinstance(bind.type, LargeBinary) for bind in binds]
        self._json_places = [n for n, bind in enumerate(binds) if isinstance(bind.type, JSON)]
        columns = list(getattr(statement, "exported_columns", ()))
        fields = [column.key or "" for column in columns]
        self.row: Callable[[Any], Row] = namedtuple("Row", fields, rename=True)._make  # type: ignore[attr-defined]
        self._decoders: list[tuple[int, Callable[[Any], Any]]] = [
            (place, json.loads if isinstance(column.type, JSON) else bool)
            for place, column in enumerate(columns)
            if isinstance(column.type, JSON | Boolean)
        ]

    def parameters(self, values: Mapping[str, Any]) -> list[Any]:
        if self._constants:
            values = {**self._constants, **values}
        parameters = list(map(values.__getitem__, self._names))
        for place in self._json_places:
            if parameters[place] is not None:
                parameters[place] = json.dumps(parameters[place])
        return parameters

    def decoded_row(self, stored: Sequence[Any]) -> Row:
        """For a database that has no types of its own for truth and for JSON."""
        values = list(stored)
        for place, decode in self._decoders:
            if values[place] is not None:
                values[place] = decode(values[place])
        return self.row(values)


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


def _columns(statement: Any, names: list[str]) -> list[str]:
    """Those of the names that are columns of the table which the statement writes."""
    return [name for name in names if statement.is_dml and name in statement.table.c]
