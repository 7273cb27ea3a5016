"""What Overnight wrote in a folder of results, so that it can tell its own files from a user's."""

from __future__ import annotations

import fcntl
import hashlib
import json
import secrets
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

NAME = ".overnight-files"


class Entry(NamedTuple):
    # From the folder.
    file: str
    # What the file belongs to, in whichever run and format: a job's name, or the summary.
    owner: str
    # Which of that owner's results it shows.
    result: str
    digest: str


class Manifest:
    """A line for each file, added as it is written. Several commands may share it.

    Losing it loses no file: one that it does not list is taken for the user's.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries: dict[str, Entry] = {}
        self._owned = defaultdict[str, set[str]](set)
        # The first line changes when the file is rewritten, so that it is then read afresh.
        self._first_line, self._read_to = b"", 0
        self._file: IO[bytes]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other commands out of the folder. The other methods need it."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / NAME).open("a+b") as self._file:
            # Some network file systems have no locks.
            with suppress(OSError):
                fcntl.flock(self._file, fcntl.LOCK_EX)
            self._catch_up()
            yield
            self._file.flush()
            self._read_to = self._file.tell()

    def entries_of(self, owner: str) -> list[Entry]:
        entries = (self._entries[file] for file in sorted(self._owned[owner]))
        return [entry for entry in entries if entry.owner == owner]

    def is_untouched(self, path: Path) -> bool:
        """Whether Overnight wrote the file, and nobody has changed it since."""
        entry = self._entries.get(self._relative(path))
        return entry is not None and path.is_file() and entry.digest == _digest(path.read_bytes())

    def add(self, path: Path, owner: str, result: str, content: bytes) -> None:
        entry = Entry(self._relative(path), owner, result, _digest(content))
        self._note(entry)
        self._file.write(_line(entry))

    def compact(self) -> None:
        """Keep one line for each file that is still there."""
        self._start_afresh()
        kept = (entry for entry in self._entries.values() if (self._folder / entry.file).exists())
        self._file.writelines(map(_line, kept))

    def _catch_up(self) -> None:
        self._file.seek(0)
        if not (first := self._file.readline()):
            self._start_afresh()
        elif first == self._first_line:
            self._file.seek(self._read_to)
        else:
            self._first_line = first
        for line in self._file:
            # A command that was killed may have left half a line.
            with suppress(ValueError, TypeError):
                entry = Entry(*map(str, json.loads(line)))
                if not (Path(entry.file).is_absolute() or ".." in Path(entry.file).parts):
                    self._note(entry)

    def _start_afresh(self) -> None:
        self._first_line = f"What Overnight wrote here ({secrets.token_hex(8)})\n".encode()
        self._file.truncate(0)
        self._file.seek(0)
        self._file.write(self._first_line)

    def _note(self, entry: Entry) -> None:
        self._entries[entry.file] = entry
        self._owned[entry.owner].add(entry.file)

    def _relative(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()


def _line(entry: Entry) -> bytes:
    return json.dumps(entry).encode() + b"\n"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
