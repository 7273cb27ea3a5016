"""A large split's parts, on their way from the slot to the ledger without the supervisor's loop."""

from __future__ import annotations

import os
import pickle
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from overnight.core.job import Child
from overnight.core.outcomes import Children

MOST_BYTES_IN_A_MESSAGE = 2**20
MOST_PARTS_IN_A_MESSAGE = 1000


class PartsFile:
    def __init__(self, parts: Children) -> None:
        descriptor, self._path = tempfile.mkstemp(dir=os.environ["OVERNIGHT_SLOT"])
        with os.fdopen(descriptor, "wb") as file:
            for part in parts:
                pickle.dump(part, file, pickle.HIGHEST_PROTOCOL)
        self._count = len(parts)
        self._file: BinaryIO | None = None

    def take_over(self) -> None:
        """In the supervisor. From now on, the parts outlast the slot and its folder."""
        self._file = Path(self._path).open("rb")  # noqa: SIM115
        Path(self._path).unlink()

    def close(self) -> None:
        if self._file:
            self._file.close()

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Child]:
        assert self._file
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))


def for_sending(parts: Children) -> Children:
    is_large = len(parts) > MOST_PARTS_IN_A_MESSAGE
    is_large = is_large or sum(len(part.problem) for part in parts) > MOST_BYTES_IN_A_MESSAGE
    return PartsFile(parts) if is_large else parts
