"""`summary.csv`: a row for each job."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Mapping

from overnight.ledger.reads.records import JobRecord

SUMMARY_COLUMNS = (
    "name", "state", "score", "feasible", "stopped_by", "late", "attempts", "spent_seconds",
    "file", "error", "id", "version",
)  # fmt: skip


def summary_csv(jobs: Iterable[JobRecord], file_names: Mapping[str, str]) -> bytes:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(SUMMARY_COLUMNS)
    for job in jobs:
        row = (
            job.name, job.state, job.score, _flag(job.feasible), job.stopped_by, _flag(job.late),
            job.attempts, round(job.spent, 2), file_names.get(job.id), job.error, job.id,
            job.version,
        )  # fmt: skip
        table.writerow(_inert("" if cell is None else str(cell)) for cell in row)
    # Without the mark, Excel takes a CSV for the machine's legacy encoding.
    data = text.getvalue()
    return data.encode("utf-8" if data.isascii() else "utf-8-sig")


def _flag(value: bool | None) -> str | None:
    return None if value is None else str(value).lower()


def _inert(cell: str) -> str:
    """A spreadsheet must not take a cell for a formula. A negative number is still a number."""
    is_formula = cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula and not re.fullmatch(r"-[\d.]+(e[-+]\d+)?", cell) else cell
