"""Queue depth and deletion, which AMQP lacks and each kind of ActiveMQ offers in its own way."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import proton

from overnight.brokers.amqp import transfers
from overnight.brokers.amqp.connection import Connection
from overnight.brokers.contract import BrokerError

_ANSWER_SECONDS = 20


def dead_letter_queue(connection: Connection) -> str:
    return "ActiveMQ.DLQ" if connection.is_classic else "DLQ"


async def depth(connection: Connection, queue: str) -> int:
    if connection.is_classic:
        # Classic says nothing about a queue that does not exist, so let it exist.
        await connection.detach(await connection.sender(queue))
        statistics = await _ask(connection, f"ActiveMQ.Statistics.Destination.{queue}", {}, None)
        if statistics is None:
            raise BrokerError(
                "the broker does not report queue depth: "
                "add <statisticsBrokerPlugin/> to the plugins in its activemq.xml"
            )
        return int(statistics.body["size"])
    question = {"_AMQ_ResourceName": f"queue.{queue}", "_AMQ_OperationName": "getMessageCount"}
    answer = await _ask(connection, "activemq.management", question, "[]")
    if answer is None:
        raise BrokerError("the broker does not report queue depth: give the user 'manage' rights")
    [value] = json.loads(answer.body)
    if answer.properties["_AMQ_OperationSucceeded"]:
        return int(value)
    if "Cannot find resource" in value:
        return 0
    raise BrokerError(f"the broker does not report the depth of '{queue}': {value}")


async def delete(connection: Connection, queue: str) -> None:
    # Classic takes no such order over AMQP. Its settings remove queues that have fallen idle.
    if not connection.is_classic:
        order = {"_AMQ_ResourceName": "broker", "_AMQ_OperationName": "destroyQueue"}
        await _ask(connection, "activemq.management", order, json.dumps([queue, True, True]))


async def _ask(
    connection: Connection, address: str, headers: Mapping[str, str], body: str | None
) -> Any:
    link = await connection.receiver(None)
    try:
        link.flow(1)
        question = proton.Message(
            body=body, properties=dict(headers), reply_to=link.remote_source.address
        )
        await transfers.send(connection, [(address, question.encode())])
        if not await connection.until(
            lambda: transfers.has_arrived(link), link, timeout=_ANSWER_SECONDS
        ):
            return None
        received = transfers.read(link)
        received.end(proton.Delivery.ACCEPTED)
        answer = proton.Message()
        answer.decode(received.data)
        return answer
    finally:
        await connection.detach(link)
