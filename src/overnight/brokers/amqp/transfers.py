"""Moving messages over a connection: confirmed sends, transactions, and taking one at a time."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import proton

from overnight.brokers.amqp.connection import ANSWER_SECONDS, Connection
from overnight.brokers.contract import BrokerAway, BrokerError, TooLarge

# An address, and an encoded message.
Outgoing = tuple[str, bytes]

_END_OF_QUEUE_SECONDS = 0.5
# A new link to a queue with room gets credit at once. One that was full is given less time.
_FIRST_CREDIT_SECONDS, _STILL_FULL_SECONDS = 5.0, 0.2
# A large message has that much longer to be confirmed.
_SLOWEST_BYTES_A_SECOND = 50_000
_TRANSACTIONAL_STATE = 0x34
_ACCEPTED = proton.Delivery.ACCEPTED


@dataclass(frozen=True)
class Received:
    """A message that has been read from a link, and not yet settled."""

    link: Any
    transfer: Any
    data: bytes = field(repr=False)

    def end(self, outcome: int) -> None:
        self.transfer.update(outcome)
        self.transfer.settle()


def has_arrived(link: Any) -> bool:
    return bool(link.queued) and not link.current.partial


def read(link: Any) -> Received:
    transfer = link.current
    data = bytes(link.recv(transfer.pending) or b"")
    link.advance()
    return Received(link, transfer, data)


async def take_one(
    connection: Connection, queues: Sequence[str], timeout: float
) -> Received | None:
    """One message from any of the queues. Only the link that brought it stays open."""
    links: list[Any] = []
    taken: list[Received] = []
    try:
        # Credit on several queues at once can bring several messages, so ask each in turn first.
        in_turn = len(queues) > 1 or timeout <= 0
        for queue in queues:
            links.append(await connection.receiver(queue))
            if in_turn and (taken := await _take(connection, links[-1:], 0)):
                break
        if not taken and timeout > 0:
            taken = await _take(connection, links, timeout)
        if not taken:
            return None
        for extra in taken[1:]:
            extra.end(proton.Delivery.RELEASED)
        links.remove(taken[0].link)
        return taken[0]
    finally:
        await connection.detach(*links)


async def take_next(connection: Connection, link: Any) -> Received | None:
    """The link's next message, or None at the end of its queue."""
    # Artemis can answer a drain with "no more" before it has looked, so wait a moment first.
    return next(iter(await _take(connection, [link], _END_OF_QUEUE_SECONDS)), None)


async def _take(connection: Connection, links: Sequence[Any], timeout: float) -> list[Received]:
    """Give each link credit for one message until any has one, and then take the credit back."""
    for link in links:
        link.flow(1)
    if timeout > 0:
        await connection.until(lambda: any(k.queued for k in links), *links, timeout=timeout)
    await _drain(connection, links)
    for link in links:
        while link.queued and not has_arrived(link):
            await _more(connection, link)
    return [read(link) for link in links if link.queued]


async def _more(connection: Connection, link: Any) -> None:
    so_far = link.current.pending
    await connection.expect(lambda: has_arrived(link) or link.current.pending != so_far, link)


async def _drain(connection: Connection, links: Sequence[Any]) -> None:
    """Artemis ignores a drain that comes just as it answers the one before, so keep asking."""

    def with_credit() -> list[Any]:
        return [link for link in links if link.credit > link.queued]

    for _ in range(ANSWER_SECONDS):
        for link in with_credit():
            link.drain(0)
        if await connection.until(lambda: not with_credit(), *links, timeout=1):
            return
    connection.give_up()


async def send(
    connection: Connection, messages: Sequence[Outgoing], transaction: bytes | None = None
) -> None:
    """Send messages, and wait until the broker has accepted each."""
    links: dict[str, Any] = {}
    sent = []
    try:
        for address, data in messages:
            if address not in links:
                links[address] = await connection.sender(address)
                await _require_room(connection, links[address])
            sent.append(await _transfer(connection, links[address], data, transaction))
        size = sum(len(data) for _, data in messages)
        for transfer in sent:
            await _outcome(connection, transfer, size)
        connection.full -= links.keys()
    finally:
        await connection.detach(*links.values())


