"""A ledger for a process that has only a broker, so that its jobs run the same code as any."""

from __future__ import annotations

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "overnight-throwaway-"
_FILE = "ledger.db"


@contextmanager
def temporary_ledger() -> Iterator[Path]:
    """Where to make it. It goes when the block ends or, after a kill, when the next is made."""
    _remove_abandoned()
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as folder, _locked(Path(folder), wait=True):
        yield Path(folder, _FILE)


def _remove_abandoned() -> None:
    # Its owner locks a folder before making the file, so a folder that is just new is not matched.
    for file in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_FILE}"):
        with suppress(OSError), _locked(file.parent, wait=False):
            shutil.rmtree(file.parent)


@contextmanager
def _locked(folder: Path, *, wait: bool) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)
