"""Keeps held messages invisible to other receivers."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field
from typing import Any

from overnight.brokers.contract import BrokerError, Delivery, DeliveryLost
from overnight.brokers.sqs.service import Service

# Often enough that two renewals in a row may fail.
_RENEWALS_PER_TIMEOUT = 4


@dataclass(frozen=True)
class Receipt:
    queue: str
    # The message as SQS gave it.
    fields: dict[str, Any] = field(repr=False)

    @property
    def handle(self) -> str:
        return str(self.fields["ReceiptHandle"])


class Renewal:
    def __init__(self, service: Service, visibility: int) -> None:
        self._service, self._visibility = service, visibility
        self._held: dict[Delivery, Receipt] = {}
        self._stopped = threading.Event()
        threading.Thread(target=self._run, name="sqs-renewal", daemon=True).start()

    def hold(self, delivery: Delivery, receipt: Receipt) -> None:
        self._held[delivery] = receipt

    def holds(self, delivery: Delivery) -> bool:
        return delivery in self._held

    def receipt(self, delivery: Delivery) -> Receipt:
        if not (receipt := self._held.get(delivery)):
            raise DeliveryLost(f"SQS has taken a message in '{delivery.message.queue}' back")
        return receipt

    def drop(self, delivery: Delivery) -> None:
        self._held.pop(delivery, None)

    def hide(self, receipt: Receipt, seconds: int) -> None:
        self._service.call(
            "change_message_visibility",
            receipt.queue,
            ReceiptHandle=receipt.handle,
            VisibilityTimeout=seconds,
        )

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        while not self._stopped.wait(self._visibility / _RENEWALS_PER_TIMEOUT):
            for delivery, receipt in self._held.copy().items():
                # Each in a thread, so that a call which hangs holds up neither others nor the next.
                threading.Thread(target=self._renew, args=[delivery, receipt], daemon=True).start()

    def _renew(self, delivery: Delivery, receipt: Receipt) -> None:
        try:
            self.hide(receipt, self._visibility)
        except DeliveryLost:
            self.drop(delivery)
        except BrokerError:
            # Whoever settles the message meets the same error, and can act on it.
            pass
