"""What only the two ActiveMQs do: logins, TLS, failover, transactions and foreign messages."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from overnight.brokers.contract import BrokerAway, BrokerError, DeliveryLost, Message, NoSuchQueue
from tests.support.amqp_server import PASSWORD
from tests.support.basics import free_port, need_amqp, wait_until
from tests.support.jms import ask_over_jms
from tests.support.proxy import Proxy, self_signed

need_amqp()
import proton.utils  # noqa: E402

pytestmark = pytest.mark.broker

SOON = 30


@pytest.fixture(params=["artemis", "classic"])
def kind(request):
    return request.param


@pytest.fixture
def foreign(server):
    """Another application's connection."""
    connection = proton.utils.BlockingConnection(
        server.url, timeout=SOON, allow_insecure_mechs=True
    )
    yield connection
    connection.close()


def through(url, server, *ports):
    return url.replace(f"127.0.0.1:{server.port}", ",".join(f"127.0.0.1:{p}" for p in ports))


def fatal_error(broker):
    with pytest.raises(BrokerError) as raised:
        broker.declare("any")
    assert not isinstance(raised.value, BrokerAway), raised.value
    return str(raised.value)


def test_a_wrong_or_missing_password_is_fatal_and_not_shown(connect, url, server):
    broker = connect(url.replace(PASSWORD, "wr0ng"))
    message = fatal_error(broker)
    assert "refused the user name or password" in message
    assert "wr0ng" not in message + repr(broker) + repr(broker.url)
    assert "wants a login" in fatal_error(connect(f"amqp://127.0.0.1:{server.port}"))


def test_a_port_that_speaks_something_else_is_named(connect):
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as web:
        web.RequestHandlerClass = type("Brief", (BaseHTTPRequestHandler,), {"timeout": 0.2})
        threading.Thread(target=web.handle_request).start()
        with pytest.raises(BrokerError, match="check the port"):
            connect(f"amqp://127.0.0.1:{web.server_port}").declare("any")


def test_the_next_host_takes_over(connect, url, server, proxy, queue):
    broker = connect(through(url, server, free_port(), proxy.port, server.port))
    broker.send(Message(queue, b"x"))
    held = broker.receive([queue], SOON)
    proxy.refusing = True
    proxy.cut()
    with pytest.raises(BrokerAway):
        broker.settle(held, Message(f"{queue}r", b"never"))
    assert broker.receive([queue], SOON).message.body == b"x"
    assert broker.depth(f"{queue}r") == 0


def test_a_silent_connection_is_replaced(connect, url, server, proxy, queue, monkeypatch):
    monkeypatch.setattr("overnight.brokers.amqp.connection.SILENCE_SECONDS", 4)
    broker = connect(through(url, server, proxy.port))
    broker.declare(queue)
    proxy.trap("down", b"")
    with pytest.raises(BrokerAway, match="lost the connection"):
        broker.receive([queue], 120)
    monkeypatch.undo()
    assert broker.depth(queue) == 0


def test_tls_checks_the_certificate_and_its_host(connect, url, server, queue, tmp_path):
    def secure(proxy):
        return through(url, server, proxy.port).replace("amqp://", "amqps://")

    ours, other = self_signed(tmp_path / "a.pem"), self_signed(tmp_path / "b.pem", "127.0.0.2")
    with Proxy(server.port, ours) as proxy:
        assert "not trusted" in fatal_error(connect(secure(proxy)))
        broker = connect(f"{secure(proxy)}&ca={ours}")
        broker.send(Message(queue, b"x"))
        assert broker.receive([queue], SOON).message.body == b"x"
    with Proxy(server.port, other) as proxy:
        assert "mismatch" in fatal_error(connect(f"{secure(proxy)}&ca={other}"))


def test_a_reply_without_its_commit_is_never_seen(broker, connect, url, server, proxy, queue):
    broker.send(Message(queue, b"question"))
    holder = connect(through(url, server, proxy.port))
    held = holder.receive([queue], SOON)
    proxy.trap("up", b"amqp:discharge:list")
    with ThreadPoolExecutor() as pool:
        settling = pool.submit(holder.settle, held, Message(f"{queue}r", b"answer"))
        assert proxy.trapped.wait(SOON)
        proxy.cut()
        assert isinstance(settling.exception(), BrokerAway)
    assert broker.receive([queue], SOON).message.body == b"question"
    assert broker.receive([f"{queue}r"], 0.2) is None


def test_messages_outlive_a_killed_broker(broker, server, queue):
    broker.send(Message(queue, b"1"), Message(queue, b"2"))
    held = broker.receive([queue], SOON)
    server.kill()
    try:
        with pytest.raises(BrokerAway):
            broker.send(Message(queue, b"lost"))
    finally:
        server.start()
    with pytest.raises(DeliveryLost):
        broker.settle(held)
    assert [broker.receive([queue], SOON).message.body for _ in range(2)] == [b"1", b"2"]


