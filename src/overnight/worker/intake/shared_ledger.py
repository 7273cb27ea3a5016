"""With a shared ledger, a message is settled as soon as the ledger has taken it over."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from overnight.brokers.contract import Broker, Delivery
from overnight.brokers.requests import Ticket
from overnight.ledger import Ledger
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs import received_requests
from overnight.ledger.jobs.exchanges import ExchangeResult
from overnight.ledger.jobs.received_requests import Offer
from overnight.ledger.jobs.submitting import NewBatch
from overnight.ledger.messaging import outbox
from overnight.ledger.reads import queries
from overnight.ledger.scheduling.workers import Worker
from overnight.relay.outbox_sender import OutboxSender
from overnight.worker.intake.base import Intake
from overnight.worker.settings import Settings


class SharedLedgerIntake(Intake):
    claims_from_ledger = False

    def __init__(self, ledger: Ledger, broker: Broker, settings: Settings) -> None:
        super().__init__(ledger, broker, settings)
        self._ledger_id = ledger.read(queries.ledger_id)
        self._outbox = OutboxSender(ledger, broker, settings.lease)

    async def expects_work(self) -> bool:
        owes = await self._sender.run(self._ledger.read, outbox.owes_replies)
        return owes or await super().expects_work()

    async def _take_ticket(self, delivery: Delivery, ticket: Ticket) -> None:
        if ticket.ledger == self._ledger_id:
            await self._claim_and_settle(
                delivery, partial(received_requests.claim_one, models=(ticket.model,))
            )
            return
        reason = (
            f"it is a ticket for another ledger than {self._ledger.name}. Give workers the "
            "submitter's --db, or give each ledger queues of its own"
        )
        await self._set_aside(delivery, reason, None)

    async def _accept(self, delivery: Delivery, batch: NewBatch) -> None:
        message = delivery.message
        # Without an id, nothing tells a redelivery from a new request with an old body.
        key = f"message {message.fingerprint}" if message.id else None
        request = replace(batch, key=key, ticketed=True)
        await self._claim_and_settle(delivery, partial(received_requests.accept, request=request))

    async def _claim_and_settle(
        self, delivery: Delivery, change: Callable[[Transaction, Worker, Offer], ExchangeResult]
    ) -> None:
        taken = await self._fill_slot(change)
        await self._sender.run(self._broker.settle if taken else self._broker.release, delivery)

    async def _take_without_message(self) -> bool:
        worker = self._supervisor.worker
        models = await self._receiver.run(
            self._ledger.read, received_requests.overdue_models, worker
        )
        claim = partial(received_requests.claim_one, models=models)
        return bool(
            models and (answer := await self._supervisor.fill_slot(claim)) and answer.claims
        )

    async def _send(self) -> None:
        while await self._sender.run(self._outbox.send_some):
            pass
