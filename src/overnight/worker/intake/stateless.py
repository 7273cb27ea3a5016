"""With a broker alone, a message is held until its reply is ready, and settled with it."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from overnight.brokers.contract import Broker, Delivery, DeliveryLost, QueueFull
from overnight.brokers.requests import USABLE_HOLD, Request, Ticket, why_too_long
from overnight.core.errors import JobError
from overnight.core.job import State
from overnight.core.limits import Limits
from overnight.core.units import show_size
from overnight.ledger import Ledger
from overnight.ledger.jobs import controls, pruning, received_requests
from overnight.ledger.jobs.submitting import NewBatch
from overnight.ledger.messaging import outbox
from overnight.relay.outbox_sender import MESSAGES_AT_ONCE
from overnight.relay.replies import AddressedReply
from overnight.worker.intake.base import Intake
from overnight.worker.settings import Settings

# How long a reply is kept after its request was taken back, in case the request returns here.
KEEP_SECONDS = 3600.0
# A job that was told to stop, near the end of the broker's longest hold, has half of what is left.
GIVE_UP_AT = (USABLE_HOLD + 1) / 2


@dataclass(eq=False)
class Held:
    fingerprint: str
    # Several if the message came again while it was held. None if the broker took it back.
    deliveries: list[Delivery]
    received_at: float = field(default_factory=time.monotonic)
    is_stopping: bool = False
    reply: AddressedReply | None = None
    ended_at: float = 0.0
    dead_letter_reason: str | None = None


class StatelessIntake(Intake):
    # A composite's parts, and jobs whose slots crashed, wait only in the temporary ledger.
    claims_from_ledger = True

    def __init__(self, ledger: Ledger, broker: Broker, settings: Settings) -> None:
        super().__init__(ledger, broker, settings)
        # By the id of the batch that was made of the request.
        self._held: dict[str, Held] = {}

    async def expects_work(self) -> bool:
        return any(held.deliveries for held in self._held.values()) or await super().expects_work()

    async def _is_redelivery(self, delivery: Delivery) -> bool:
        """After an outage the broker delivers again what is being solved here, or has been."""
        fingerprint = delivery.message.fingerprint
        for held in [held for held in self._held.values() if held.fingerprint == fingerprint]:
            live = [d for d in held.deliveries if await self._receiver.run(self._broker.holds, d)]
            # Two messages without ids are two requests, unless the first was taken back.
            if (delivery.message.id or not live) and held in self._held.values():
                held.deliveries.append(delivery)
                held.received_at = time.monotonic()
                self.notify()
                return True
        return False

    def _reason_to_refuse(
        self, request: Request, models: list[str], limits: Limits
    ) -> JobError | None:
        if advice := why_too_long(limits, self._broker.max_hold):
            return JobError("TooLong", advice)
        if limits.memory and limits.memory > self._settings.room:
            cause = (
                f"it reserves {show_size(limits.memory)} of memory, and the worker that received "
                f"it has room for {show_size(self._settings.room)}"
            )
            return JobError("TooLarge", cause)
        return super()._reason_to_refuse(request, models, limits)

    def _listens_for(self, model: str) -> bool:
        """Requests that could never start here are left for a larger worker."""
        models = self._supervisor.models
        sizes = models.code[models.locations[model]].sizes
        needed = sizes.values() if sizes[model].is_composite else [sizes[model]]
        return all(map(self._supervisor.worker.room.holds, needed))

    async def _take_ticket(self, delivery: Delivery, ticket: Ticket) -> None:
        reason = (
            "it is a ticket for a job in a shared ledger, and this worker has none: "
            "give it the submitter's --db"
        )
        await self._set_aside(delivery, reason, None)

    async def _accept(self, delivery: Delivery, batch: NewBatch) -> None:
        self._held[batch.id] = Held(delivery.message.fingerprint, [delivery])
        taken = await self._fill_slot(partial(received_requests.accept, request=batch))
        if not taken and (held := self._held.pop(batch.id, None)):
            await self._hand_back(held)

    async def _send(self) -> None:
        await self._collect_replies()
        full: set[str] = set()
        for batch_id, held in list(self._held.items()):
            if held.reply:
                try:
                    if held.reply.to.queue not in full:
                        await self._answer(batch_id, held, held.reply)
                except QueueFull:
                    full.add(held.reply.to.queue)
            elif self._closing:
                await self._hand_back(self._held.pop(batch_id))
            else:
                await self._keep_within_max_hold(batch_id, held)

    async def _collect_replies(self) -> None:
        ledger, run = self._ledger, self._sender.run
        while await run(ledger.read, outbox.has_due):
            for unsent in await run(ledger.write, outbox.take, MESSAGES_AT_ONCE, 0):
                assert unsent.reply
                if held := self._held.get(unsent.batch_id):
                    held.reply = await run(AddressedReply.of, ledger, unsent)
                    held.ended_at = time.monotonic()
                    if unsent.reply["state"] == State.DEAD:
                        held.dead_letter_reason = str(JobError(**unsent.reply["error"]))
                await run(ledger.write, pruning.delete_batch, unsent.batch_id)

    async def _answer(self, batch_id: str, held: Held, reply: AddressedReply) -> None:
        answered = False
        while held.deliveries:
            delivery = held.deliveries[-1]
            with suppress(DeliveryLost):
                if answered:
                    await self._sender.run(self._broker.settle, delivery)
                else:
                    await self._sender.run(self._settle, delivery, reply, held.dead_letter_reason)
                answered = True
            held.deliveries.remove(delivery)
        if answered or time.monotonic() > held.ended_at + KEEP_SECONDS:
            del self._held[batch_id]

    def _settle(
        self, delivery: Delivery, reply: AddressedReply, dead_letter_reason: str | None
    ) -> None:
        if dead_letter_reason:
            self._dead_letter(delivery, dead_letter_reason, reply)
        else:
            reply.send(self._broker, partial(self._broker.settle, delivery))

    async def _hand_back(self, held: Held) -> None:
        for delivery in held.deliveries:
            with suppress(DeliveryLost):
                await self._sender.run(self._broker.release, delivery)

    async def _keep_within_max_hold(self, batch_id: str, held: Held) -> None:
        """A job with no time limit, or one with many parts, can still reach the longest hold."""
        used = (time.monotonic() - held.received_at) / self._broker.max_hold
        if used > GIVE_UP_AT:
            advice = why_too_long(Limits(float("inf")), self._broker.max_hold)
            error = JobError("TooLong", advice or "")
            await self._sender.run(self._ledger.write, received_requests.cancel, batch_id, error)
        elif used > USABLE_HOLD and not held.is_stopping:
            await self._sender.run(self._ledger.write, controls.stop, batch_id)
            held.is_stopping = True
