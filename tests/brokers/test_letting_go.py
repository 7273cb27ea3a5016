"""Messages that once stayed held, came back to do harm, or were sent over and over."""

import json
from dataclasses import replace

import pytest

import overnight
from overnight.brokers.contract import BrokerAway, Message, NoSuchQueue, Undeliverable
from overnight.brokers.sqs.broker import SqsBroker
from overnight.relay.replies import give_up_on
from tests.support.basics import wait_until
from tests.support.site import model

pytestmark = pytest.mark.broker

sqs = pytest.mark.parametrize("kind", ["sqs"])
stateless = pytest.mark.parametrize("mode", ["stateless"])


def answer(broker, request, **fields):
    body = json.dumps({"name": "", "model": None, **fields}).encode()
    broker.send(Message(request.reply_to, body, correlation_id=request.correlation_id))


def next_request(broker):
    delivery = broker.receive([broker.url.queues_of("m").requests], 30)
    broker.settle(delivery)
    return delivery.message


@sqs
def test_a_message_whose_release_failed_is_not_kept_hidden(connect, proxy, queue):
    holder = connect(proxy.url)
    holder.declare(queue)
    holder.send(Message(queue, b"x"))
    delivery = holder.receive([queue], 30)
    proxy.refusing = True
    proxy.cut()
    with pytest.raises(BrokerAway):
        holder.release(delivery)
    assert not holder.holds(delivery)


@sqs
@stateless
def test_a_bad_message_is_set_aside_although_the_first_try_met_an_outage(deployment):
    """The second has a header that no reply could carry, which once stopped every worker."""
    fails_once = """
import overnight.brokers.contract as contract, overnight.brokers.sqs.broker as sqs
works = sqs.SqsBroker.dead_letter
def fail(*_):
    sqs.SqsBroker.dead_letter = works
    raise contract.BrokerAway("away")
sqs.SqsBroker.dead_letter = fail
import overnight.__main__
"""
    deployment.ask("double", 1, misspelt=1)
    deployment.ask("double", 1, {"correlation_id": "x" * 2000})
    worker = deployment.start("worker", "--model", model("double"), program=["-c", fails_once])
    deployment.assert_nothing_more("double", worker)
    reasons = sorted(letter.reason for letter in deployment.broker.dead_letters())
    assert len(reasons) == 2
    assert "correlation id is longer than 1,024 bytes" in reasons[0]


@sqs
def test_a_reply_is_dropped_only_if_its_client_has_gone(broker):
    reply = Message("overnight.replies.1", b"gone")
    give_up_on(broker, reply, NoSuchQueue("no such queue"))
    give_up_on(broker, replace(reply, body=b"waiting"), Undeliverable("access denied"))
    assert [letter.message.body for letter in broker.dead_letters()] == [b"waiting"]


@sqs
def test_a_repeated_reply_does_not_end_the_retry_of_its_job(broker, url):
    failure = {"state": "failed", "error": {"type": "ValueError", "message": "no"}}
    with overnight.connect(broker=url) as client:
        [job] = client.submit("m", [1])
        answer(broker, first := next_request(broker), **failure)
        assert job.wait(60) == "failed"
        job.retry()
        second = next_request(broker)
        answer(broker, first, **failure)
        wait_until(lambda: broker.depth(first.reply_to) == 0)
        answer(broker, second, state="done", stopped_by="returned", solution=2)
        assert job.result(60) == 2


@sqs
def test_an_outage_halfway_through_a_batch_does_not_send_it_all_again(broker, url, monkeypatch):
    sent, send = [], SqsBroker._entry

    def fail_once(self, queue, body, *rest):
        sent.append(body)
        if len(sent) == 21:
            raise BrokerAway("away")
        return send(self, queue, body, *rest)

    monkeypatch.setattr(SqsBroker, "_entry", fail_once)
    with overnight.connect(broker=url) as client:
        client.submit("m", range(25))
    assert broker.depth(broker.url.queues_of("m").requests) == 25


@sqs
def test_a_client_that_cancels_is_told_that_workers_go_on(url, caplog):
    with overnight.connect(broker=url) as client:
        client.submit("m", [1, 2]).cancel()
    assert "they will still solve 2 jobs" in caplog.text
