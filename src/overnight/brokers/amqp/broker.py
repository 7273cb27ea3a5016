"""The broker contract over AMQP. A thread of its own keeps the connection, and so every held
message, alive."""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import threading
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import TypeVar

import proton

from overnight.brokers.amqp import conversion, management, transfers
from overnight.brokers.amqp.connection import Connection, is_detached, tls_context
from overnight.brokers.amqp.transfers import Outgoing, Received
from overnight.brokers.contract import (
    Broker,
    BrokerAway,
    BrokerError,
    DeadLetter,
    Delivery,
    DeliveryLost,
    Message,
    RoundRobin,
    TooLarge,
    Undeliverable,
)
from overnight.brokers.url import BrokerUrl

T = TypeVar("T")

# No broker is thought to refuse a message this small.
_SAFE_BYTES = 2**16


class AmqpBroker(Broker):
    """Each held message has a link to itself, which is closed when the message ends.

    Classic keeps a released message with the link that had it, and fills a link's place again as
    soon as it is acknowledged. Only closing the link makes sure that nothing waits for us.
    """

    has_transactions = True

    def __init__(self, url: BrokerUrl) -> None:
        super().__init__(url)
        self._tls = tls_context(url)
        self._round_robin = RoundRobin()
        # From here on, only the loop's thread touches these.
        self._connection: Connection | None = None
        self._connecting = asyncio.Lock()
        # Artemis runs one transaction at a time in a session.
        self._sending = asyncio.Lock()
        self._held: dict[Delivery, Received] = {}
        self._largest_taken = _SAFE_BYTES
        self._closing = threading.Lock()
        self._closed = False
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="amqp", daemon=True)
        self._thread.start()

    def declare(self, *queues: str) -> None:
        async def attach(connection: Connection) -> None:
            for queue in queues:
                await connection.detach(await connection.sender(queue))

        self._run(attach)

    def delete(self, queue: str) -> None:
        async def delete(connection: Connection) -> None:
            async with self._sending:
                await management.delete(connection, queue)

        self._run(delete)

    def send(self, *messages: Message) -> None:
        outgoing = _encoded(messages)
        self._run(lambda connection: self._commit(connection, outgoing))

    def receive(self, queues: Sequence[str], timeout: float) -> Delivery | None:
        async def receive(connection: Connection) -> Delivery | None:
            received = await transfers.take_one(
                connection, self._round_robin.order(queues), timeout
            )
            if not received:
                return None
            self._round_robin.served(received.link.queue)
            delivery = Delivery(*conversion.decode(received.data, received.link.queue))
            # Its connection may have failed and been replaced since, and a commit on the new one
            # would send the reply without settling the request.
            if connection is self._connection:
                self._held[delivery] = received
            return delivery

        return self._run(receive)

    def holds(self, delivery: Delivery) -> bool:
        async def holds() -> bool:
            return self._still_held(delivery) is not None

        return self._call(holds)

    def settle(self, delivery: Delivery, *replies: Message) -> None:
        outgoing = _encoded(replies)
        self._end(delivery, lambda connection, held: self._commit(connection, outgoing, held))

    def release(self, delivery: Delivery) -> None:
        async def release(_: Connection, held: Received) -> None:
            held.end(proton.Delivery.RELEASED)

        self._end(delivery, release)

    def dead_letter(self, delivery: Delivery, reason: str, *replies: Message) -> None:
        async def move(connection: Connection, held: Received) -> None:
            queue = self._dead_letter_queue(connection)
            if copy := conversion.as_dead_letter(held.data, delivery.message.queue, reason, queue):
                with contextlib.suppress(Undeliverable):
                    return await self._commit(connection, [(queue, copy), *_encoded(replies)], held)
            # The broker's own dead-lettering keeps the bytes, though not our reason.
            await self._commit(connection, _encoded(replies))
            return held.end(proton.Delivery.REJECTED)

        self._end(delivery, move)

    def set_aside(self, message: Message, reason: str) -> None:
        async def send(connection: Connection) -> None:
            queue = self._dead_letter_queue(connection)
            letter = conversion.as_dead_letter(data, message.queue, reason, queue)
            await self._commit(connection, [(queue, letter or data)])

        data = conversion.encode(message)
        self._run(send)

    def dead_letters(self) -> list[DeadLetter]:
        async def browse(connection: Connection) -> list[DeadLetter]:
            link = await connection.receiver(self._dead_letter_queue(connection), browse=True)
            try:
                letters = []
                while received := await transfers.take_next(connection, link):
                    letters.append(conversion.decode_dead_letter(received.data, link.queue))
                    received.end(proton.Delivery.ACCEPTED)
                return letters
            finally:
                await connection.detach(link)

        return self._run(browse)

    def requeue(self, ids: Collection[str]) -> list[DeadLetter]:
        async def move_back(connection: Connection) -> list[DeadLetter]:
            link = await connection.receiver(self._dead_letter_queue(connection))
            requeued, passed = [], []
            try:
                while received := await transfers.take_next(connection, link):
                    letter = conversion.decode_dead_letter(received.data, link.queue)
                    queue = letter.message.queue
                    wanted = queue and letter.id in ids
                    if wanted and (copy := conversion.moved(received.data, queue)):
                        await self._commit(connection, [(queue, copy)], received)
                        requeued.append(letter)
                    else:
                        passed.append(received)
                return requeued
            finally:
                for received in passed:
                    received.end(proton.Delivery.RELEASED)
                await connection.detach(link)

        return self._run(move_back)

    def depth(self, queue: str) -> int:
        async def ask(connection: Connection) -> int:
            async with self._sending:
                return await management.depth(connection, queue)

        return self._run(ask)

    def close(self) -> None:
        async def shut_down() -> None:
            if self._connection and self._held:
                self._connection.abort()
            elif self._connection:
                await self._connection.close()
            calls = asyncio.all_tasks() - {asyncio.current_task()}
            for call in calls:
                call.cancel()
            await asyncio.gather(*calls, return_exceptions=True)
            self._forget_connection()

        with self._closing:
            if self._closed:
                return
            self._closed = True
        asyncio.run_coroutine_threadsafe(shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _commit(
        self, connection: Connection, outgoing: Sequence[Outgoing], *accepted: Received
    ) -> None:
        if outgoing:
            if connection.is_classic:
                await self._try_size(connection, max(outgoing, key=lambda each: len(each[1])))
            async with self._sending:
                if len(outgoing) + len(accepted) > 1:
                    await transfers.commit(connection, outgoing, accepted)
                else:
                    await transfers.send(connection, outgoing)
        else:
            for received in accepted:
                received.end(proton.Delivery.ACCEPTED)

    async def _try_size(self, connection: Connection, message: Outgoing) -> None:
        """Classic does not tell its limit, and hangs up on whoever passes it.

        That would free every held message, so a new size is first tried on a spare connection.
        """
        queue, size = message[0], len(message[1])
        if size <= self._largest_taken:
            return
        # Twice, since a connection can also be lost by chance.
        for _ in range(2):
            spare = await Connection.open(self.url, self._tls)
            try:
                await transfers.send_and_roll_back(spare, message)
            except BrokerAway:
                if not spare.has_hung_up:
                    raise
            else:
                self._largest_taken = max(size, self._largest_taken)
                return
            finally:
                await spare.close()
        # If the broker has gone altogether, this says so.
        await connection.detach(await connection.sender(queue))
        raise TooLarge(
            f"the broker at {self.url} hangs up on a message of {size:,} bytes for '{queue}': "
            "raise wireFormat.maxFrameSize in its activemq.xml"
        )

    def _dead_letter_queue(self, connection: Connection) -> str:
        return self.url.options.get("dead_letters") or management.dead_letter_queue(connection)

    def _still_held(self, delivery: Delivery) -> Received | None:
        held = self._held.get(delivery)
        if held and (not self._connection or self._connection.failure or is_detached(held.link)):
            del self._held[delivery]
        return self._held.get(delivery)

    def _end(
        self, delivery: Delivery, how: Callable[[Connection, Received], Awaitable[None]]
    ) -> None:
        async def end() -> None:
            connection, held = self._connection, self._still_held(delivery)
            if not (connection and held):
                raise DeliveryLost(f"the broker at {self.url} has taken the message back")
            await how(connection, held)
            self._held.pop(delivery, None)
            await connection.detach(held.link)

        self._call(end)

    def _run(self, action: Callable[[Connection], Awaitable[T]]) -> T:
        async def connected() -> T:
            async with self._connecting:
                if not self._connection or self._connection.failure:
                    self._forget_connection()
                    self._connection = await Connection.open(self.url, self._tls)
            return await action(self._connection)

        return self._call(connected)

    def _forget_connection(self) -> None:
        self._connection, self._largest_taken = None, _SAFE_BYTES
        self._held.clear()

    def _call(self, action: Callable[[], Awaitable[T]]) -> T:
        async def call() -> T | BrokerError:
            try:
                return await action()
            except BrokerError as error:
                # A copy, for its traceback holds proton objects that no other thread may free.
                return type(error)(str(error))

        closed = BrokerAway(f"the connection to the broker at {self.url} was closed")
        with self._closing:
            if self._closed:
                raise closed
            future = asyncio.run_coroutine_threadsafe(call(), self._loop)
        try:
            result = future.result()
        except concurrent.futures.CancelledError:
            raise closed from None
        if isinstance(result, BrokerError):
            raise result
        return result


def _encoded(messages: Sequence[Message]) -> list[Outgoing]:
    return [(message.queue, conversion.encode(message)) for message in messages]
