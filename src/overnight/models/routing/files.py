"""Which files are routing's, and which reader a file of routes needs."""

from __future__ import annotations

import re
from itertools import islice

import pydantic

import overnight
from overnight.models.routing.columns import has_coordinates
from overnight.models.routing.problem import Problem, Solution
from overnight.models.routing.sheet import find_sheet
from overnight.models.routing.sol_format import read_sol
from overnight.models.routing.tables import read_routes_csv

_HEAD_BYTES = 64 * 1024
_ROWS_LOOKED_AT = 5


def recognize(source: overnight.Source) -> bool:
    if source.format in ("csv", "tsv"):
        # Lenient, so that a file in another encoding gets the reader's message about that.
        head = source.data[:_HEAD_BYTES].decode("utf-8-sig", errors="replace")
        return _lists_places(head)
    if source.format == "json" and re.search(rb'"(depots|stops)"\s*:', source.data):
        try:
            document = source.json()
        except overnight.BadInput:
            return b'"depots"' in source.data
        return isinstance(document, dict) and ("depots" in document or "stops" in document)
    return source.format == "vrp"


def _lists_places(text: str) -> bool:
    """Numbers must follow the header: a timetable's row may well name two groups X and Y."""
    if (sheet := find_sheet(text, has_coordinates)) is None:
        return False
    columns = [at for at, cell in enumerate(sheet.header) if cell.casefold() in ("x", "y")]
    try:
        rows = [dict(enumerate(row)) for _, row in islice(sheet.rows, _ROWS_LOOKED_AT)]
    except overnight.BadInput:
        return True
    numeric = (all(re.match(r"\W*\d", row.get(at, "")) for at in columns) for row in rows)
    return sheet.starts_file or len(columns) != 2 or any(numeric)


def read_solution(problem: Problem, source: overnight.Source) -> Solution:
    if source.format in ("csv", "tsv"):
        return read_routes_csv(problem, source)
    if source.format not in ("json", "vrp"):
        return read_sol(problem, source)
    document = source.json() if source.format == "json" else None
    if not isinstance(document, dict) or "routes" not in document:
        raise overnight.BadInput("no routes here: give a file of them", option="--solution")
    try:
        return Solution.model_validate(document)
    except pydantic.ValidationError as error:
        faults = ((".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors())
        raise overnight.BadInput.of(faults) from None
