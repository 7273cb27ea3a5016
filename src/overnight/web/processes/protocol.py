"""What the server and a model process say to each other."""

from __future__ import annotations

import pickle
import socket
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from overnight.client.base import LedgerAddress
from overnight.web.http.errors import HttpError

_LENGTH_BYTES = 8


@dataclass(frozen=True)
class Load:
    """The first message. It is answered with `ServedModels`."""

    # What followed each `--model`, with the model's name if a process has loaded it before.
    references: Mapping[str, str | None]
    import_path: Sequence[str]


@dataclass(frozen=True)
class Call:
    task: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: Mapping[str, Any]
    address: LedgerAddress
    ticketed: bool
    # False for a process started for this call, or constant edits would restart it for ever.
    check_code: bool = True


@dataclass(frozen=True)
class Progress:
    """The task's time starts again, and is longer by `extra_seconds`."""

    file: str | None = None
    extra_seconds: float = 0


@dataclass(frozen=True)
class Declare:
    """The broker must have this model's queue. It is answered with a `Result`."""

    model: str


@dataclass(frozen=True)
class Logged:
    logger: str
    level: int
    text: str


@dataclass(frozen=True)
class Stale:
    """The code has changed on disk, so the task was not run."""


@dataclass(frozen=True)
class Result:
    value: Any = None
    error: HttpError | None = None

    def get(self) -> Any:
        if self.error:
            raise self.error
        return self.value


def encode(message: object) -> bytes:
    return pickle.dumps(message, pickle.HIGHEST_PROTOCOL)


def send(connection: socket.socket, data: bytes) -> None:
    connection.sendall(len(data).to_bytes(_LENGTH_BYTES))
    connection.sendall(data)


def receive(connection: socket.socket, on_timeout: Callable[[], object] = object) -> Any:
    """Raises EOFError if the other end has gone."""

    def read(size: int) -> bytearray:
        rest = memoryview(data := bytearray(size))
        while rest:
            try:
                count = connection.recv_into(rest)
            except TimeoutError:
                on_timeout()
                continue
            if not count:
                raise EOFError
            rest = rest[count:]
        return data

    return pickle.loads(read(int.from_bytes(read(_LENGTH_BYTES))))
