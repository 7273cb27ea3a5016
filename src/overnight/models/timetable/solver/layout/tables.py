"""The kernel's tables while they are being filled."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from overnight.models.timetable.school import SchoolRule
from overnight.models.timetable.solver.kernel.state import DTYPES, HARD, Now, State, dtype_of


def cost_of(rule: SchoolRule) -> int:
    return HARD if rule.weight is None else rule.weight


class Tables:
    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {"now": np.zeros(1, dtype_of(Now))}
        self._numbers: list[int] = []
        self._ranges: dict[tuple[int, ...], tuple[int, int]] = {}
        # Row 0 is never handed out, so that 0 can stand for no costs.
        self._costs = [np.zeros(1, np.int64)]
        self._cost_rows = 1

    def blank(self, name: str, rows: int) -> NDArray[Any]:
        self.arrays[name] = np.zeros(rows, DTYPES[name])
        return self.arrays[name]

    def fill(self, name: str, rows: Sequence[Any]) -> None:
        self.arrays[name] = np.array(rows, DTYPES[name])

    def columns(self, name: str, fields: str, rows: Sequence[Sequence[int]]) -> None:
        """Set some fields, named in one string, in every row of a table."""
        for field, column in zip(fields.split(), zip(*rows, strict=True), strict=bool(rows)):
            self.arrays[name][field] = column

    def numbers(self, values: Iterable[int]) -> tuple[int, int]:
        """The range of `numbers` that holds these values. Equal lists share one."""
        key = tuple(values)
        if key not in self._ranges:
            self._ranges[key] = (len(self._numbers), len(self._numbers) + len(key))
            self._numbers += key
        return self._ranges[key]

    def listed(self, first: int, stop: int) -> list[int]:
        return self._numbers[first:stop]

    def costs(self, values: NDArray[np.int64]) -> int:
        self._costs.append(values)
        self._cost_rows += len(values)
        return self._cost_rows - len(values)

    def state(self) -> State:
        self.fill("numbers", self._numbers)
        self.arrays["costs"] = np.concatenate(self._costs)
        return State(self.arrays)
