"""Which code a model is: its version, the source files behind that, and bundles of them."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from overnight.versions import libraries
from overnight.versions.imports import files_behind
from overnight.versions.sources import Sources, pinned

if TYPE_CHECKING:
    from overnight.core.model import AnyModel

__all__ = ["Sources", "pinned", "version_of"]

_DIGITS = 10


def version_of(model: AnyModel, sources: Sources) -> str | None:
    """The declared version, or the distribution's, or else a digest. None for a model in no file.

    Files are read through `sources`, which afterwards knows what to watch.
    """
    if model.file and not model.file.startswith(libraries.OVERNIGHT):
        sources.watch(model.file)
    if declared := model.options.get("version"):
        return declared
    if not (model.file and (sources.has(model.file) or Path(model.file).is_file())):
        return None
    if record := libraries.record_of(model.file):
        # Installing again replaces it.
        sources.watch(str(record))
        return record.parent.name.removesuffix(".dist-info")
    if model.file not in sources.digests:
        sources.digests[model.file] = _digest(files_behind(model.file, sources))
    return sources.digests[model.file]


def _digest(files: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    # Without their folders, so that a copy on another machine has the same version.
    for name, text in sorted((Path(file).name, text) for file, text in files.items()):
        if text.strip():
            digest.update(repr((name, len(text))).encode() + text)
    return digest.hexdigest()[:_DIGITS]
