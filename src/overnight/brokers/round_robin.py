"""Orders queues so that a long one cannot starve the rest."""

from __future__ import annotations

from collections.abc import Sequence


class Turns:
    def __init__(self) -> None:
        self._served: dict[str, int] = {}
        self._count = 0

    def order(self, queues: Sequence[str]) -> list[str]:
        return sorted(dict.fromkeys(queues), key=lambda queue: self._served.get(queue, 0))

    def served(self, queue: str) -> None:
        self._count += 1
        self._served[queue] = self._count
