"""A Solver's broker, as its workers and KEDA name it."""

from __future__ import annotations

from urllib.parse import urlencode

from overnight.brokers.url import BrokerUrl, Queues, sqs_name
from overnight.operator.spec import Spec, Sqs


def broker_url(spec: Spec) -> str | None:
    """Without the login, which reaches the workers from its secrets."""
    options = {
        f"{role}.{model.name}": queue
        for model in spec.models
        for role, queue in (("requests", model.requests), ("replies", model.replies))
        if queue
    }
    if broker := spec.amq_broker:
        port = f":{broker.port}" if broker.port else ""
        address = f"{'amqps' if broker.tls else 'amqp'}://{broker.host}{port}"
    elif sqs := spec.sqs:
        address = f"sqs://{sqs.region}"
        options |= {"fifo": "true"} if sqs.fifo else {}
        options |= {"endpoint": sqs.endpoint} if sqs.endpoint else {}
    else:
        return None
    return f"{address}?{urlencode(options)}" if options else address


def queues(spec: Spec) -> dict[str, Queues]:
    """By model. They are read back from the URL, so they are the ones that the workers use."""
    if (url := broker_url(spec)) is None:
        return {}
    return {name: BrokerUrl.read(url).queues_of(name) for name in spec.names}


def sqs_queue_url(sqs: Sqs, queue: str) -> str:
    if "://" in queue:
        return queue
    endpoint = sqs.endpoint or f"https://sqs.{sqs.region}.amazonaws.com"
    return f"{endpoint.rstrip('/')}/{sqs.account_id}/{sqs_name(queue, fifo=sqs.fifo)}"
