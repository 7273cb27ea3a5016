"""A slot's end of the socket to its supervisor."""

from __future__ import annotations

import os
import select
import socket
import threading
from typing import Any

from overnight.worker import protocol


class Channel:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._socket = socket.socket(fileno=descriptor)
        self._unread = bytearray()
        self._readable = select.poll()
        self._readable.register(descriptor, select.POLLIN)
        self._sending = threading.Lock()

    def send(self, *messages: object) -> None:
        data = b"".join(map(protocol.encode, messages))
        with self._sending:
            self._socket.sendall(data)

    def receive(self, timeout: float | None = None) -> Any:
        """The next message, or None after the timeout. Without a supervisor, the slot exits."""
        while (message := protocol.take(self._unread)) is None:
            # Asked even with no timeout, as a blocked `recv` wakes whenever the supervisor reads.
            if not self._readable.poll(timeout and 1000 * timeout):
                return None
            try:
                chunk = self._socket.recv(protocol.CHUNK_BYTES)
            except OSError:
                chunk = b""
            if not chunk:
                os._exit(0)
            self._unread += chunk
        return message
