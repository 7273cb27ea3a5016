"""Published code: a model's own files in one zip archive, named by its digest.

The archive holds `manifest.json`, and the files under `code/`. It is not compressed, so the same
files always give the same bytes, and a small archive cannot unpack to a large one.
"""

from __future__ import annotations

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from overnight.core.errors import UsageError
from overnight.core.units import show_size

MAX_BYTES = 16 * 2**20
MAX_FILES = 2000
# With the names and headers of the files.
MAX_ARCHIVE_BYTES = MAX_BYTES + 4 * 2**20
_MANIFEST, _CODE = "manifest.json", "code/"
_EXECUTABLE = 0o100 << 16


@dataclass(frozen=True)
class Manifest:
    """How to import the model. Paths are relative to the archive's `code/`."""

    module: str
    attribute: str
    file: str
    # The folders to import from.
    roots: Sequence[str]
    # The version of each file that defines a model, so that no worker works it out differently.
    digests: Mapping[str, str]


@dataclass(frozen=True)
class File:
    data: bytes = field(repr=False)
    is_executable: bool = False


@dataclass(frozen=True)
class Bundle:
    digest: str
    body: bytes = field(repr=False)

    def __str__(self) -> str:
        return "the published code"

    @classmethod
    def of(cls, manifest: Manifest, files: Mapping[str, File]) -> Bundle:
        check_size(len(files), sum(len(file.data) for file in files.values()))
        entries = {_CODE + _checked(name): file for name, file in sorted(files.items())}
        entries[_MANIFEST] = File(json.dumps(asdict(manifest), sort_keys=True).encode())
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for name, file in entries.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o644 << 16 | _EXECUTABLE * file.is_executable
                archive.writestr(entry, file.data)
        return cls(hashlib.sha256(body := buffer.getvalue()).hexdigest(), body)

    def unpack(self, folder: Path) -> tuple[Manifest, list[Path]]:
        """Write the files into a new folder. Nothing is written unless all of them may be."""
        if hashlib.sha256(self.body).hexdigest() != self.digest:
            raise UsageError(f"{self} is damaged: its digest is wrong. Publish it again")
        try:
            manifest, files = self._read()
            for name, file in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                # Where names ignore case, two files may have one name.
                (folder / name).touch(0o700 if file.is_executable else 0o600, exist_ok=False)
                (folder / name).write_bytes(file.data)
        except Exception as error:
            raise UsageError(f"{self} cannot be unpacked: {error!s:.300}") from None
        return manifest, [folder / name for name in files]

    def _read(self) -> tuple[Manifest, dict[str, File]]:
        with zipfile.ZipFile(io.BytesIO(self.body)) as archive:
            entries = [entry for entry in archive.infolist() if entry.filename != _MANIFEST]
            check_size(len(entries), sum(entry.file_size for entry in entries))
            if any(entry.compress_type for entry in archive.infolist()):
                raise UsageError("it is compressed")
            manifest = Manifest(**json.loads(archive.read(_MANIFEST)))
            files = {
                _checked(entry.filename.removeprefix(_CODE)): File(
                    archive.read(entry), bool(entry.external_attr & _EXECUTABLE)
                )
                for entry in entries
            }
        for name in (manifest.file, *manifest.digests, *(r for r in manifest.roots if r != ".")):
            _checked(name)
        return manifest, files


def check_size(files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        raise UsageError(
            f"published code may have {MAX_FILES:,} files and {show_size(MAX_BYTES)} at most. "
            "Put libraries and large data on the workers"
        )


def _checked(name: str) -> str:
    if not name.isprintable() or {"", ".", ".."} & {*name.split("/")}:
        raise UsageError(f"{name!r:.200} cannot name a published file")
    return name
