"""How brokers find each other, and how messages find consumers."""

import pytest

from overnight.brokers import open_broker
from overnight.brokers.contract import Message
from tests.activemq.harness import Overnight, ids_of
from tests.support.basics import free_port, wait_until

pytestmark = pytest.mark.activemq


def test_peers_join_as_their_name_begins_to_resolve(overnight, stock, volume, tmp_path):
    # Java reads this file in place of DNS.
    hosts, port = tmp_path / "hosts", free_port()
    hosts.write_text("")
    overnight.environment["JDK_JAVA_OPTIONS"] += f" -Djdk.net.hosts.file={hosts}"
    options = ["--mode", "memory", "--peer", "brokers.test", "--listen"]
    first = overnight.start(*options, "127.0.0.1", port=port).ready()
    sent = stock.send(first.url, "jobs", "abc")
    second = overnight.start(*options, "127.0.0.2", port=port).ready()

    hosts.write_text("127.0.0.1 brokers.test\n127.0.0.2 brokers.test\n")

    assert ids_of(stock.take(second.url, "jobs", 3)) == sent
    assert list(volume.iterdir()) == []


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    overnight = Overnight(tmp_path_factory.mktemp("pair"))
    try:
        first = overnight.start().ready()
        # The first broker was told of no peer, so it has to return this one's call.
        second = overnight.start("--peer", first.url).ready()
        yield first, second
    finally:
        overnight.close()


def test_messages_come_back_when_the_consumer_that_drew_them_leaves(pair, stock):
    first, second = pair
    sent = stock.send(first.url, "back", map(str, range(20)))

    taken = stock.take(second.url, "back", 1)
    taken += stock.take(first.url, "back", 19)

    assert sorted(ids_of(taken)) == sorted(sent)


def test_an_idle_worker_gets_what_waits_beside_a_busy_one(pair, stock):
    first, second = pair
    with open_broker(first.amqp) as idle, open_broker(second.amqp) as busy:
        idle.send(*(Message("work", b"%d" % number) for number in range(6)))
        held = [wait_until(lambda: busy.receive(["work"], 1))]
        wait_until(lambda: idle.depth("work") == 0, what="the backlog to cross")

        held += [wait_until(lambda: idle.receive(["work"], 1)) for _ in range(5)]

    assert sorted(int(delivery.message.body) for delivery in held) == list(range(6))


def test_crossing_the_mesh_is_not_counted_as_a_delivery(pair):
    # A worker leaves the queue after each job, often while the next message is on its way to it.
    first, second = pair
    with open_broker(first.amqp) as client, open_broker(second.amqp) as worker:
        client.send(*(Message("counted", b"x") for _ in range(60)))
        for _ in range(60):
            delivery = wait_until(lambda: worker.receive(["counted"], 5))
            assert delivery.count == 1
            worker.settle(delivery)


def test_a_topic_reaches_a_subscriber_elsewhere_once(pair, stock):
    first, second = pair

    def read(count, **patience):
        subscriber = {"client": "billing", "subscription": "all"}
        return stock.take(second.url, "topic://news", count, **subscriber, **patience)

    # What is published before the subscription is known across the mesh goes to nobody.
    wait_until(lambda: stock.send(first.url, "topic://news", "?") and read(1, wait_millis=500))
    sent = stock.send(first.url, "topic://news", "abc")

    arrived = []
    while sent[-1] not in ids_of(arrived):
        arrived += read(1)
    assert [message["body"] for message in arrived if message["body"] != "?"] == list("abc")
