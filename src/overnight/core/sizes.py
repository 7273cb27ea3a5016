"""What a job takes while it runs: cores, memory and licences."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from overnight.core.errors import UsageError
from overnight.core.limits import Limits

# As a number of cores: whatever is free, and at least one.
ANY_CORES = 0
MAX_CORES = 4096
MAX_LICENCES = 1_000_000
MAX_NAME_LENGTH = 64
NO_PROJECT = ""


@dataclass(frozen=True)
class Size:
    cores: int = 1
    # In bytes.
    memory: int = 0
    # How many of each licence.
    needs: Mapping[str, int] = field(default_factory=dict)
    # A composite's own steps only split and merge, so a batch's `cores` is not for them.
    is_composite: bool = False

    @property
    def least_cores(self) -> int:
        return self.cores or 1


class Profile(NamedTuple):
    """What a batch asks for each of its jobs. None leaves it to the model."""

    project: str = NO_PROJECT
    cores: int | None = None
    memory: int | None = None

    @property
    def key(self) -> str:
        """As it is stored. Jobs wait in one line only if theirs are the same."""
        return json.dumps(self, ensure_ascii=False) if self != Profile() else ""

    @staticmethod
    @lru_cache(maxsize=1024)
    def of_key(key: str) -> Profile:
        return Profile(*json.loads(key)) if key else Profile()

    def size(self, declared: Size) -> Size:
        if self.cores is None and self.memory is None:
            return declared
        cores = declared.cores if self.cores is None or declared.is_composite else self.cores
        return Size(cores, self.memory or declared.memory, declared.needs, declared.is_composite)


def read_cores(given: object) -> int:
    text = str(given).strip().lower()
    if text == "any":
        return ANY_CORES
    if not (re.fullmatch(r"[0-9]{1,9}", text) and 1 <= int(text) <= MAX_CORES):
        raise UsageError(
            f"cores must be a whole number from 1 to {MAX_CORES:,}, or 'any', not {given!r:.40}"
        )
    return int(text)


def read_memory(given: str | int) -> int:
    return Limits.read(memory=given).memory or 0


def read_needs(given: object) -> dict[str, int]:
    if not isinstance(given, Mapping):
        raise UsageError(
            f'needs gives a number for each licence, as in needs={{"gurobi": 1}}, not {given!r:.40}'
        )
    needs: dict[str, int] = {}
    for name, count in given.items():
        if type(count) is not int or not 1 <= count <= MAX_LICENCES:
            raise UsageError(
                f"needs: {name} must be a whole number from 1 to {MAX_LICENCES:,}, "
                f"not {count!r:.40}"
            )
        if (name := read_name(name, "licence")) in needs:
            raise UsageError(f"needs: {name} is named twice")
        needs[name] = count
    return needs


def read_name(given: object, kind: str) -> str:
    """In lower case, so that `Gurobi` cannot slip past a limit on `gurobi`."""
    name = given.strip().lower() if isinstance(given, str) else ""
    if not re.fullmatch(rf"\w[\w .@/+-]{{0,{MAX_NAME_LENGTH - 1}}}", name):
        raise UsageError(
            f"{given!r:.80} cannot name a {kind}: use up to {MAX_NAME_LENGTH} letters, digits, "
            "dots, dashes and underscores"
        )
    return name
