"""`GET /healthz`, which fails once the supervisor's loop has stalled.

The loop keeps running through an outage of the ledger, and whatever a model does. Neither is
a reason to restart a worker: that would throw away search that could not be saved yet.
"""

from __future__ import annotations

import socket
import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from overnight.core.errors import UsageError

STALL_SECONDS = 120.0
PATH = "/healthz"


class Liveness:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._ticked_at: float | None = None

    def __call__(self, busy: int) -> None:
        self._ticked_at = self._clock()

    @property
    def stalled(self) -> bool:
        return self._ticked_at is not None and self._clock() - self._ticked_at > STALL_SECONDS

    def serve(self, host: str, port: int) -> ThreadingTCPServer:
        liveness = self

        class Probe(BaseHTTPRequestHandler):
            timeout = 5

            def do_GET(self) -> None:
                status = HTTPStatus.SERVICE_UNAVAILABLE if liveness.stalled else HTTPStatus.OK
                self.send_response(status if self.path == PATH else HTTPStatus.NOT_FOUND)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_: object) -> None:
                """A line for each probe would drown the worker's own."""

        # HTTPServer would first wait for the address's name, from a DNS that may be slow.
        class Server(ThreadingTCPServer):
            allow_reuse_address = daemon_threads = True
            address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        try:
            server = Server((host, port), Probe)
        except OSError as error:
            raise UsageError(f"cannot answer probes at {host}:{port}: {error.strerror}") from None
        threading.Thread(target=server.serve_forever, name="liveness", daemon=True).start()
        return server
