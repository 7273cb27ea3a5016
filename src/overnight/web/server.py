"""Opening the port, starting the server and shutting it down."""

from __future__ import annotations

import errno
import logging
import os
import socket
from collections.abc import Callable

import uvicorn

from overnight.core.errors import UsageError
from overnight.web.app import create_app
from overnight.web.pages.rendering import compile_templates
from overnight.web.pages.start import demos_of
from overnight.web.processes.pool import TaskOptions
from overnight.web.service import Service

# Requests in flight get this long. The workers hand their jobs back meanwhile.
SHUTDOWN_SECONDS = 3


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        listener = socket.create_server(address, family=family, backlog=1024)
    except socket.gaierror as error:
        raise UsageError(f"cannot listen on {host}: {error.strerror}") from None
    except UnicodeError:
        raise UsageError(f"cannot listen on '{host}': it is no name or address") from None
    except OSError as error:
        advice = ". Choose another with --port" if error.errno == errno.EADDRINUSE else ""
        cause = os.strerror(error.errno or 0).lower()
        raise UsageError(f"cannot listen on {host}, port {port}: {cause}{advice}") from None
    # Connections inherit it. asyncio would leave it off here, and every answer would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


class Server(uvicorn.Server):
    def __init__(self, service: Service, on_ready: Callable[[], object] = lambda: None) -> None:
        self._service, self._on_ready = service, on_ready
        super().__init__(
            uvicorn.Config(
                create_app(service),
                lifespan="off",
                ws="none",
                log_config=None,
                log_level=logging.WARNING,
                access_log=False,
                server_header=False,
                timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            )
        )

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # Done now, so that the first visitor does not wait for them.
        compile_templates()
        await demos_of(self._service, TaskOptions("views"))
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # An event stream never ends by itself.
        self._service.feed.close()
        if self._service.autoscaler:
            self._service.autoscaler.stop()
        await super().shutdown(sockets)
