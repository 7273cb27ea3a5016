"""A folder of results in a zip file, whose bytes can be sent as they come."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path

from overnight.client.files.outputs import Destination, files_of
from overnight.core.model import Written


class Archive(Destination):
    """It starts empty, so it has no earlier run's files to deal with."""

    notes_name = "about/notes.txt"

    def __init__(self) -> None:
        super().__init__(Path(), ())
        self._sink = _Sink()
        self._zip = zipfile.ZipFile(self._sink, "w", zipfile.ZIP_DEFLATED)

    @property
    def waiting(self) -> int:
        """How many bytes `take` would give."""
        return len(self._sink.getbuffer())

    def write(self, path: Path, content: Written, owner: str = "", result: str = "") -> None:
        for file, data in files_of(path, content).items():
            self._zip.writestr(file.as_posix(), data)

    def clear(self, path: Path, owner: str, result: str, formats: Iterable[str]) -> None:
        pass

    def withdraw(self, owner: str) -> None:
        pass

    def close(self) -> None:
        self._zip.close()

    def take(self) -> bytes:
        return self._sink.take()


class _Sink(io.BytesIO):
    def tell(self) -> int:
        """Told of no position, zipfile never goes back to a header that has been sent."""
        raise io.UnsupportedOperation

    def take(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data
