"""Sending a reply that its queue may refuse, which must neither stop a worker nor go unanswered."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from overnight.brokers.contract import Broker, Message, NoSuchQueue, Undeliverable, new_id, warn
from overnight.brokers.replies import Reply, ReplyAddress
from overnight.brokers.url import is_private_queue
from overnight.core.errors import JobError
from overnight.core.job import State
from overnight.ledger import Ledger
from overnight.ledger.messaging.outbox import Unsent
from overnight.ledger.reads import queries


@dataclass(frozen=True)
class AddressedReply:
    reply: Reply
    to: ReplyAddress
    id: str = field(default_factory=new_id)

    @classmethod
    def of(cls, ledger: Ledger, unsent: Unsent) -> AddressedReply:
        assert unsent.reply
        assert unsent.reply_to
        fields = dict(unsent.reply)
        fields["error"] = fields["error"] and JobError(**fields["error"])
        if fields["state"] == State.DONE and (best := ledger.read(queries.solution, unsent.job_id)):
            fields["solution"] = best.body
        return cls(Reply(**fields), ReplyAddress(**unsent.reply_to), unsent.message_id)

    def send(self, broker: Broker, through: Callable[..., None]) -> None:
        """Call `through` with the reply; if that is refused, with a short one; and then with none.

        Each queue may have a limit of its own, and only the broker knows how it counts.
        """
        whole = self.reply.message(self.to, self.id)
        try:
            return through(whole)
        except Undeliverable as error:
            refusal = error
        give_up_on(broker, whole, refusal)
        if not isinstance(refusal, NoSuchQueue):
            with suppress(Undeliverable):
                return through(self.reply.shortened(refusal).message(self.to, self.id))
        return through()


def give_up_on(broker: Broker, reply: Message, error: Undeliverable) -> None:
    """A refused reply must not hold up the rest, nor be lost while somebody may still want it."""
    if isinstance(error, NoSuchQueue) and is_private_queue(reply.queue):
        warn("reply.dropped", f"a reply was not sent, for its client has gone: {error}")
        return
    try:
        broker.set_aside(reply, f"this reply could not be sent: {error}")
    except Undeliverable as second:
        warn("reply.dropped", f"a reply was neither sent nor dead-lettered: {error}; {second}")
    else:
        warn("message.dead", f"a reply was dead-lettered: {error}")
