"""Sending what waits in a shared ledger's outbox."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

from overnight.brokers import Broker, Message, NoSuchQueue, Undeliverable
from overnight.brokers.replies import Reply, ReplyAddress
from overnight.brokers.requests import Ticket
from overnight.brokers.url import is_private_queue
from overnight.core.errors import JobError
from overnight.core.job import State
from overnight.core.limits import LEASE_SECONDS
from overnight.ledger import Ledger, outbox, queries
from overnight.ledger.outbox import Unsent
from overnight.relay.outage import warn

MESSAGES_AT_ONCE = 200


class Post:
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
        try:
            for parcel in _parcels(taken):
                self._send(parcel)
                sent += parcel
                if time.monotonic() > stop_at:
                    break
        finally:
            if sent:
                self._ledger.write(outbox.remove, sent)
            if len(sent) < len(taken):
                self._ledger.write(outbox.put_back, taken[len(sent) :])
        return bool(taken)

    @cached_property
    def _ledger_id(self) -> str:
        return self._ledger.read(queries.ledger_id)

    def _send(self, parcel: Sequence[Unsent]) -> None:
        queues = self._broker.url.queues_of(parcel[0].model)
        if parcel[0].reply:
            reply = reply_message(self._ledger, parcel[0], self._broker.max_body)
            try:
                if reply.queue == queues.replies:
                    self._broker.declare(reply.queue)
                self._broker.send(reply)
            except Undeliverable as error:
                give_up_on(self._broker, reply, error)
            return
        tickets = [
            Ticket(self._ledger_id, each.job_id, each.model).message(
                queues.requests, each.message_id
            )
            for each in parcel
        ]
        try:
            self._broker.declare(queues.requests)
            self._broker.send(*tickets)
        except Undeliverable as error:
            warn("ticket.dropped", f"{error}. Jobs without tickets start when they are overdue.")


def give_up_on(broker: Broker, reply: Message, error: Undeliverable) -> None:
    """A refused reply must not hold up the rest, nor be lost while somebody may still want it."""
    if isinstance(error, NoSuchQueue) and is_private_queue(reply.queue):
        warn("reply.dropped", f"a reply was not sent, for its client has gone: {error}")
    else:
        broker.set_aside(reply, f"this reply could not be sent: {error}")
        warn("message.dead", f"a reply was dead-lettered: {error}")


def _parcels(unsent: Sequence[Unsent]) -> Iterator[list[Unsent]]:
    """Tickets for one queue go together. Replies go alone, since each may be large or refused."""
    for _, parcel in groupby(unsent, lambda each: each.seq if each.reply else each.model):
        yield list(parcel)


def reply_message(ledger: Ledger, unsent: Unsent, max_body: float) -> Message:
    assert unsent.reply
    assert unsent.reply_to
    fields = dict(unsent.reply)
    fields["error"] = fields["error"] and JobError(**fields["error"])
    if fields["state"] == State.DONE and (best := ledger.read(queries.solution, unsent.job_id)):
        fields["solution"] = best.body
    return Reply(**fields).message(ReplyAddress(**unsent.reply_to), max_body, unsent.message_id)
