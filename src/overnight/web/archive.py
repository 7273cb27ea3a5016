"""A folder of results in a zip file, whose bytes can be sent as they come."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from overnight.client.outputs import OutputFolder
from overnight.core.model import Written


class Archive(OutputFolder):
    def __init__(self) -> None:
        super().__init__(Path(), ())
        self._sink = _Sink()
        self._zip = zipfile.ZipFile(self._sink, "w", zipfile.ZIP_DEFLATED)

    @property
    def waiting(self) -> int:
        """How many bytes `take` would give."""
        return len(self._sink.getbuffer())

    def write(self, path: Path, content: Written) -> None:
        if isinstance(content, Mapping):
            super().write(path, content)
        else:
            self._zip.writestr(path.as_posix(), content)

    def take(self) -> bytes:
        return self._sink.take()

    def finish(self) -> bytes:
        self._zip.close()
        return self.take()


class _Sink(io.BytesIO):
    def tell(self) -> int:
        """Told of no position, zipfile never goes back to a header that has been sent."""
        raise io.UnsupportedOperation

    def take(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data
