"""Messages to and from their AMQP encoding."""

from __future__ import annotations

import contextlib
import uuid
from collections.abc import Callable, Mapping
from typing import Any

import proton

from overnight.brokers.contract import (
    ORIGIN_HEADER,
    REASON_HEADER,
    REASON_LIMIT,
    TOO_MANY_DELIVERIES,
    DeadLetter,
    Message,
)
from overnight.core.errors import printable

# AMQP ids come in four types, and a correlation id must go back in the type it came in.
# These are the text forms that the AMQP mapping for JMS gives them.
_ID_READERS: dict[str, Callable[[str], Any]] = {
    "ID:AMQP_UUID:": uuid.UUID,
    "ID:AMQP_ULONG:": lambda text: proton.ulong(int(text)),
    "ID:AMQP_BINARY:": bytes.fromhex,
    "ID:AMQP_STRING:": str,
}
# What JMS senders say about their reply-to address.
_REPLY_KINDS = {1: "topic://", 3: "topic://"}
# Where Artemis notes the origin of a message that it dead-lettered itself.
_BROKER_ORIGIN_HEADERS = ("x-opt-ORIG-QUEUE", "_AMQ_ORIG_QUEUE")
_BROKER_REASON_HEADER = "dlqDeliveryFailureCause"


def encode(message: Message) -> bytes:
    # A string value, not a data section, is what JMS sees as a text message.
    amqp: Any = proton.Message(body=message.body.decode(errors="replace"), durable=True)
    amqp.address = message.queue
    amqp.id = _typed_id(message.id)
    amqp.correlation_id = _typed_id(message.correlation_id)
    amqp.reply_to = message.reply_to or None
    return bytes(amqp.encode())


def decode(data: bytes, queue: str) -> tuple[Message, int]:
    """A message, and how often it has been delivered."""
    if (amqp := _parse(data)) is None:
        return Message(queue, data, id=""), 1
    return _message(amqp, queue), amqp.delivery_count + 1


def decode_dead_letter(data: bytes, queue: str) -> DeadLetter:
    if (amqp := _parse(data)) is None:
        return DeadLetter(Message("", data, id=""), "it is not a well-formed AMQP message")
    headers = {**(amqp.annotations or {}), **(amqp.properties or {})}
    origins = (headers.get(name) for name in (ORIGIN_HEADER, *_BROKER_ORIGIN_HEADERS))
    origin = str(next(filter(None, origins), amqp.address or "")).removeprefix("queue://")
    # With its jms transformer, Classic does not say where its own dead letters came from.
    origin = "" if origin == queue else origin
    reason = headers.get(REASON_HEADER) or headers.get(_BROKER_REASON_HEADER)
    is_ours = REASON_HEADER in headers
    return DeadLetter(_message(amqp, origin), str(reason or TOO_MANY_DELIVERIES), is_ours)


def as_dead_letter(data: bytes, origin: str, reason: str, queue: str) -> bytes | None:
    return moved(data, queue, {ORIGIN_HEADER: origin, REASON_HEADER: reason[:REASON_LIMIT]})


def moved(data: bytes, queue: str, headers: Mapping[str, str] = {}) -> bytes | None:
    """A fresh, durable copy for another queue. None if the message cannot be taken apart."""
    if (amqp := _parse(data)) is None:
        return None
    amqp.address, amqp.durable, amqp.delivery_count = queue, True, 0
    amqp.ttl = amqp.expiry_time = 0
    # Artemis would drop a copy that repeats the sender's duplicate-detection id.
    stale = (ORIGIN_HEADER, REASON_HEADER, _BROKER_REASON_HEADER, "_AMQ_")
    amqp.properties = _without(amqp.properties, stale) | dict(headers)
    amqp.annotations = _without(amqp.annotations, ("x-opt-ORIG",)) or None
    try:
        return bytes(amqp.encode())
    except proton.ProtonException:
        return None


def _without(headers: Mapping[Any, Any] | None, prefixes: tuple[str, ...]) -> dict[Any, Any]:
    return {key: v for key, v in (headers or {}).items() if not str(key).startswith(prefixes)}


def _parse(data: bytes) -> Any:
    amqp = proton.Message()
    try:
        amqp.decode(data)
        # These are decoded only when they are read.
        _ = amqp.id, amqp.correlation_id, amqp.reply_to, amqp.address
    except (proton.ProtonException, ValueError, TypeError, RecursionError):
        return None
    return amqp


def _message(amqp: Any, queue: str) -> Message:
    if isinstance(amqp.body, bytes | memoryview):
        body = bytes(amqp.body)
    else:
        body = b"" if amqp.body is None else str(amqp.body).encode()
    reply_to = printable(amqp.reply_to or "")
    if reply_to and "://" not in reply_to:
        kind = (amqp.annotations or {}).get("x-opt-jms-reply-to")
        reply_to = (_REPLY_KINDS.get(kind, "") if isinstance(kind, int) else "") + reply_to
    return Message(queue, body, _id_text(amqp.id), reply_to, _id_text(amqp.correlation_id))


def _id_text(value: object) -> str:
    match value:
        case None:
            return ""
        case uuid.UUID():
            return f"ID:AMQP_UUID:{value}"
        case int():
            return f"ID:AMQP_ULONG:{int(value)}"
        case bytes() | memoryview():
            return f"ID:AMQP_BINARY:{value.hex().upper()}"
    text = printable(str(value))
    return f"ID:AMQP_STRING:{text}" if text.startswith(tuple(_ID_READERS)) else text


def _typed_id(text: str) -> Any:
    for prefix, read in _ID_READERS.items():
        if text.startswith(prefix):
            with contextlib.suppress(ValueError):
                return read(text.removeprefix(prefix))
    return text or None