def test_a_message_of_many_frames_can_be_dead_lettered_and_requeued(broker, queue):
    body = "0123456789abcdefghü".encode() * 100_000
    broker.send(Message(queue, body))
    broker.dead_letter(broker.receive([queue], SOON), "too dull")
    broker.requeue([letter.id for letter in broker.dead_letters()])
    assert broker.receive([queue], SOON).message.body == body


@pytest.mark.parametrize("id_", [uuid.UUID(int=7), proton.ulong(7), b"\0\xff", "plain"], ids=repr)
def test_a_correlation_id_goes_back_in_its_own_type(broker, foreign, queue, id_):
    broker.declare(queue, f"{queue}r")
    foreign.create_sender(queue).send(proton.Message("x", correlation_id=id_))
    request = broker.receive([queue], SOON)
    reply = Message(f"{queue}r", b"y", correlation_id=request.message.correlation_id)
    broker.settle(request, reply)
    answer = foreign.create_receiver(f"{queue}r").receive()
    assert (answer.body, answer.correlation_id, answer.durable) == ("y", id_, True)


@pytest.mark.parametrize("body", [b"\xff\0binary", {"a": 1}], ids=["bytes", "map"])
def test_a_dead_letter_that_is_not_text_keeps_its_form(broker, foreign, queue, body):
    broker.declare(queue)
    foreign.create_sender(queue).send(proton.Message(body, properties={"theirs": "kept"}))
    broker.dead_letter(broker.receive([queue], SOON), "not text")
    letter = foreign.create_receiver(f"{queue}.dead").receive()
    assert (letter.body, letter.properties["theirs"]) == (body, "kept")


def test_what_the_broker_dead_letters_itself_is_listed(connect, server, foreign, queue):
    broker = connect(server.url)
    broker.send(Message(queue, b"x", id=queue))
    receiver = foreign.create_receiver(queue)
    receiver.receive()
    receiver.reject()
    receiver.close()
    [letter] = wait_until(lambda: [d for d in broker.dead_letters() if d.message.id == queue])
    if server.name == "classic":
        assert (letter.message.queue, broker.requeue([letter.id])) == ("", [])
    else:
        assert broker.requeue([letter.id]) == [letter]
        assert broker.receive([queue], SOON).message.body == b"x"


def test_a_private_queue_is_deleted_on_artemis(servers, connect, queue):
    broker = connect(servers("artemis").url)
    broker.send(Message(queue, b"1"), Message(queue, b"2"))
    broker.settle(broker.receive([queue], SOON))
    broker.delete(queue)
    assert broker.depth(queue) == 0


@pytest.mark.parametrize("kind", ["artemis"])
def test_a_queue_that_is_deleted_under_a_receiver_is_no_fatal_error(broker, connect, queue):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(broker.receive, [queue], SOON)
        other = connect()
        wait_until(lambda: other.delete(queue) or waiting.done())
    assert isinstance(waiting.exception(), BrokerAway), waiting.exception()
    assert broker.receive([queue], 0) is None


@pytest.mark.parametrize("kind", ["artemis"])
def test_a_drain_that_the_broker_missed_is_repeated(broker, queue, monkeypatch):
    """One in some hundreds was, on a busy machine. The connection went, with all that it held."""
    monkeypatch.setattr(proton.Receiver, "drain", lambda *_: monkeypatch.undo())
    assert broker.receive([queue], 0) is None


def test_a_refused_reply_leaves_the_request_held(servers, connect, queue):
    broker = connect(servers("classic").url)
    broker.send(Message(queue, b"x"))
    held = broker.receive([queue], SOON)
    with pytest.raises(NoSuchQueue):
        broker.settle(held, Message(f"{queue}r", b"y"), Message("temp-queue://ID:gone:1:1", b"y"))
    assert (broker.depth(queue), broker.depth(f"{queue}r")) == (1, 0)
    broker.settle(held)
    wait_until(lambda: broker.depth(queue) == 0)


@pytest.mark.parametrize("native", [False, True], ids=["amqp", "native"])
def test_jms_gets_a_text_reply_on_its_temporary_queue(broker, server, queue, native, tmp_path):
    protocol = {"artemis": "core", "classic": "openwire"}[server.name] if native else "amqp"
    (file := tmp_path / "request").write_text('"Süd 🎓"')
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(ask_over_jms, server, protocol, queue, "temporary", [file])
        delivery = wait_until(
            lambda: broker.receive([queue], 1) or (asking.done() and asking.result())
        )
        request = delivery.message
        reply = Message(request.reply_to, request.body, correlation_id=request.correlation_id)
        broker.settle(delivery, reply)
        assert asking.result() == [(0, "Süd 🎓")]
