"""Brokers as people really set them up. No message or queue's limit may stop a worker."""

import json
import re

import boto3
import pytest

from overnight.brokers import open_broker
from overnight.brokers.contract import BrokerAway, Message, TooLarge, Undeliverable
from overnight.brokers.sqs.conversion import pieces
from overnight.core.errors import BadInput
from tests.support.artemis import Artemis
from tests.support.basics import ROOT, wait_until
from tests.support.classic import Classic, classic_command
from tests.support.models import attempts
from tests.support.site import model

pytestmark = pytest.mark.broker

LIMIT = 262_144
on_sqs = pytest.mark.parametrize("kind", ["sqs"])


class StockArtemis(Artemis):
    """New addresses are multicast, as by default. Some fill at once, or make no queues."""

    def command(self):
        command, file = super().command(), self.directory / "etc/broker.xml"
        settings = """
        <address-setting match="full.#">
          <max-size-bytes>2000</max-size-bytes><address-full-policy>FAIL</address-full-policy>
        </address-setting>
        <address-setting match="fixed.#"><auto-create-queues>false</auto-create-queues>
        </address-setting></address-settings>"""
        stock = re.sub(r"<default-\w+-routing-type>.*", "", file.read_text())
        file.write_text(stock.replace("</address-settings>", settings))
        return command


class SmallClassic(Classic):
    def command(self):
        shipped = (ROOT / "deploy/brokers/classic/activemq.xml").read_text()
        (file := self.directory / "activemq.xml").write_text(
            shipped.replace("268435456", str(LIMIT))
        )
        return classic_command(file)


@pytest.fixture(scope="module")
def artemis(tmp_path_factory):
    with StockArtemis(tmp_path_factory.mktemp("artemis")) as server:
        yield server


@pytest.fixture(scope="module")
def classic(tmp_path_factory):
    with SmallClassic(tmp_path_factory.mktemp("classic")) as server:
        yield server


@pytest.fixture
def server(request, servers, kind):
    return servers(kind) if kind == "sqs" else request.getfixturevalue(kind)


@pytest.fixture
def limit(server):
    """Makes an SQS queue that takes only so many bytes."""
    aws = boto3.client("sqs", endpoint_url=server.endpoint)

    def create(queue, size):
        url = aws.create_queue(QueueName=queue.replace(".", "-"))["QueueUrl"]
        aws.set_queue_attributes(QueueUrl=url, Attributes={"MaximumMessageSize": str(size)})

    return create


def joined(letters):
    def number(letter):
        return int(re.match(r"\w+, (\d+) of ", letter.reason)[1])

    return b"".join(letter.message.body for letter in sorted(letters, key=number))


@on_sqs
def test_a_reply_too_large_for_its_queue_and_the_dead_letters_is_told_and_kept(
    deployment, limit, queue
):
    for name in (deployment.queues("echo").replies, f"{queue}.dead"):
        limit(name, LIMIT)
    limit(f"{queue}.tiny", 1024)
    worker, problem = deployment.worker("echo"), "xé" * 140_000
    deployment.ask("echo", problem)
    reply = deployment.reply("echo")
    assert (reply["state"], reply["error"]["type"]) == ("failed", "ReplyTooLarge")
    assert json.loads(joined(deployment.broker.dead_letters()))["solution"]["problem"] == problem

    deployment.ask("echo", "x" * 2000, {"reply_to": f"{queue}.tiny"}, name="🎓" * 200)
    assert deployment.reply("echo", f"{queue}.tiny")["error"]["type"] == "ReplyTooLarge"
    deployment.ask("echo", 1)
    assert deployment.reply("echo")["state"] == "done"
    deployment.assert_nothing_more("echo", worker)


@on_sqs
@pytest.mark.parametrize("mode", ["stateless"])
def test_a_bad_request_too_large_for_the_dead_letters_stops_no_worker(deployment, limit, queue):
    limit(f"{queue}.dead", 1024)
    worker, requests = deployment.worker("echo"), deployment.queues("echo").requests
    deployment.broker.send(Message(requests, b"{" * 1500))
    wait_until(lambda: "was dead-lettered" in worker.output())
    letters = deployment.broker.dead_letters()
    assert joined(letters) == b"{" * 1500
    assert deployment.broker.requeue([letter.id for letter in letters]) == []

    # This would take too many pieces, so it stays where it is.
    deployment.broker.send(Message(requests, b"{" * LIMIT))
    wait_until(lambda: "stays in" in worker.output())
    deployment.ask("echo", 1)
    assert deployment.reply("echo")["state"] == "done"
    wait_until(lambda: deployment.broker.depth(requests) == 1)


def test_the_pieces_of_a_dead_letter_fit_with_their_attributes():
    """Real SQS counts attributes toward the limit, which moto does not."""
    body = "a🎓" * 1000
    made = list(pieces(body, "🎓" * 5000, 1024))
    assert "".join(text for text, _ in made) == body
    assert max(len(f"{text}{attributes}".encode()) for text, attributes in made) <= 1024


