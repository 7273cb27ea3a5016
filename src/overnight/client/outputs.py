"""The folder of results: which file each job gets, and writing it whole or not at all."""

from __future__ import annotations

import itertools
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from overnight.client.summary import summary_csv
from overnight.core.errors import BadInput, Fault, UsageError
from overnight.core.model import Written
from overnight.ledger.records import JobRecord

LONGEST_STEM_BYTES = 230


def file_name(name: str) -> str:
    """A job's name as the name of a file in one folder, whatever it holds."""
    plain = re.sub(r"[/\\\x00-\x1f]", "_", name)
    plain = plain.encode()[:LONGEST_STEM_BYTES].decode(errors="ignore")
    return plain if plain.strip(".") else "_"


class OutputFolder:
    def __init__(self, folder: Path, inputs: Iterable[Path]) -> None:
        self.folder = folder
        self._inputs = {identity: path for path in inputs if (identity := _identity(path))}
        self._taken: dict[str, str] = {}

    def plan(self, outputs: Iterable[tuple[Path, str]]) -> None:
        """Refuse in advance each (input, format) that would overwrite an input or a result."""
        faults, seen = [], dict[str, Path]()
        for source, format in outputs:
            path = self.folder / f"{file_name(source.stem)}.{format}"
            if _identity(path) in self._inputs:
                cause = f"its result would overwrite the input {path}: choose another --out"
                faults.append(Fault(cause, file=str(source)))
            elif other := seen.get(_key(path)):
                cause = f"its result and that of {other} would both be {path}: rename one"
                faults.append(Fault(cause, file=str(source)))
            seen[_key(path)] = source
        if faults:
            raise BadInput(faults=faults)

    def check_writable(self) -> None:
        """Creates nothing, so that a refused command leaves nothing behind."""
        nearest = next(path for path in (self.folder, *self.folder.parents) if path.exists())
        try:
            with tempfile.TemporaryFile(dir=nearest, buffering=0) as probe:
                probe.write(b"\n")
        except OSError as error:
            raise UsageError(f"cannot write results in {self.folder}: {error.strerror}") from None

    def path_for(self, job: JobRecord, format: str) -> Path:
        """Jobs that share a name are told apart by their ids."""
        path = self.folder / f"{file_name(job.name)}.{format}"
        if self._taken.setdefault(_key(path), job.id) != job.id:
            path = path.with_stem(f"{path.stem}-{job.id}")
        if _identity(path) in self._inputs:
            raise UsageError(f"{path} is an input, and was not overwritten: choose another --out")
        return path

    def write(self, path: Path, content: Written) -> None:
        """A mapping of several files becomes a folder."""
        if isinstance(content, Mapping):
            for name, part in content.items():
                self.write(path.joinpath(*map(file_name, name.split("/"))), part)
            return
        unfinished = path.with_name(f".{path.name}.part")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with unfinished.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(path)
        except OSError as error:
            with suppress(OSError):
                unfinished.unlink()
            raise UsageError(
                f"cannot write {path}: {error.strerror}. The results are safe in the ledger."
            ) from None

    def write_summary(self, jobs: Sequence[JobRecord], files: Mapping[str, Path]) -> Path:
        """`summary.csv`, or the next free name if an input or a result has that one."""
        names = itertools.chain(["summary"], (f"summary-{n}" for n in itertools.count(2)))
        paths = (self.folder / f"{name}.csv" for name in names)
        path = next(
            p for p in paths if _key(p) not in self._taken and _identity(p) not in self._inputs
        )
        self.write(path, summary_csv(jobs, {id: file.name for id, file in files.items()}))
        return path


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name and link of one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _key(path: Path) -> str:
    return path.name.casefold() if sys.platform == "darwin" else path.name
