"""One AMQP connection: proton's protocol engine on an asyncio socket.

proton is not thread-safe, so all of this runs on one event loop. TLS is Python's, which checks
certificates and host names against the system's authorities.
"""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import re
import socket
import ssl
from collections.abc import Callable
from typing import Any, cast

import proton

from overnight.brokers.contract import (
    BrokerAway,
    BrokerError,
    NoSuchQueue,
    QueueFull,
    TooLarge,
    Undeliverable,
    new_id,
    warn,
)
from overnight.brokers.url import BrokerUrl, Host

CONNECT_SECONDS = 10
# A broker that sends nothing for this long, not even a heartbeat, counts as gone.
SILENCE_SECONDS = 30
# How long a broker that is still there may take over a question.
ANSWER_SECONDS = 60
FRAME_BYTES = 2**17

_CHECK_THE_PORT = "check the port, and whether it wants amqp:// or amqps://"
_NOT_ALLOWED = "amqp:unauthorized-access"
_FULL, _TOO_LARGE = "amqp:resource-limit-exceeded", "amqp:link:message-size-exceeded"
_MULTICAST = re.compile("Incorrect Routing Type|not configured for queue support")
_TRANSIENT = (
    _FULL,
    # The next link makes the queue again, or is told that it may not.
    "amqp:resource-deleted",
    "amqp:link:detach-forced",
    "amqp:connection:forced",
)
_DESTINATION_KINDS = {"queue": "queue", "topic": "topic", "temp-queue": "temporary-queue"}


