"""Messages to and from SQS's fields and attributes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from overnight.brokers.contract import (
    ORIGIN_HEADER,
    REASON_HEADER,
    REASON_LIMIT,
    TOO_MANY_DELIVERIES,
    DeadLetter,
    Message,
    new_id,
)

# Body and attributes together. A queue may be set to take less, down to 1 KiB.
MESSAGE_BYTES = 2**20
# Room for ours, a dead letter's included; and for those of a client's request alone.
ATTRIBUTE_BYTES = 2**13
FEW_ATTRIBUTE_BYTES = 2**9
_MOST_ATTRIBUTES = 10
_ID, _REPLY_TO, _CORRELATION_ID = "message_id", "reply_to", "correlation_id"


def attributes_of(message: Message, headers: Mapping[str, str] = {}) -> dict[str, Any]:
    own = {_ID: message.id, _REPLY_TO: message.reply_to, _CORRELATION_ID: message.correlation_id}
    return _attributes({**own, **headers})


def copied_attributes(fields: Mapping[str, Any], headers: Mapping[str, str]) -> dict[str, Any]:
    """A received message's own, and as many of the added headers as SQS has room for."""
    attributes = {
        name: {key: value[key] for key in ("DataType", "StringValue", "BinaryValue") & value.keys()}
        for name, value in fields.get("MessageAttributes", {}).items()
        if name not in (ORIGIN_HEADER, REASON_HEADER)
    }
    room = MESSAGE_BYTES - len(fields["Body"].encode()) - len(str(attributes).encode())
    for name, value in _attributes({_ID: _id_of(fields), **headers}).items():
        room -= len(f"{name}{value}".encode())
        if room >= 0 and len(attributes) < _MOST_ATTRIBUTES:
            attributes[name] = value
    return attributes


def dead_letter_headers(origin: str, reason: str) -> dict[str, str]:
    return {ORIGIN_HEADER: origin, REASON_HEADER: _plain(reason)}


def pieces(body: str, reason: str, limit: int) -> Iterator[tuple[str, dict[str, Any]]]:
    """Bodies and attributes for a dead letter that is too large to go in one piece.

    They name no origin, so that no piece is ever requeued.
    """
    rest, bodies = memoryview(body.encode()), []
    while rest:
        bodies.append(str(rest[: limit - FEW_ATTRIBUTE_BYTES], "utf-8", "ignore"))
        rest = rest[len(bodies[-1].encode()) :]
    name, reason = new_id()[:8], _plain(reason).encode()[:300].decode(errors="ignore")
    for number, text in enumerate(bodies, 1):
        yield text, _attributes({REASON_HEADER: f"{name}, {number} of {len(bodies)}: {reason}"})


def _plain(reason: str) -> str:
    return "".join(c if c.isprintable() else " " for c in reason[:REASON_LIMIT])


def decode(fields: Mapping[str, Any], queue: str) -> Message:
    return Message(
        queue,
        fields["Body"].encode(),
        _id_of(fields),
        _header(fields, _REPLY_TO),
        _header(fields, _CORRELATION_ID),
        fields["Attributes"].get("MessageGroupId", ""),
    )


def decode_dead_letter(fields: Mapping[str, Any]) -> DeadLetter:
    redriven_from = fields["Attributes"].get("DeadLetterQueueSourceArn", "").rpartition(":")[2]
    origin = _header(fields, ORIGIN_HEADER) or redriven_from
    reason = _header(fields, REASON_HEADER)
    return DeadLetter(decode(fields, origin), reason or TOO_MANY_DELIVERIES, bool(reason))


def _attributes(headers: Mapping[str, str]) -> dict[str, Any]:
    # SQS refuses an empty value.
    return {name: {"DataType": "String", "StringValue": v} for name, v in headers.items() if v}


def _header(fields: Mapping[str, Any], name: str) -> str:
    return str(fields.get("MessageAttributes", {}).get(name, {}).get("StringValue", ""))


def _id_of(fields: Mapping[str, Any]) -> str:
    return _header(fields, _ID) or fields["MessageId"]
