"""The closing report of `solve` and `results`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from overnight.cli.shared import exits, tables
from overnight.cli.shared.terminal import grouped, say
from overnight.client.files.export import Export
from overnight.client.files.outputs import EARLIER_FOLDER, OutputFolder
from overnight.client.notices import some_names
from overnight.client.records import JobRecord
from overnight.core.units import plural

NOTE_STYLES = {"remark": "", "failure": "red", "warning": "yellow"}


def finish_export(export: Export, jobs: Sequence[JobRecord], *, in_ledger: bool = True) -> int:
    """Write the summary, print the closing table, and give the exit status."""
    summary = export.finish(jobs)
    tables.print_ended(jobs, in_ledger=in_ledger)
    for names, note in grouped((job.name, note) for job in jobs for note in export.notes_of(job)):
        say(names + note.text, NOTE_STYLES[note.kind])
    tables.print_totals(jobs, in_ledger=in_ledger)
    for sentence in export.about_results:
        say(sentence, "yellow")
    notes = f", {export.notes_file.name}" if export.notes_file else ""
    solutions = plural(len(export.files), "solution")
    say(f"Wrote {solutions}{notes} and {summary.name} to {summary.parent}")
    if isinstance(export.folder, OutputFolder):
        _print_earlier_files(export.folder)
    return exits.SOME_FAILED if export.failures else exits.status_of(jobs)


def _print_earlier_files(folder: OutputFolder) -> None:
    def listed(files: Sequence[Path]) -> str:
        return some_names([folder.shown(file) for file in files])

    if moved := folder.moved_aside:
        where = f"that this run did not write to {folder.folder / EARLIER_FOLDER}"
        say(f"Moved {plural(len(moved), 'file')} {where}: {listed(moved)}", "yellow")
    if left := folder.left_alone:
        say(f"Not from this run, and left in {folder.folder}: {listed(left)}", "yellow")
