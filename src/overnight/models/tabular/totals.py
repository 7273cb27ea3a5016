"""Rows that add up a list of things, such as rooms or vehicles, and are none of them."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from contextlib import suppress

from overnight.models.tabular.cells import Unreadable, keyword, plain, tidy
from overnight.models.tabular.numbers import number
from overnight.models.tabular.table import Row, Table

_SURE = re.compile("(sub|grand)?totals?")
# Some of these are names too, so the row must also add up.
_LIKELY = re.compile(
    r"total\w*|sum|summ[ae]|suma|som|somm[ae]|(ins)?gesamt\w*|ergebnis|totaal|ialt|yhteensä|razem"
    r"|celkem|összesen|toplam|итого|всего|合計|合计|总计"
)


def without_totals(table: Table, rows: Sequence[Row]) -> list[Row]:
    """A total is named in a remark, and so is a row that may be one."""
    kept: list[Row] = []
    totals, doubtful = [], []
    for row in rows:
        labels = [keyword(cell) for cell in row.cells if re.search(r"[^\W\d]", plain(cell))]
        is_said = len(labels) == 1 and _LIKELY.fullmatch(labels[0])
        is_last = row is rows[-1] and len(labels) <= 1
        adds_up = is_last and _adds_up(row, kept)
        # A row of numbers alone is a total only if it has no name, such as room 12.
        is_unlabelled = not labels and not tidy(row.at(min(table.columns.values(), default=0)))
        if (is_said and _SURE.fullmatch(labels[0])) or (adds_up and (is_said or is_unlabelled)):
            totals.append(row.number)
        else:
            doubtful += [row.number] * bool(adds_up and labels)
            kept.append(row)
    where = f" of sheet '{table.sheet.name}'" if table.sheet.name else ""
    table.notes.remark(f"Left out, as a total: row {{}}{where}.", totals)
    table.notes.remark(f"Row {{}}{where} is read, but may be a total of those above it.", doubtful)
    return kept


def _adds_up(row: Row, above: Sequence[Row]) -> bool:
    """Whether any of its numbers is the sum of two or more in its column."""
    for at, cell in enumerate(row.cells):
        with suppress(Unreadable):
            total = number(cell)
            parts = [number(other.at(at)) for other in above if tidy(other.at(at))]
            if sum(map(bool, parts)) > 1 and math.isclose(sum(parts), total):
                return True
    return False
