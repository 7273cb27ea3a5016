"""What Overnight needs of a broker. Every method blocks, and any thread may call it."""

from __future__ import annotations

import hashlib
import math
import uuid
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Self

import pydantic_core

from overnight.brokers.url import BrokerUrl
from overnight.core.errors import OvernightError
from overnight.core.logs import EventLog, Outage

REASON_LIMIT = 1000
# The headers of a dead letter, beside those that it came with.
REASON_HEADER = "overnight_reason"
ORIGIN_HEADER = "overnight_queue"
TOO_MANY_DELIVERIES = "the broker gave up on delivering it"

_log = EventLog("overnight.broker")
warn = _log.warning


class BrokerError(OvernightError):
    """The broker cannot be used, and waiting will not help."""

    exit_status = 2


class BrokerAway(BrokerError):
    """The broker cannot be reached just now. The call may or may not have taken effect."""


class DeliveryLost(BrokerAway):
    """The broker took a held message back, and delivers it again unless it was settled."""


class QueueFull(BrokerAway):
    """This queue takes no messages just now. Others may."""


class Undeliverable(BrokerError):
    """The broker will not take this message, or has no such queue. It may take others."""


class TooLarge(Undeliverable):
    """The queue would take a smaller message."""


class NoSuchQueue(Undeliverable):
    """The queue does not exist, and the broker will not make it."""


def broker_outage() -> Outage:
    meanwhile = "Waiting for it; solving goes on meanwhile."
    return Outage(_log, "broker", meanwhile=meanwhile, back="the broker is back")


def new_id() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Message:
    """UTF-8 text in a queue. A received message has an empty `id` if its sender gave it none."""

    queue: str
    body: bytes = field(repr=False)
    id: str = field(default_factory=new_id)
    reply_to: str = ""
    correlation_id: str = ""
    # A FIFO queue hands out one message of a group at a time. Without a group, it stands alone.
    group: str = ""

    @property
    def fingerprint(self) -> str:
        """The same for every delivery of one message."""
        digest = hashlib.sha256(repr((self.queue, self.id)).encode())
        digest.update(self.body)
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Delivery:
    """A message that nobody else gets until it is settled, released or dead-lettered."""

    message: Message
    # 1 at first, and one more for each holder that vanished. Artemis misses some of those.
    count: int


@dataclass(frozen=True)
class DeadLetter:
    """A message as it was in the queue it came from, and why it was set aside.

    The queue is empty if the broker did not record it. Such a letter cannot be requeued.
    """

    message: Message
    reason: str
    # Whether a worker set it aside. The queue may hold other applications' dead letters too.
    is_ours: bool = False

    @property
    def id(self) -> str:
        return f"m{self.message.fingerprint[:11]}"


def json_text(value: object, /, **documents: bytes) -> bytes:
    """JSON for a value. `documents` are JSON already, and join its fields without being parsed."""
    text = pydantic_core.to_json(value)
    if documents:
        more = (b',"%b":%b' % (name.encode(), document) for name, document in documents.items())
        text = b"".join((text[:-1], *more, b"}"))
    # The only characters that JSON may hold unescaped and SQS will not carry.
    return text.replace("\ufffe".encode(), rb"\ufffe").replace("\uffff".encode(), rb"\uffff")


class Broker(ABC):
    # How many seconds a delivery can be held.
    max_hold: float = math.inf
    has_transactions = False

    def __init__(self, url: BrokerUrl) -> None:
        self.url = url

    def max_body(self, queue: str) -> float:
        """The largest body in bytes that the queue takes with a client's headers, if it says."""
        return math.inf

    @abstractmethod
    def declare(self, *queues: str) -> None:
        """Make sure that these queues exist, or say which to create."""

    @abstractmethod
    def delete(self, queue: str) -> None:
        """Delete a private queue and what it holds, where the broker lets a client do that."""

    @abstractmethod
    def send(self, *messages: Message) -> None:
        """Return once the messages are stored. A broker with transactions takes all or none."""

    @abstractmethod
    def receive(self, queues: Sequence[str], timeout: float) -> Delivery | None:
        """One message from any of the queues, which take turns. No other is set aside for us."""

    @abstractmethod
    def holds(self, delivery: Delivery) -> bool:
        """Whether the message is still ours, as far as we have heard."""

    @abstractmethod
    def settle(self, delivery: Delivery, *replies: Message) -> None:
        """Send the replies and remove the message: in one transaction, or else in that order."""

    @abstractmethod
    def release(self, delivery: Delivery) -> None:
        """Hand a message back, without counting this delivery against it.

        Even if this raises, the message is no longer held, and comes again.
        """

    @abstractmethod
    def dead_letter(self, delivery: Delivery, reason: str, *replies: Message) -> None:
        """Like `settle`, but the message moves to the dead-letter queue with its body intact.

        `Undeliverable` means that a reply was refused, never that the dead letter was.
        """

    @abstractmethod
    def set_aside(self, message: Message, reason: str) -> None:
        """Put a message that its own queue refused straight into the dead-letter queue."""

    @abstractmethod
    def dead_letters(self) -> list[DeadLetter]:
        """Everything in the dead-letter queue, which keeps it."""

    @abstractmethod
    def requeue(self, ids: Collection[str]) -> list[DeadLetter]:
        """Move these dead letters back to the queues they came from, and return them."""

    @abstractmethod
    def depth(self, queue: str) -> int:
        """How many messages a queue has, held ones included. A missing queue has none."""

    @abstractmethod
    def close(self) -> None:
        """Disconnect. What is still held goes back to its queue, as if we had vanished."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<broker {self.url}>"


class RoundRobin:
    """Orders queues for `receive`, so that a long one cannot starve the rest."""

    def __init__(self) -> None:
        self._served: dict[str, int] = {}
        self._count = 0

    def order(self, queues: Sequence[str]) -> list[str]:
        return sorted(dict.fromkeys(queues), key=lambda queue: self._served.get(queue, 0))

    def served(self, queue: str) -> None:
        self._count += 1
        self._served[queue] = self._count
