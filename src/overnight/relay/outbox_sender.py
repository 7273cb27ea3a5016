"""Sending what waits in a shared ledger's outbox."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

from overnight.brokers.contract import Broker, Message, QueueFull, Undeliverable, warn
from overnight.brokers.requests import Ticket
from overnight.core.limits import LEASE_SECONDS
from overnight.ledger import Ledger
from overnight.ledger.messaging import outbox
from overnight.ledger.messaging.outbox import Unsent
from overnight.ledger.reads import queries
from overnight.relay.replies import AddressedReply

MESSAGES_AT_ONCE = 200


class OutboxSender:
    """A message leaves the outbox only after the broker has it, so it may be sent twice."""

    def __init__(self, ledger: Ledger, broker: Broker, hold: float = LEASE_SECONDS) -> None:
        self._ledger, self._broker, self._hold = ledger, broker, hold

    def send_some(self, tickets_of: str | None = None) -> bool:
        """Send the oldest messages, or some of one batch's tickets. False if there were none."""
        if not self._ledger.read(outbox.has_due):
            return False
        # Stop well before others may take the same messages.
        stop_at = time.monotonic() + self._hold / 2
        taken = self._ledger.write(outbox.take, MESSAGES_AT_ONCE, self._hold, tickets_of)
        sent: list[Unsent] = []
        full: set[str] = set()
        tried = 0
        try:
            for group in _grouped(taken):
                if not group[0].reply:
                    self._send_tickets(group)
                    sent += group
                elif self._send_reply(group[0], full):
                    sent += group
                tried += len(group)
                if time.monotonic() > stop_at:
                    break
        finally:
            if sent:
                self._ledger.write(outbox.remove, sent)
            if tried < len(taken):
                self._ledger.write(outbox.put_back, taken[tried:])
        return bool(taken)

    @cached_property
    def _ledger_id(self) -> str:
        return self._ledger.read(queries.ledger_id)

    def _send_reply(self, unsent: Unsent, full: set[str]) -> bool:
        """False if its queue is full. It is then tried again when its hold has run out."""
        assert unsent.reply_to
        if (queue := unsent.reply_to["queue"]) in full:
            return False

        def send(*replies: Message) -> None:
            if replies and queue == self._broker.url.queues_of(unsent.model).replies:
                self._broker.declare(queue)
            self._broker.send(*replies)

        try:
            AddressedReply.of(self._ledger, unsent).send(self._broker, send)
        except QueueFull:
            full.add(queue)
            return False
        return True

    def _send_tickets(self, group: Sequence[Unsent]) -> None:
        queues = self._broker.url.queues_of(group[0].model)
        tickets = [
            Ticket(self._ledger_id, each.job_id, each.model).message(
                queues.requests, each.message_id
            )
            for each in group
        ]
        try:
            self._broker.declare(queues.requests)
            self._broker.send(*tickets)
        except Undeliverable as error:
            warn("ticket.dropped", f"{error}. Jobs without tickets start when they are overdue.")


def _grouped(unsent: Sequence[Unsent]) -> Iterator[list[Unsent]]:
    """Tickets for one queue go together. Replies go alone, since each may be large or refused."""
    for _, group in groupby(unsent, lambda each: each.seq if each.reply else each.model):
        yield list(group)
