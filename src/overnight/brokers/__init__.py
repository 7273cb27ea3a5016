"""Message brokers behind one contract, and the messages that travel through them."""

from __future__ import annotations

from overnight.brokers.contract import Broker
from overnight.brokers.url import BrokerUrl
from overnight.core.errors import MissingExtra


def open_broker(url: str | BrokerUrl) -> Broker:
    """The broker at a URL. It connects when first used, and again after an outage."""
    address = BrokerUrl.read(url) if isinstance(url, str) else url
    try:
        if address.scheme == "sqs":
            from overnight.brokers.sqs.broker import SqsBroker

            return SqsBroker(address)
        from overnight.brokers.amqp.broker import AmqpBroker

        return AmqpBroker(address)
    except ModuleNotFoundError:
        extra = address.scheme.replace("amqps", "amqp")
        raise MissingExtra(extra, f"A broker at {address.scheme}://") from None
