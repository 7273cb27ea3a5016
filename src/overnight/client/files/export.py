"""Writing jobs' solutions to a folder, one by one as they come, and then `summary.csv`."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from overnight.client.base import BaseClient
from overnight.client.files.formats import Formats, StoredSolution, WriterFailed
from overnight.client.files.outputs import Destination
from overnight.client.notices import about_results
from overnight.client.reports.table import OwnColumns
from overnight.core.errors import printable
from overnight.core.job import State
from overnight.core.model import Written
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.reads import queries
from overnight.ledger.reads.records import JobRecord

SUMMARY_COLUMNS = (
    "name", "state", "score", "feasible", "stopped_by", "late", "attempts", "spent_seconds",
    "file", "error", "id", "version",
)  # fmt: skip


class Note(NamedTuple):
    # What follows the job's name.
    text: str
    kind: Literal["remark", "failure", "warning"]


class Rendering(NamedTuple):
    """All that a job's model has to say of its solution, if it has one."""

    content: Written | None = None
    remarks: Sequence[str] = ()
    failure: str | None = None
    # That of the content, which may be a folder where JSON was expected.
    format: str | None = None


def stored_solution(client: BaseClient, job: JobRecord) -> StoredSolution | None:
    """A job's result or its best so far, ready to be written. None if it has neither."""
    model = client.known_model(job.model)

    def read(tx: Transaction) -> StoredSolution | None:
        if (best := queries.solution(tx, job.id)) is None:
            return None
        params = job.params(queries.batch(tx, job.batch_id))
        return StoredSolution(model, queries.problem(tx, job.id), best.body, params)

    return client.ledger.read(read)


def render(client: BaseClient, job: JobRecord, format: str, is_default: bool) -> Rendering:
    content, failure = None, None
    remarks: Sequence[str] = ()
    if stored := stored_solution(client, job):
        format = stored.default_for(format) if is_default else format
        try:
            content = stored.written_as(format)
        except WriterFailed as error:
            failure = str(error)
        try:
            remarks = stored.remarks()
        except WriterFailed as error:
            failure = failure or str(error)
    return Rendering(content, remarks, failure, format)


class Export:
    """The files, remarks and failures that it records are keyed by job id."""

    def __init__(
        self,
        client: BaseClient,
        folder: Destination,
        format: str | None,
        formats: Formats | None = None,
    ) -> None:
        """With `formats`, only `write` needs the jobs' model."""
        self.folder = folder
        self.files: dict[str, Path] = {}
        self.remarks: dict[str, Sequence[str]] = {}
        # One job whose writer raises must not cost the others their files.
        self.failures: dict[str, str] = {}
        self.about_results: Sequence[str] = ()
        self.notes_file: Path | None = None
        self._client, self._format, self._formats = client, format, formats

    def path_for(self, job: JobRecord) -> Path:
        return self.folder.path_for(job, self.format_of(job))

    def format_of(self, job: JobRecord) -> str:
        return self._formats_of(job).choose(job.format, None if job.is_skipped else self._format)

    def write(self, job: JobRecord) -> None:
        self.add(job, render(self._client, job, self.format_of(job), self._format is None))

    def add(self, job: JobRecord, rendering: Rendering) -> None:
        path = self.folder.path_for(job, rendering.format or self.format_of(job))
        if rendering.content is not None:
            self.folder.write(path, rendering.content, _owner(job, path), _result(job))
            self.files[job.id] = path
        if rendering.remarks:
            self.remarks[job.id] = rendering.remarks
        if rendering.failure:
            self.failures[job.id] = rendering.failure

    def notes_of(self, job: JobRecord) -> Iterator[Note]:
        for remark in self.remarks.get(job.id, ()):
            yield Note(f": {remark}", "remark")
        if job.id in self.failures:
            yield Note(f": {self.failures[job.id]}", "failure")
        if job.state is not State.DONE and job.id in self.files:
            file = self.folder.shown(self.files[job.id])
            yield Note(f" {job.state.verb}: {file} is its best so far, not a result.", "warning")
        elif not job.state.finished and job.id not in self.failures:
            yield Note(f" {job.state.verb}, and has no solution yet.", "warning")

    def finish(self, jobs: Sequence[JobRecord]) -> Path:
        """Tidy up after jobs with no file, and write the notes and the summary. Gives its path."""
        folder, batch = self.folder, jobs[0].batch_id if jobs else ""
        for job in jobs:
            if job.id not in self.files:
                path = self.path_for(job)
                folder.clear(path, _owner(job, path), _result(job), self._formats_of(job).written)
        self.about_results = about_results(self._client, batch)
        notes = [f"{sentence}\n" for sentence in self.about_results]
        notes += [f"{job.name}{note.text}\n" for job in jobs for note in self.notes_of(job)]
        if notes:
            self.notes_file = folder.free_path(folder.notes_name)
            folder.write(self.notes_file, printable("".join(notes)), "notes", batch)
        else:
            folder.withdraw("notes")
        summary = folder.free_path("summary.csv")
        names = {id: folder.shown(file) for id, file in self.files.items()}
        folder.write(summary, summary_csv(jobs, names, self.failures), "summary", batch)
        folder.close()
        return summary

    def _formats_of(self, job: JobRecord) -> Formats:
        return self._formats or Formats.of(self._client.known_model(job.model))


def _owner(job: JobRecord, path: Path) -> str:
    told_apart = (name for name in (path.stem, path.name) if name.endswith(job.id))
    return f"job {next(told_apart, job.name)}"


def _result(job: JobRecord) -> str:
    return f"{job.id} {job.state} {job.score}"


def summary_csv(
    jobs: Sequence[JobRecord], file_names: Mapping[str, str], failures: Mapping[str, str]
) -> bytes:
    """`failures` say why a job's file could not be written."""
    text = io.StringIO()
    table = csv.writer(text)
    own = OwnColumns(jobs, SUMMARY_COLUMNS, with_seed=any(job.variant for job in jobs))
    table.writerow(map(_cell, [*SUMMARY_COLUMNS, *own.names]))
    for job in jobs:
        row = (
            job.name, job.state, job.score, job.feasible, job.stopped_by, job.late,
            job.attempts, round(job.spent, 2), file_names.get(job.id),
            job.error or failures.get(job.id), job.id, job.version, *own.values(job),
        )  # fmt: skip
        table.writerow(map(_cell, row))
    # Without the mark, Excel takes a CSV for the machine's legacy encoding.
    data = text.getvalue()
    return data.encode("utf-8" if data.isascii() else "utf-8-sig")


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return _not_a_formula("" if value is None else str(value))


def _not_a_formula(cell: str) -> str:
    """A spreadsheet must not take a cell for a formula. A negative number is still a number."""
    is_formula = cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula and not re.fullmatch(r"-[\d.]+(e[-+]\d+)?", cell) else cell
