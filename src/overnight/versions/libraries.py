"""Telling the user's own files from Python's, Overnight's and those of installed libraries."""

from __future__ import annotations

import os
import sys
from functools import cache
from pathlib import Path

OVERNIGHT = f"{Path(__file__).parents[1]}{os.sep}"
_PYTHON = f"{Path(os.__file__).parent}{os.sep}"
_LIBRARY_FOLDERS = f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}"


def is_own(file: str) -> bool:
    """A package that is installed as editable is the user's own."""
    if file.startswith((_PYTHON, OVERNIGHT)) or any(name in file for name in _LIBRARY_FOLDERS):
        return False
    # `pip install --target` puts libraries in any folder.
    return not any(file in _installed_in(folder) for folder in _roots(file))


def is_standard(folder: str) -> bool:
    """Whether this entry of the import path is Python's own."""
    folder += os.sep
    return folder.startswith(_PYTHON) and not any(name in folder for name in _LIBRARY_FOLDERS)


def record_of(file: str) -> Path | None:
    """The list of files of the distribution that installed this one."""
    return next(filter(None, (_installed_in(folder).get(file) for folder in _roots(file))), None)


def _roots(file: str) -> list[str]:
    return [folder for folder in sys.path if folder and file.startswith(folder + os.sep)]


def _installed_in(folder: str) -> dict[str, Path]:
    try:
        return _read_records(folder, Path(folder).stat().st_mtime_ns)
    except OSError:
        return {}


@cache
def _read_records(folder: str, changed_at: int) -> dict[str, Path]:
    return {
        f"{folder}{os.sep}{line.partition(',')[0]}": record
        for record in Path(folder).glob("*.dist-info/RECORD")
        for line in record.read_text(encoding="utf-8").splitlines()
    }