async def send_and_roll_back(connection: Connection, message: Outgoing) -> None:
    async with _transaction(connection, roll_back=True) as transaction:
        await send(connection, [message], transaction)


async def _require_room(connection: Connection, link: Any) -> None:
    timeout = _STILL_FULL_SECONDS if link.queue in connection.full else _FIRST_CREDIT_SECONDS
    if not await connection.until(lambda: link.credit > 0, link, timeout=timeout):
        raise connection.found_full(link.queue)


async def commit(
    connection: Connection, messages: Sequence[Outgoing], accepted: Sequence[Received]
) -> None:
    """Send some messages and accept others, all or nothing."""
    async with _transaction(connection) as transaction:
        await send(connection, messages, transaction)
        # Last, so that a refused message leaves the accepted ones as they were.
        for received in accepted:
            outcome = proton.Described(proton.ulong(_ACCEPTED), [])
            received.transfer.local.data = [transaction, outcome]
            received.end(_TRANSACTIONAL_STATE)


@contextlib.asynccontextmanager
async def _transaction(connection: Connection, *, roll_back: bool = False) -> AsyncIterator[bytes]:
    coordinator = await connection.sender(None)

    async def ask(verb: str, *fields: Any) -> Any:
        body = proton.Described(proton.symbol(f"amqp:{verb}:list"), list(fields))
        transfer = await _transfer(connection, coordinator, proton.Message(body=body).encode())
        return await _outcome(connection, transfer)

    try:
        transaction = await ask("declare", None)
        try:
            yield transaction
        except BrokerError:
            await ask("discharge", transaction, True)
            raise
        try:
            await ask("discharge", transaction, roll_back)
        except BrokerError as error:
            # Only a new connection makes certain what became of the accepted messages.
            connection.abort()
            raise BrokerAway(str(error)) from None
    finally:
        await connection.detach(coordinator)


async def _transfer(
    connection: Connection, link: Any, data: bytes, transaction: bytes | None = None
) -> Any:
    if 0 < (most := link.remote_max_message_size) < len(data):
        raise TooLarge(f"'{link.queue}' takes {most:,} bytes, and the message has {len(data):,}")
    if not await connection.until(lambda: link.credit > 0, link, timeout=ANSWER_SECONDS):
        raise connection.found_full(link.queue)
    transfer = link.delivery(link.delivery_tag())
    if transaction is not None:
        transfer.local.data = [transaction]
        transfer.update(_TRANSACTIONAL_STATE)
    link.stream(data)
    link.advance()
    return transfer


async def _outcome(connection: Connection, transfer: Any, size: int = 0) -> bytes | None:
    """Wait for the broker to accept a transfer. Returns the transaction that it names, if any."""
    link = transfer.link
    timeout = ANSWER_SECONDS + size / _SLOWEST_BYTES_A_SECOND
    if not await connection.until(
        lambda: transfer.remote_state or transfer.settled, link, timeout=timeout
    ):
        # Classic's heartbeats go on while it blocks a sender.
        connection.give_up()
    state, fields = transfer.remote_state, transfer.remote.data or []
    condition = transfer.remote.condition
    if state == _TRANSACTIONAL_STATE and len(fields) > 1 and fields[1] is not None:
        state = fields[1].descriptor
        if state == proton.Delivery.REJECTED and fields[1].value:
            condition = proton.Condition(*fields[1].value[0].value[:2])
    # Copied, because proton's view of it is freed with the transfer.
    transaction = bytes(fields[0]) if fields and isinstance(fields[0], bytes | memoryview) else None
    transfer.settle()
    if state in (proton.Delivery.REJECTED, proton.Delivery.RELEASED, proton.Delivery.MODIFIED):
        raise connection.refusal(link.queue, condition)
    return transaction
