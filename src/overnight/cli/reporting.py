"""What is said once results have been written."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from overnight.cli import exits, tables
from overnight.cli.terminal import folded, say
from overnight.client.export import Export
from overnight.core.job import State
from overnight.core.units import plural
from overnight.ledger.records import JobRecord


def conclude(export: Export, jobs: Sequence[JobRecord], *, in_ledger: bool = True) -> int:
    """Write the summary, print the closing table, and give the exit status."""
    summary = export.write_summary(jobs)
    tables.print_ended(jobs, in_ledger=in_ledger)
    notes = ((job.name, note) for job in jobs for note in _notes(export, job))
    for names, (note, style) in folded(notes):
        say(names + note, style)
    tables.print_verdict(jobs, in_ledger=in_ledger)
    say(f"Wrote {plural(len(export.files), 'solution')} and {summary.name} to {summary.parent}")
    return exits.SOME_LOST if export.failures else exits.status_of(jobs)


def _notes(export: Export, job: JobRecord) -> Iterator[tuple[str, str]]:
    """What follows the job's name in each of its lines, and the line's style."""
    for remark in export.remarks.get(job.id, ()):
        yield f": {remark}", ""
    if job.id in export.failures:
        yield f": {export.failures[job.id]}", "red"
    if job.state is not State.DONE and job.id in export.files:
        file = export.files[job.id].name
        yield f" {job.state.verb}: {file} is its best so far, not a result.", "yellow"
    elif not job.state.finished:
        yield f" {job.state.verb}, and has no solution yet.", "yellow"