class Connection(asyncio.Protocol):
    def __init__(self, url: BrokerUrl, host: Host) -> None:
        self._url = url
        self._socket: asyncio.Transport | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._changed = asyncio.Event()
        self._link_names = map(str, itertools.count())
        # Why the connection ended, once it has.
        self.failure: tuple[type[BrokerError], str] | None = None
        # The addresses that took no message when last tried.
        self.full: set[str] = set()
        self.has_hung_up = False

        self._amqp = proton.Connection()
        self._amqp.container, self._amqp.hostname = f"overnight-{new_id()}", host.name
        if url.user:
            self._amqp.user, self._amqp.password = url.user, url.password
        self._engine: Any = proton.Transport()
        self._engine.idle_timeout, self._engine.max_frame_size = SILENCE_SECONDS, FRAME_BYTES
        self._sasl = self._engine.sasl()
        self._sasl.allow_insecure_mechs = True
        self._sasl.allowed_mechs("PLAIN" if url.user else "ANONYMOUS")
        self._engine.bind(self._amqp)
        self._amqp.open()
        self._session = self._amqp.session()
        self._session.open()

    @classmethod
    async def open(cls, url: BrokerUrl, tls: ssl.SSLContext | None) -> Connection:
        """Connect to the first of the URL's hosts that answers."""
        causes = []
        for host in url.hosts:
            connection = cls(url, host)
            try:
                async with asyncio.timeout(CONNECT_SECONDS):
                    await connection._handshake(host, tls)
                return connection
            except ssl.SSLCertVerificationError as error:
                raise BrokerError(
                    f"the certificate of the broker at {host} is not trusted: "
                    f"{error.verify_message}. To name your own authority, add ?ca=FILE to the URL"
                ) from None
            except (OSError, UnicodeError, BrokerAway) as error:
                connection.abort()
                causes.append(_cause(error))
        raise BrokerAway(f"cannot reach the broker at {url}: {'; '.join(dict.fromkeys(causes))}")

    async def _handshake(self, host: Host, tls: ssl.SSLContext | None) -> None:
        await asyncio.get_running_loop().create_connection(lambda: self, *host, ssl=tls)
        await self.until(lambda: self._session.state & proton.Endpoint.REMOTE_ACTIVE)

    @property
    def is_classic(self) -> bool:
        return bool((self._amqp.remote_properties or {}).get("product") == "ActiveMQ")

    async def until(
        self, condition: Callable[[], object], *links: Any, timeout: float | None = None
    ) -> bool:
        """Send what is pending, and wait for `condition`. False if the time ran out first."""
        self.flush()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition():
                    self._check(links)
                    await self._changed.wait()
                return True
        return False

    async def expect(self, condition: Callable[[], object], *links: Any) -> None:
        """Like `until`, for what a working broker does at once."""
        if not await self.until(condition, *links, timeout=ANSWER_SECONDS):
            self.give_up()

    def give_up(self) -> None:
        self._fail(BrokerAway, f"the broker at {self._url} has stopped answering")
        self._check(())

    async def sender(self, address: str | None) -> Any:
        """A link that sends to an address or, without one, to the transaction coordinator."""
        link = self._session.sender(next(self._link_names))
        if address is None:
            link.target.type = proton.Terminus.COORDINATOR
            link.target.capabilities.put_object(proton.symbol("amqp:local-transactions"))
        else:
            self._set_address(link.target, address)
        return await self._attach(link, address, lambda: link.remote_target)

    async def receiver(self, queue: str | None, *, browse: bool = False) -> Any:
        """A link, as yet without credit, from a queue or else from a new temporary one."""
        try:
            return await self._receiver(queue, queue, browse)
        except Undeliverable as error:
            if not (queue and _MULTICAST.search(str(error))):
                raise
        # Artemis made the address a topic, for a subscriber that did not ask for a queue. Given
        # the full name, it adds our queue beside the subscriptions, and routes to all of them.
        try:
            link = await self._receiver(queue, f"{queue}::{queue}", browse)
        except Undeliverable:
            raise Undeliverable(
                f"on the broker at {self._url}, '{queue}' is a multicast address with no queue "
                "for us. Stop its subscribers, and run: artemis address update "
                f"--name {queue} --anycast --multicast && artemis queue create --name {queue} "
                f"--address {queue} --anycast --durable --preserve-on-no-consumers --silent"
            ) from None
        warn(
            "queue.multicast",
            f"'{queue}' was a multicast address, and now has a queue of that name too. Its "
            "subscriptions keep what was sent before, and get a copy of every new message: see "
            f"them with 'artemis queue stat --field ADDRESS --operation EQUALS --value {queue}', "
            "and delete those that nobody reads",
        )
        return link

    async def _receiver(self, queue: str | None, address: str | None, browse: bool) -> Any:
        link = self._session.receiver(next(self._link_names))
        if address is None:
            link.source.dynamic = True
            link.source.capabilities.put_object(proton.symbol("temporary-queue"))
        else:
            self._set_address(link.source, address)
        if browse:
            link.source.distribution_mode = proton.Terminus.DIST_MODE_COPY
        return await self._attach(link, queue, lambda: link.remote_source)

    def _set_address(self, terminus: Any, address: str) -> None:
        kind, _, name = address.partition("://")
        if kind not in _DESTINATION_KINDS:
            kind, name = "queue", address
        terminus.address = address if self.is_classic else name
        # Without this, Artemis makes a new address a topic, which drops what nobody is reading.
        terminus.capabilities.put_object(proton.symbol(_DESTINATION_KINDS[kind]))

    async def _attach(self, link: Any, address: str | None, theirs: Callable[[], Any]) -> Any:
        link.queue = address
        link.open()
        try:
            # A refusal is an attach without a terminus, and then a detach with the reason.
            await self.expect(lambda: theirs().type != proton.Terminus.UNSPECIFIED, link)
        except BrokerError:
            await self.detach(link)
            raise
        return link

    async def detach(self, *links: Any) -> None:
        """Close links. The broker's answer shows that it has dealt with all that went before."""
        for link in links:
            link.close()
        with contextlib.suppress(BrokerError):
            await self.expect(lambda: all(is_detached(link) for link in links))
            for link in links:
                link.free()

    def refusal(self, queue: str | None, condition: Any) -> BrokerError:
        name, detail = (condition.name, condition.description) if condition else ("", "")
        if name == _FULL and queue:
            return self.found_full(queue)
        if not name or name in _TRANSIENT:
            return BrokerAway(f"the broker at {self._url} broke off: {detail or 'no reason given'}")
        # Classic has no error name for a temporary queue that went with its client.
        if name == "amqp:not-found" or (queue or "").startswith("temp-queue://"):
            return NoSuchQueue(
                f"the broker at {self._url} has no queue '{queue}' and will not create it: "
                "create a durable anycast queue, on an address of the same name"
            )
        what = f"the queue '{queue}'" if queue else "a transaction or temporary queue"
        kind = TooLarge if name == _TOO_LARGE else Undeliverable
        return kind(f"the broker at {self._url} refused {what}: {detail or name}")

    def found_full(self, queue: str) -> QueueFull:
        cause = f"the broker takes no messages for '{queue}': is that queue, or its disk, full?"
        if queue not in self.full:
            self.full.add(queue)
            warn("queue.full", f"{cause} Its messages wait")
        return QueueFull(cause)

    async def close(self) -> None:
        self._amqp.close()
        with contextlib.suppress(BrokerError):
            await self.until(lambda: False, timeout=0.5)
        self.abort()

    def abort(self) -> None:
        self._fail(BrokerAway, f"the connection to the broker at {self._url} was closed")

    def flush(self) -> None:
        if self.failure or not self._socket:
            return
        loop = asyncio.get_running_loop()
        due = self._engine.tick(loop.time())
        while (size := self._engine.pending()) > 0:
            self._socket.write(self._engine.peek(size))
            self._engine.pop(size)
        if self._timer:
            self._timer.cancel()
        self._timer = loop.call_at(max(due, loop.time() + 0.01), self.flush) if due else None
        ended = (self._amqp.state | self._session.state) & proton.Endpoint.REMOTE_CLOSED
        if ended or size < 0 or self._engine.condition:
            self._fail(*self._diagnose())

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        rest = memoryview(data)
        with contextlib.suppress(proton.TransportException):  # Its condition tells `flush`.
            while rest and (room := self._engine.capacity()) > 0:
                self._engine.push(rest[:room])
                rest = rest[room:]
        self.flush()
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self._fail(*self._diagnose())

    def _diagnose(self) -> tuple[type[BrokerError], str]:
        self.has_hung_up |= not self.failure
        condition = (
            self._amqp.remote_condition or self._session.remote_condition or self._engine.condition
        )
        name, detail = (condition.name, condition.description or "") if condition else ("", "")
        if name == _NOT_ALLOWED or self._sasl.outcome in (proton.SASL.AUTH, proton.SASL.PERM):
            if self._url.user:
                return BrokerError, f"the broker at {self._url} refused the user name or password"
            return BrokerError, f"the broker at {self._url} wants a login: amqp://user:password@…"
        if "header mismatch" in detail and "connection aborted" not in detail:
            return BrokerError, f"{self._url} does not answer in AMQP 1.0: {_CHECK_THE_PORT}"
        return BrokerAway, f"lost the connection to the broker at {self._url}" + (
            f": {detail}" if detail else ""
        )

    def _fail(self, kind: type[BrokerError], message: str) -> None:
        self.failure = self.failure or (kind, message)
        if self._timer:
            self._timer.cancel()
        if self._socket:
            self._socket.abort()
        self._wake()

    def _check(self, links: tuple[Any, ...]) -> None:
        if self.failure:
            kind, message = self.failure
            raise kind(message)
        for link in filter(is_detached, links):
            raise self.refusal(link.queue, link.remote_condition)

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()


def is_detached(link: Any) -> bool:
    return bool(link.state & proton.Endpoint.REMOTE_CLOSED)


def tls_context(url: BrokerUrl) -> ssl.SSLContext | None:
    if url.scheme != "amqps":
        return None
    try:
        context = ssl.create_default_context(cafile=url.options.get("ca"))
        if certificate := url.options.get("cert"):
            context.load_cert_chain(certificate, url.options.get("key"), password="")
    except OSError as error:
        raise BrokerError(f"cannot read the broker URL's ca, cert or key file: {error}") from None
    return context


def _cause(error: Exception) -> str:
    match error:
        case socket.gaierror() | UnicodeError():
            return "no such host"
        case ssl.SSLError():
            return "it does not answer in TLS (is it amqp://, not amqps://?)"
        case TimeoutError():
            return f"no answer ({_CHECK_THE_PORT})"
        case BrokerAway() | ConnectionResetError():
            return f"it hung up ({_CHECK_THE_PORT})"
    return "connection refused" if isinstance(error, ConnectionRefusedError) else str(error)
