"""Which rows of a CSV file of stops are its depots."""

from __future__ import annotations

import re
from collections.abc import Callable

import overnight
from overnight.models.routing.stop_table import Row, StopTable

# A customer may be one of these too.
_DEPOT_LIKE_TYPES = {"warehouse", "hub", "base"}
_YES = {"yes", "y", "true", "1", "1.0", "x", "depot"}
_NO = {"no", "n", "false", "0", "0.0", ""}


def depot_rows(table: StopTable, named: object) -> set[int]:
    """By the first of these ways that finds any."""
    if named is not None:
        wanted = " ".join(str(named).split()).casefold()
        if not (found := {r.number for r in table.rows if r.name.casefold() == wanted}):
            raise overnight.BadInput(f"no row is named '{named}', which is the param depot")
        return found
    typed = "depot" in map(str.casefold, table.column("type"))
    ways: list[Callable[[Row], object]] = [
        lambda row: _is_marked_depot(table, row) or _is_depot_like(row, needs_fleet=typed),
        lambda row: has_fleet(row) and not _has_demand(row),
        lambda row: re.search(r"(?i)\b(depot|warehouse)\b", row.name) and not _has_demand(row),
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


def _is_marked_depot(table: StopTable, row: Row) -> bool:
    if (flag := row.cells.get("depot", "").casefold()) not in _YES | _NO:
        table.fault(row, "write yes or no; a stop cannot be tied to one depot", "depot")
    return flag in _YES or row.cells.get("type", "").casefold() == "depot"


def _is_depot_like(row: Row, *, needs_fleet: bool) -> bool:
    if row.cells.get("type", "").casefold() not in _DEPOT_LIKE_TYPES or _has_demand(row):
        return False
    return has_fleet(row) or not needs_fleet


def _has_demand(row: Row) -> bool:
    return bool(row.cells.get("demand", "").strip("0.,"))


def fleet_cells(row: Row) -> tuple[str, str]:
    return row.cells.get("vehicles", ""), row.cells.get("capacity", "")


def has_fleet(row: Row) -> bool:
    return any(cell.strip("0.,") for cell in fleet_cells(row))
