"""What one attempt printed, bounded: its beginning and its end."""

from __future__ import annotations

from overnight.core.errors import printable

HEAD_BYTES = 16 * 1024
TAIL_BYTES = 48 * 1024


class JobLog:
    def __init__(self) -> None:
        self.size = 0
        self._head, self._tail = b"", b""

    def add(self, data: bytes) -> None:
        self.size += len(data)
        room = HEAD_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-TAIL_BYTES:]

    def text(self) -> str:
        left_out = self.size - len(self._head) - len(self._tail)
        gap = f"\n[... {left_out:,} bytes left out ...]\n".encode() if left_out else b""
        return printable((self._head + gap + self._tail).decode(errors="replace"))
