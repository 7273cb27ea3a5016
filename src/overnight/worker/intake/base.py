"""What both kinds of intake do: receive one message for each free slot, and send replies."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING

from overnight.brokers.contract import (
    Broker,
    BrokerAway,
    BrokerError,
    Delivery,
    broker_outage,
    warn,
)
from overnight.brokers.replies import Reply, ReplyAddress
from overnight.brokers.requests import Request, Ticket, read_request, refuse_long_headers
from overnight.brokers.url import PRIVATE_QUEUE_PREFIX
from overnight.core.errors import BadInput, JobError, LedgerAway, LedgerFull
from overnight.core.job import LAPSES_UNTIL_DEAD, State
from overnight.core.limits import Limits
from overnight.ledger import Ledger
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs.exchanges import ExchangeResult
from overnight.ledger.jobs.received_requests import Offer
from overnight.ledger.jobs.submitting import NewBatch, NewJob
from overnight.ledger.scheduling.workers import Worker
from overnight.relay.replies import AddressedReply
from overnight.worker.settings import Settings
from overnight.worker.supervisor.executor import DaemonExecutor

if TYPE_CHECKING:
    from overnight.worker.supervisor.loop import Supervisor

LONGEST_RECEIVE_SECONDS = 5.0
RETRY_SECONDS = 0.5
POLL_SECONDS = 1.0


class Intake(ABC):
    # Whether the supervisor also fills free slots from the ledger, with no message to say so.
    claims_from_ledger: bool

    def __init__(self, ledger: Ledger, broker: Broker, settings: Settings) -> None:
        self._ledger, self._broker, self._settings = ledger, broker, settings
        # Two threads, so that a reply never waits behind a long poll.
        self._receiver, self._sender = DaemonExecutor(), DaemonExecutor()
        self._outage = broker_outage()
        self._declared: set[str] = set()
        self._slot_may_be_free, self._job_may_have_ended = asyncio.Event(), asyncio.Event()
        self._has_found_nothing = False
        self._closing = False
        # What made the worker leave, to be raised once it has handed its jobs back.
        self.failure: Exception | None = None

    async def open(self, supervisor: Supervisor) -> None:
        """Before any contact an outage looks like a mistyped address, so this raises."""
        self._supervisor = supervisor
        await self._declare()
        self._receiving = asyncio.create_task(self._leave_on_error(self._receive_forever))
        self._sending = asyncio.create_task(self._leave_on_error(self._send_forever))

    def notify(self) -> None:
        self._slot_may_be_free.set()
        self._job_may_have_ended.set()

    def notify_room(self) -> None:
        self._slot_may_be_free.set()

    async def close(self) -> None:
        """Send what is left, once every job has ended or been handed back."""
        self._closing = True
        self.notify()
        await self._sending

    async def expects_work(self) -> bool:
        """Whether the broker has, or may have, a message that can still come to this worker."""
        if self._outage.is_on or not self._has_found_nothing:
            return True
        try:
            depths = [await self._sender.run(self._broker.depth, queue) for queue in self._queues]
        except BrokerError as error:
            # A broker that does not report depth is judged by what it delivers.
            return isinstance(error, BrokerAway)
        return any(depths)

    async def _leave_on_error(self, function: Callable[[], Awaitable[None]]) -> None:
        try:
            await function()
        except Exception as error:
            self.failure = self.failure or error
            self._supervisor.leave()

    async def _receive_forever(self) -> None:
        long_poll = False
        while True:
            while not self._supervisor.wants_message:
                self._slot_may_be_free.clear()
                await self._slot_may_be_free.wait()
            try:
                found = await self._take_one(long_poll)
                self._outage.ended()
            except BrokerAway as error:
                self._outage.began(error)
                found = False
            with suppress(LedgerAway):
                found = found or await self._take_without_message()
            long_poll = self._has_found_nothing = not found
            if self._outage.is_on and not found:
                await asyncio.sleep(RETRY_SECONDS)

    async def _send_forever(self) -> None:
        while True:
            self._job_may_have_ended.clear()
            last = self._closing
            try:
                await self._send()
            except BrokerAway as error:
                self._outage.began(error)
            except LedgerAway:
                pass  # The supervisor logs that.
            if last:
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._job_may_have_ended.wait()

    @abstractmethod
    async def _take_ticket(self, delivery: Delivery, ticket: Ticket) -> None: ...

    @abstractmethod
    async def _accept(self, delivery: Delivery, batch: NewBatch) -> None: ...

    @abstractmethod
    async def _send(self) -> None: ...

    async def _take_without_message(self) -> bool:
        return False

    async def _is_redelivery(self, delivery: Delivery) -> bool:
        """Whether this repeats a request that is being solved here, and needs nothing more."""
        return False

    def _listens_for(self, model: str) -> bool:
        return True

    @property
    def _queues(self) -> Mapping[str, list[str]]:
        """The models that each request queue is for."""
        queues: dict[str, list[str]] = {}
        for model in filter(self._listens_for, self._supervisor.models.names):
            queues.setdefault(self._broker.url.queues_of(model).requests, []).append(model)
        return queues

    async def _declare(self) -> None:
        models = self._supervisor.models.names
        queues = {queue for model in models for queue in self._broker.url.queues_of(model)}
        if new := queues - self._declared:
            await self._receiver.run(self._broker.declare, *sorted(new))
            self._declared |= new

    async def _take_one(self, long_poll: bool) -> bool:
        await self._declare()
        timeout = min(LONGEST_RECEIVE_SECONDS, self._settings.lease / 2) if long_poll else 0
        if not (queues := self._queues):
            await asyncio.sleep(RETRY_SECONDS)
            return False
        delivery = await self._receiver.run(self._broker.receive, list(queues), timeout)
        if delivery is None:
            return False
        self._has_found_nothing = False
        if await self._is_redelivery(delivery):
            return True
        try:
            refuse_long_headers(delivery.message)
            request = await self._receiver.run(read_request, delivery.message.body)
        except BadInput as error:
            await self._set_aside(
                delivery, f"cannot be read: {error}", _reply_to_unreadable(delivery, error)
            )
            return True
        if isinstance(request, Ticket):
            await self._take_ticket(delivery, request)
        else:
            await self._take_request(delivery, request, queues[delivery.message.queue])
        return True

    async def _take_request(self, delivery: Delivery, request: Request, models: list[str]) -> None:
        model = request.model or models[0]
        replies = self._broker.url.queues_of(model if model in models else models[0]).replies
        address = request.reply_address(delivery.message, replies)
        given = {name: value for name, value in asdict(request.limits).items() if value is not None}
        limits = replace(self._settings.default_limits, **given)
        state, error = State.FAILED, self._reason_to_refuse(request, models, limits)
        if delivery.count > LAPSES_UNTIL_DEAD:
            cause = f"its worker vanished; that made {delivery.count - 1} times"
            state, error = State.DEAD, JobError("WorkerLost", cause)
        if error:
            reply = Reply(request.name, request.model, state, error=error)
            await self._set_aside(delivery, str(error), AddressedReply(reply, address))
        else:
            await self._accept(delivery, _batch_of(request, model, limits, address))

    def _reason_to_refuse(
        self, request: Request, models: list[str], limits: Limits
    ) -> JobError | None:
        served = ", ".join(models)
        if request.model is None and len(models) > 1:
            return JobError("UnknownModel", f"this queue is for {served}: name one in 'model'")
        if request.model not in (None, *models):
            return JobError("UnknownModel", f"this queue is for {served}, not {request.model:.200}")
        return None

    async def _fill_slot(
        self, change: Callable[[Transaction, Worker, Offer], ExchangeResult]
    ) -> bool:
        """Holds the message for as long as the ledger is away. False if no slot is free."""
        while True:
            try:
                return await self._supervisor.fill_slot(change) is not None
            except LedgerAway as error:
                # A stateless worker's full disk is its own trouble: others can take the message.
                if isinstance(error, LedgerFull) and not self._settings.db:
                    raise
                await asyncio.sleep(RETRY_SECONDS)

    async def _set_aside(
        self, delivery: Delivery, reason: str, reply: AddressedReply | None
    ) -> None:
        try:
            await self._sender.run(self._dead_letter, delivery, reason, reply)
        except BrokerAway:
            # Nothing here comes back to it, so it would stay held for as long as the worker lives.
            with suppress(BrokerAway):
                await self._sender.run(self._broker.release, delivery)
            raise

    def _dead_letter(self, delivery: Delivery, reason: str, reply: AddressedReply | None) -> None:
        if reply:
            reply.send(self._broker, partial(self._broker.dead_letter, delivery, reason))
        else:
            self._broker.dead_letter(delivery, reason)
        warn("message.dead", f"a message in {delivery.message.queue} was dead-lettered: {reason}")


def _reply_to_unreadable(delivery: Delivery, error: BadInput) -> AddressedReply | None:
    """Only our own client is told of an unreadable request: nothing says what others could read."""
    message = delivery.message
    if PRIVATE_QUEUE_PREFIX not in message.reply_to:
        return None
    reply = Reply(Request.name, None, State.FAILED, error=JobError.of(error))
    return AddressedReply(reply, ReplyAddress(message.reply_to, message.correlation_id))


def _batch_of(request: Request, model: str, limits: Limits, address: ReplyAddress) -> NewBatch:
    jobs = [NewJob(request.name, request.problem)]
    return NewBatch(model, 1, jobs, limits, request.seed, request.params, reply_to=asdict(address))