@on_sqs
@pytest.mark.parametrize("mode", ["stateless"])
def test_a_client_sends_nothing_if_one_problem_is_too_large_for_its_queue(deployment, limit):
    limit(requests := deployment.queues("echo").requests, LIMIT)
    with deployment.connect() as client, pytest.raises(BadInput, match=r"big: .* takes 261,632"):
        client.submit(model("echo"), {"small": 1, "big": "x" * LIMIT})
    assert deployment.broker.depth(requests) == 0


@on_sqs
def test_a_renewal_that_hangs_lets_no_message_be_taken_twice(connect, broker, proxy, queue):
    holder = connect(proxy.url)
    holder.declare(queue)
    holder.send(Message(queue, b"a"), Message(queue, b"b"))
    assert all(holder.receive([queue], 30) for _ in range(2))
    proxy.trap("up", b"ChangeMessageVisibility")
    assert proxy.trapped.wait(30)
    assert broker.receive([queue], 5) is None


@pytest.mark.parametrize("kind", ["classic"])
@pytest.mark.parametrize("mode", ["stateless"])
def test_a_reply_too_large_for_classic_is_told_and_costs_no_other_job(deployment):
    worker = deployment.worker("echo", "--model", model("gated"), slots=2)
    deployment.ask("gated", {})
    wait_until(lambda: attempts(deployment.folder))
    # A number is written out in the reply, which so is larger than the request.
    body = b'{"problem": [%b]}' % b",".join([b"1e15"] * 20_000)
    deployment.broker.send(Message(deployment.queues("echo").requests, body))
    assert deployment.reply("echo")["error"]["type"] == "ReplyTooLarge"
    deployment.ask("echo", "x" * 200_000)
    assert deployment.reply("echo")["state"] == "done"
    with pytest.raises(TooLarge, match="maxFrameSize"):
        deployment.ask("echo", "x" * LIMIT)
    deployment.go()
    assert deployment.reply("gated")["solution"] == "attempt 1"
    assert "Waiting for it" not in worker.output()


@pytest.mark.parametrize("kind", ["artemis"])
def test_a_full_reply_queue_holds_up_no_other_reply(deployment, queue):
    worker, full = deployment.worker("double"), f"full.{queue}"
    deployment.broker.send(Message(full, b"x" * 3000))
    deployment.ask("double", 1, {"reply_to": full})
    deployment.ask("double", 2)
    assert deployment.reply("double")["solution"] == 4
    assert f"takes no messages for '{full}'" in worker.output()
    assert deployment.reply_message("double", full).body == b"x" * 3000
    assert deployment.reply("double", full)["solution"] == 2


@pytest.mark.parametrize("kind", ["artemis"])
def test_a_send_that_is_never_confirmed_is_an_outage(connect, proxy, queue, monkeypatch):
    monkeypatch.setattr("overnight.brokers.amqp.transfers.ANSWER_SECONDS", 1)
    proxy.trap("up", b"unconfirmed")
    with pytest.raises(BrokerAway, match="stopped answering"):
        connect(proxy.url).send(Message(queue, b"unconfirmed"))


def foreign_client(server):
    # Imported late, so that the tests of SQS run without it.
    from proton.utils import BlockingConnection

    return BlockingConnection(server.url, timeout=30, allow_insecure_mechs=True)


def subscribe(server, address):
    """As the quickstart's own solver does: for good, and without asking for a queue."""
    from proton.reactor import DurableSubscription

    solver = foreign_client(server)
    solver.create_receiver(address, name="solver", options=DurableSubscription())
    solver.close()


@pytest.mark.parametrize("kind", ["artemis"])
@pytest.mark.parametrize("mode", ["stateless"])
def test_a_request_address_that_another_solver_made_multicast_is_served(deployment, server):
    import proton

    requests, replies = deployment.queues("double")
    subscribe(server, requests)
    client = foreign_client(server)
    asking = client.create_sender(requests)
    worker = deployment.worker("double")
    wait_until(lambda: "was a multicast address" in worker.output())
    worker.terminate()
    assert worker.wait() == 0

    asking.send(proton.Message(body='{"problem": 21}', durable=True))
    client.close()
    server.stop()
    server.start()
    client = foreign_client(server)
    hearing = client.create_receiver(replies)
    deployment.worker("double")
    assert json.loads(hearing.receive(60).body)["solution"] == 42
    client.close()


def test_where_no_queue_may_be_added_to_a_multicast_address_the_remedy_is_given(artemis, queue):
    subscribe(artemis, address := f"fixed.{queue}")
    with open_broker(artemis.url) as broker, pytest.raises(Undeliverable) as raised:
        broker.receive([address], 0)
    assert f"artemis queue create --name {address} --address {address}" in str(raised.value)
