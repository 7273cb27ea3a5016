"""Running a broker: on the first free store, on the only store, or on none."""

from __future__ import annotations

import itertools
import secrets
import socket
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from overnight.activemq import jvm
from overnight.activemq.addresses import (
    AMQP_PORT,
    OPENWIRE_PORT,
    PASSWORD_VARIABLE,
    USER_VARIABLE,
    Account,
    is_loopback,
    login,
)
from overnight.activemq.claims import Holder, claim
from overnight.activemq.installation import Installation
from overnight.activemq.stores import NOTE, Note, Store, check_volume, stores_in
from overnight.core.errors import OvernightError, UsageError

STANDBY_POLL_SECONDS = 1


class Mode(StrEnum):
    SPLIT = "split"
    SINGLE = "single"
    MEMORY = "memory"


class _StoreLocked(OvernightError):
    """A broker that takes no claim got to the store first."""


class _StoreUnreadable(OvernightError):
    pass


@dataclass(frozen=True)
class Broker:
    mode: Mode = Mode.SPLIT
    volume: Path | None = None
    listen: str = "127.0.0.1"
    port: int = OPENWIRE_PORT
    amqp_port: int | None = AMQP_PORT
    peers: list[str] = field(default_factory=list)
    account: Account | None = None
    say: Callable[[str], None] = print

    def __post_init__(self) -> None:
        if self.volume is None and self.mode != Mode.MEMORY:
            raise UsageError("name the directory that holds the stores, or pass --mode memory")
        if self.peers and self.mode == Mode.SINGLE:
            raise UsageError("--mode single runs one broker, which has no --peer")
        if not is_loopback(self.listen) and not self.account:
            raise UsageError(
                f"listening on {self.listen} lets other machines in, so it needs credentials: "
                f"set {USER_VARIABLE} and {PASSWORD_VARIABLE}"
            )

    def run(self, installation: Installation) -> None:
        """Returns only by an exception, such as KeyboardInterrupt."""
        if self.amqp_port is not None:
            installation.require_amqp()
        if self.volume is None or self.mode == Mode.MEMORY:
            self._serve(installation, secrets.token_hex(3), None)
            return
        if not self.volume.exists():  # If it is a file, the check has better words.
            self.volume.mkdir(parents=True, exist_ok=True)
        check_volume(self.volume)
        for store in self._choices(self.volume):
            with claim(store, Holder.BROKER) as free:
                if free and self._is_usable(store):
                    self._serve_store(installation, store)

    @property
    def _owner(self) -> str:
        return f"{socket.gethostname()}:{self.port}"

    def _choices(self, volume: Path) -> Iterator[Store]:
        if self.mode == Mode.SINGLE:
            yield (only := Store.numbered(volume, 1))
            self.say(f"{only.name} is in use; standing by until it is free")
            while True:
                time.sleep(STANDBY_POLL_SECONDS)
                yield only
        # A broker that restarts goes back to its own store, and any store comes before a new one.
        existing = stores_in(volume)
        yield from sorted(existing, key=lambda store: store.note().owner != self._owner)
        numbered = (Store.numbered(volume, number) for number in itertools.count(1))
        yield from (store for store in numbered if store not in existing)

    def _is_usable(self, store: Store) -> bool:
        note = store.note()
        if note.unreadable and note.fingerprint == store.fingerprint():
            reason = f"{'; '.join(note.reasons)}. To try it again, remove its {NOTE}"
            self._skip(store, reason)
            return False
        return True

    def _skip(self, store: Store, reason: str) -> None:
        if self.mode == Mode.SINGLE:
            raise OvernightError(f"cannot use {store.path}: {reason}")
        self.say(f"passing over {store.name}: {reason}")

    def _serve_store(self, installation: Installation, store: Store) -> None:
        is_new = not store.kahadb.is_dir()
        store.kahadb.mkdir(parents=True, exist_ok=True)
        # Two volumes may each have a split-1, and a mesh tells brokers apart by name.
        name = store.note().broker_name or f"{store.name}-{secrets.token_hex(3)}"
        store.write(Note(broker_name=name, owner=self._owner))
        try:
            self._serve(installation, name, store)
        except (_StoreLocked, _StoreUnreadable) as error:
            if is_new:  # The fault is the volume's, and the next store would fare no better.
                raise OvernightError(f"cannot start a broker on {store.path}: {error}") from None
            if isinstance(error, _StoreUnreadable):
                self._skip(store, f"it cannot be read ({error})")

    def _serve(self, installation: Installation, name: str, store: Store | None) -> None:
        settings: dict[str, object] = {
            "name": name,
            "listen": self.listen,
            "port": self.port,
            "amqp_port": self.amqp_port,
            "mesh": None if self.mode == Mode.SINGLE else True,
            "peer": self.peers,
            **login(self.account),
        }
        if store:
            schedulers = [*store.schedulers(), store.kahadb.parent / "scheduler"]
            settings |= {"kahadb": store.kahadb, "scheduler": schedulers[0]}
        with jvm.running(installation, "Broker", settings) as java:
            for event in java.events():
                self._handle(event, store)
            raise OvernightError(f"the broker stopped: {java.describe_exit()}")

    def _handle(self, event: jvm.Event, store: Store | None) -> None:
        match event:
            case {"event": "ready", "version": version, "port": port, "amqp_port": amqp_port}:
                host = f"[{self.listen.strip('[]')}]" if ":" in self.listen else self.listen
                urls = f"tcp://{host}:{port}" + (f" amqp://{host}:{amqp_port}" * bool(amqp_port))
                where = f"on {store.name}" if store else "in memory, keeping nothing"
                self.say(f"ActiveMQ {version} is ready {where}: {urls}")
            case {"event": "peers", "names": names}:
                self.say(f"meshed with {', '.join(names.split()) or 'no other broker'}")
            case {"event": "silent", "address": address}:
                self.say(f"no link to the peer at {address}; still trying")
            case {"event": "unbound", "address": address, "reason": reason}:
                raise UsageError(
                    f"cannot listen on {address} ({reason}). "
                    "Brokers on one machine each need their own --port and --amqp-port"
                )
            case {"event": "locked", "reason": reason}:
                raise _StoreLocked(reason)
            case {"event": "unreadable", "reason": reason}:
                raise _StoreUnreadable(reason)
            case {"event": "failed", "reason": reason}:
                raise OvernightError(f"the broker stopped: {reason}")
