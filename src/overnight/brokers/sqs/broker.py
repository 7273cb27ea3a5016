"""The broker contract over SQS, which has no transactions: it sends first and deletes after."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any

from overnight.brokers.contract import (
    Broker,
    BrokerError,
    DeadLetter,
    Delivery,
    DeliveryLost,
    Message,
    NoSuchQueue,
    RoundRobin,
    TooLarge,
    Undeliverable,
    new_id,
    warn,
)
from overnight.brokers.sqs import conversion
from overnight.brokers.sqs.conversion import ATTRIBUTE_BYTES, FEW_ATTRIBUTE_BYTES, MESSAGE_BYTES
from overnight.brokers.sqs.renewal import Receipt, Renewal
from overnight.brokers.sqs.service import LONG_POLL_SECONDS, Service
from overnight.brokers.url import BrokerUrl
from overnight.core.errors import UsageError
from overnight.core.units import seconds

LONGEST_HOLD_SECONDS = 12 * 3600
# How long the dead letters already seen stay hidden while the rest are read.
_BROWSE_SECONDS = 120
# How long a request stays hidden that the dead-letter queue would not take.
_REFUSED_SECONDS = 900
_MOST_PIECES = 100
LARGEST_BODY = MESSAGE_BYTES - ATTRIBUTE_BYTES


class SqsBroker(Broker):
    def __init__(self, url: BrokerUrl) -> None:
        super().__init__(url)
        self._visibility = math.ceil(seconds(url.options.get("visibility", "30s")))
        if not 1 <= self._visibility <= 3600:
            raise UsageError("the broker's option 'visibility' is between 1s and 1h")
        # A renewal fails if it would end past the cap.
        self.max_hold = LONGEST_HOLD_SECONDS - self._visibility
        self._service = Service(url)
        self._renewal = Renewal(self._service, self._visibility)
        self._round_robin = RoundRobin()

    def max_body(self, queue: str) -> float:
        # A queue that cannot be asked now refuses for itself, when the message is sent.
        with contextlib.suppress(BrokerError):
            return min(LARGEST_BODY, self._limit(queue) - FEW_ATTRIBUTE_BYTES)
        return LARGEST_BODY

    def declare(self, *queues: str) -> None:
        for queue in queues:
            self._service.declare(queue)

    def delete(self, queue: str) -> None:
        self._service.undeclare(queue)
        with contextlib.suppress(NoSuchQueue):
            self._service.call("delete_queue", queue)

    def send(self, *messages: Message) -> None:
        for message in messages:
            if len(message.body) > LARGEST_BODY:
                raise TooLarge(f"a message of {len(message.body):,} bytes is too large for SQS")
        for together in _grouped(messages):
            entries = [
                self._entry(
                    each.queue, each.body.decode(), conversion.attributes_of(each), each.group
                )
                for each in together
            ]
            self._service.send(together[0].queue, entries)

    def receive(self, queues: Sequence[str], timeout: float) -> Delivery | None:
        # One poll at a time. A second one left open would take a message for which there is no
        # slot, and SQS counts that against the message however soon it is handed back.
        self.declare(*queues)
        for queue, wait in _polls(self._round_robin.order(queues), timeout):
            if wait:
                self._round_robin.served(queue)
            for fields in self._receive(queue, 1, wait, self._visibility):
                self._round_robin.served(queue)
                count = int(fields["Attributes"]["ApproximateReceiveCount"])
                delivery = Delivery(conversion.decode(fields, queue), count)
                self._renewal.hold(delivery, Receipt(queue, fields))
                return delivery
        return None

    def holds(self, delivery: Delivery) -> bool:
        return self._renewal.holds(delivery)

    def settle(self, delivery: Delivery, *replies: Message) -> None:
        receipt = self._renewal.receipt(delivery)
        self.send(*replies)
        try:
            self._delete(receipt)
        finally:
            # Settling again would repeat the replies. If it was not deleted, it comes back.
            self._renewal.drop(delivery)

    def release(self, delivery: Delivery) -> None:
        # SQS counts every receive, so a message that is only made visible again would be
        # dead-lettered after enough scaling in. A copy starts afresh, under the same id.
        receipt = self._renewal.receipt(delivery)
        self._renewal.drop(delivery)
        try:
            self._copy(receipt, receipt.queue, {}, delivery.message.group)
        except Undeliverable:
            self._renewal.hide(receipt, 0)
        else:
            self._delete(receipt)

    def dead_letter(self, delivery: Delivery, reason: str, *replies: Message) -> None:
        receipt = self._renewal.receipt(delivery)
        self.send(*replies)
        headers = conversion.dead_letter_headers(receipt.queue, reason)
        attributes = conversion.copied_attributes(receipt.fields, headers)
        try:
            self._send_dead_letter(receipt.fields["Body"], attributes, reason)
        except Undeliverable as error:
            # The queue's own redrive policy may move it in the end.
            warn("message.kept", f"a dead letter stays in '{receipt.queue}' for now: {error}")
            self._renewal.drop(delivery)
            with contextlib.suppress(Undeliverable):
                self._renewal.hide(receipt, _REFUSED_SECONDS)
        else:
            self.settle(delivery)

    def set_aside(self, message: Message, reason: str) -> None:
        attributes = conversion.attributes_of(
            message, conversion.dead_letter_headers(message.queue, reason)
        )
        self._send_dead_letter(message.body.decode(), attributes, reason)

    def dead_letters(self) -> list[DeadLetter]:
        with self._hidden_dead_letters() as found:
            return [conversion.decode_dead_letter(receipt.fields) for receipt in found]

    def requeue(self, ids: Collection[str]) -> list[DeadLetter]:
        requeued = []
        with self._hidden_dead_letters() as found:
            for receipt in found.copy():
                letter = conversion.decode_dead_letter(receipt.fields)
                if letter.id in ids and letter.message.queue:
                    self._copy(receipt, letter.message.queue, {})
                    self._delete(receipt)
                    found.remove(receipt)
                    requeued.append(letter)
        return requeued

    def depth(self, queue: str) -> int:
        names = ("ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible")
        try:
            counts = self._service.attributes(queue, *names)
        except NoSuchQueue:
            return 0
        return sum(int(counts[name]) for name in names)

    def close(self) -> None:
        self._renewal.stop()

    def _limit(self, queue: str) -> int:
        return int(self._service.attributes(queue, "MaximumMessageSize")["MaximumMessageSize"])

    def _send_dead_letter(self, body: str, attributes: Mapping[str, Any], reason: str) -> None:
        self.declare(queue := self._service.dead_letters)
        if len(body) <= MESSAGE_BYTES:
            with contextlib.suppress(TooLarge):
                return self._service.send(queue, [self._entry(queue, body, attributes, "")])
        pieces = list(islice(conversion.pieces(body, reason, self._limit(queue)), _MOST_PIECES + 1))
        if len(pieces) > _MOST_PIECES:
            raise TooLarge(f"it would take over {_MOST_PIECES} messages in '{queue}'")
        for piece in pieces:
            self._service.send(queue, [self._entry(queue, *piece, "")])
        return None

    @contextlib.contextmanager
    def _hidden_dead_letters(self) -> Iterator[list[Receipt]]:
        """SQS cannot browse. This takes every dead letter, and returns those left in the list."""
        queue = self._service.dead_letters
        seen: dict[str, Receipt] = {}
        found: list[Receipt] = []
        try:
            with contextlib.suppress(NoSuchQueue):
                # A short poll asks only some servers, so it may come back empty too early.
                while page := self._receive(queue, 10, 1, _BROWSE_SECONDS):
                    known = len(seen)
                    seen |= {fields["MessageId"]: Receipt(queue, fields) for fields in page}
                    found[:] = seen.values()
                    if len(seen) == known:
                        break
            yield found
        finally:
            for receipt in found:
                with contextlib.suppress(BrokerError):
                    self._renewal.hide(receipt, 0)

    def _receive(self, queue: str, most: int, wait: int, visibility: int) -> list[dict[str, Any]]:
        answer = self._service.call(
            "receive_message",
            queue,
            MaxNumberOfMessages=most,
            WaitTimeSeconds=wait,
            VisibilityTimeout=visibility,
            MessageAttributeNames=["All"],
            MessageSystemAttributeNames=["All"],
        )
        return list(answer.get("Messages", ()))

    def _copy(
        self, receipt: Receipt, queue: str, headers: Mapping[str, str], group: str = ""
    ) -> None:
        attributes = conversion.copied_attributes(receipt.fields, headers)
        self._service.send(queue, [self._entry(queue, receipt.fields["Body"], attributes, group)])

    def _entry(
        self, queue: str, body: str, attributes: Mapping[str, Any], group: str
    ) -> dict[str, Any]:
        entry = {"MessageBody": body, "MessageAttributes": attributes}
        if self._service.is_fifo(queue):
            # SQS would drop a retry's ticket if it repeated an id of the last five minutes.
            entry |= {"MessageGroupId": group or new_id(), "MessageDeduplicationId": new_id()}
        return entry

    def _delete(self, receipt: Receipt) -> None:
        try:
            self._service.call("delete_message", receipt.queue, ReceiptHandle=receipt.handle)
        except NoSuchQueue as error:
            raise DeliveryLost(str(error)) from None


def _polls(queues: list[str], timeout: float) -> Iterator[tuple[str, int]]:
    """Which queue to ask next, and for how many seconds to wait there."""
    deadline = time.monotonic() + timeout
    several = len(queues) > 1
    if several or timeout <= 0:
        yield from ((queue, 0) for queue in queues)
    while True:
        for queue in queues:
            if (left := deadline - time.monotonic()) <= 0:
                return
            yield queue, 1 if several else min(math.ceil(left), LONG_POLL_SECONDS)


def _grouped(messages: Sequence[Message]) -> Iterator[list[Message]]:
    """One call takes up to ten messages for one queue, no larger together than one may be."""
    for _, group in groupby(messages, lambda message: message.queue):
        run = list(group)
        count = min(10, MESSAGE_BYTES // (ATTRIBUTE_BYTES + max(len(each.body) for each in run)))
        yield from (run[start : start + count] for start in range(0, len(run), count))
