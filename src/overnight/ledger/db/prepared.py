"""Statements that every job needs, compiled once and then handed straight to the driver.

SQLAlchemy takes several times as long to run a short statement as the database does.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache
from importlib import import_module
from typing import Any, Generic, TypeVar, get_type_hints, overload

from sqlalchemy import JSON, Boolean, Dialect, LargeBinary, Table

# A row of a query: a record, or for a few columns a plain `tuple[str, int]`.
R_co = TypeVar("R_co", covariant=True)


class Prepared(Generic[R_co]):
    """Given a function, it calls that with the name of each dialect for the statement."""

    @overload
    def __init__(self: Prepared[tuple[()]], statement: Any) -> None: ...
    @overload
    def __init__(self, statement: Any, row: type[R_co]) -> None: ...
    def __init__(self, statement: Any, row: type = tuple) -> None:
        self._build = statement if callable(statement) else lambda dialect: statement
        self._row = row
        self._forms: dict[tuple[str, ...], Form] = {}

    def form(self, dialect: Dialect, values: Mapping[str, Any]) -> Form:
        """The names of the values choose the columns of an insert or an update."""
        key = dialect.name, *values
        if (form := self._forms.get(key)) is None:
            form = self._forms[key] = Form(self._build(dialect.name), dialect, [*values], self._row)
        return form


Call = tuple[Prepared[R_co], Mapping[str, object]]
AnyCall = Call[object]


class Form:
    """One statement's text in one dialect, and how its values go in and its rows come out."""

    def __init__(self, statement: Any, dialect: Dialect, names: list[str], row: type) -> None:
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
        self.row = row_maker(row)
        self._decoders: list[tuple[int, Callable[[Any], Any]]] = [
            (place, json.loads if isinstance(column.type, JSON) else bool)
            for place, column in enumerate(getattr(statement, "exported_columns", ()))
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

    def decoded_row(self, stored: Sequence[object]) -> object:
        """For a database that has no types of its own for truth and for JSON."""
        values = list(stored)
        for place, decode in self._decoders:
            if values[place] is not None:
                values[place] = decode(values[place])
        return self.row(values)


_hints = cache(get_type_hints)


def row_maker(row: Any) -> Callable[[Sequence[object]], Any]:
    """A record whose first field is another record gives that one the first columns."""
    if is_dataclass(row) and isinstance(row, type):
        return lambda values: row(*values)
    if not hasattr(row, "_fields"):
        return tuple
    if not hasattr(first := _hints(row)[row._fields[0]], "_fields"):
        return row._make  # type: ignore[no-any-return]
    width = len(first._fields)
    return lambda values: row(first._make(values[:width]), *values[width:])


def upsert(table: Table) -> Prepared[tuple[()]]:
    """An insert that replaces the row with the same primary key."""

    def build(dialect: str) -> Any:
        insert = _insert(table, dialect)
        rest = {c.name: insert.excluded[c.name] for c in table.c if not c.primary_key}
        return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=rest)

    return Prepared(build)


def insert_if_new(table: Table) -> Prepared[tuple[str, ...]]:
    """An insert that gives a row only if it added one."""
    return Prepared(
        lambda dialect: _insert(table, dialect).on_conflict_do_nothing().returning(table.c[0]),
        tuple[str],
    )


def _insert(table: Table, dialect: str) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


def _columns(statement: Any, names: list[str]) -> list[str]:
    """Those of the names that are columns of the table which the statement writes."""
    return [name for name in names if statement.is_dml and name in statement.table.c]
