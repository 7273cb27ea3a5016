"""Which rows of a table of stops are its depots."""

from __future__ import annotations

import re
from collections.abc import Callable

import overnight
from overnight.models.routing.formats.stop_table import StopTable, name_of
from overnight.models.tabular.cells import Cell, Unreadable, keyword, plain, yes
from overnight.models.tabular.table import Row

# A customer may be one of these too.
DEPOT_LIKE_TYPES = {"warehouse", "hub", "base"}


def depot_rows(table: StopTable, named: object) -> set[int]:
    """By the first of these ways that finds any."""
    if named is not None:
        if not (found := {r.number for r in table.rows if plain(name_of(r)) == plain(str(named))}):
            raise overnight.BadInput(f"no row is named '{named}', which is the param depot")
        return found
    typed = "depot" in map(keyword, table.column("type"))
    ways: list[Callable[[Row], object]] = [
        lambda row: _is_marked_depot(row) or _is_depot_like(row, needs_fleet=typed),
        lambda row: has_fleet(row) and not is_set(row, "demand"),
        lambda row: (
            re.search(r"(?i)\b(depot|warehouse)\b", name_of(row)) and not is_set(row, "demand")
        ),
    ]
    for way in ways:
        if found := {row.number for row in table.rows if way(row)}:
            if way is ways[-1] and len(found) > 1 and "demand" not in table.columns:
                break  # One of them may be a customer with such a name.
            return found
    raise overnight.BadInput(
        "nothing says which row is the depot: write 'depot' in a column named 'type', "
        "or set depot=NAME",
        option="--param",
    )


def _is_marked_depot(row: Row) -> bool:
    return row.read("depot", _flag, False) or keyword(row.cell("type")) == "depot"


def _flag(cell: Cell) -> bool:
    try:
        return keyword(cell) == "depot" or yes(cell)
    except Unreadable:
        raise Unreadable("write yes or no; a stop cannot be tied to one depot") from None


def _is_depot_like(row: Row, *, needs_fleet: bool) -> bool:
    if keyword(row.cell("type")) not in DEPOT_LIKE_TYPES or is_set(row, "demand"):
        return False
    return has_fleet(row) or not needs_fleet


def is_set(row: Row, heading: str) -> bool:
    """Whether a cell holds anything but zero."""
    return bool(row.text(heading).strip("0.,:"))


def has_fleet(row: Row) -> bool:
    return is_set(row, "vehicles") or is_set(row, "capacity")
