"""How a client's jobs reach workers through a broker, when it shares their ledger: as tickets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from overnight.brokers.contract import Broker, BrokerAway, warn
from overnight.client.options import BatchSettings
from overnight.ledger import Ledger
from overnight.ledger.jobs.submitting import NewJob
from overnight.relay.outbox_sender import OutboxSender


class Dispatch:
    # The broker for the client's own workers, if they cannot take its jobs from the ledger.
    workers_broker: str | None = None

    def __init__(self, ledger: Ledger, broker: Broker) -> None:
        self._ledger, self.broker = ledger, broker
        self._declared: set[str] = set()

    def check_jobs(
        self, model: str, settings: BatchSettings, jobs: Iterable[NewJob]
    ) -> Iterator[NewJob]:
        """Pass the jobs on. Raises, before anything is submitted, if they could not be sent."""
        self.declare_for(model)
        yield from jobs

    def declare_for(self, model: str) -> None:
        self._declare(self.broker.url.queues_of(model).requests)

    def send(self, batch_id: str) -> None:
        """The batch is safe already. What is not sent here, any worker sends from the outbox."""
        sender = OutboxSender(self._ledger, self.broker)
        try:
            while sender.send_some(tickets_of=batch_id):
                pass
        except BrokerAway as error:
            warn("broker.away", f"{error}. The batch is queued, and workers will find it.")

    def check(self) -> None:
        """Raise if waiting for results has become useless."""

    def close(self) -> None:
        self.broker.close()

    def _declare(self, queue: str) -> None:
        if queue not in self._declared:
            try:
                self.broker.declare(queue)
            except BrokerAway:
                # Before any contact, nothing tells an outage from a mistyped address.
                if not self._declared:
                    raise
            self._declared.add(queue)
