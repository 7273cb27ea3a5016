"""What only SQS does. moto accepts any credentials, so a small server plays its refusals."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import boto3
import pytest

from overnight.brokers import open_broker
from overnight.brokers.contract import BrokerAway, BrokerError, Delivery, Message, Undeliverable
from overnight.brokers.sqs.renewal import Receipt

pytestmark = pytest.mark.broker


@pytest.fixture(params=["sqs", "fifo"])
def kind(request):
    return request.param


@pytest.fixture
def aws(server):
    return boto3.client("sqs", endpoint_url=server.endpoint)


@pytest.fixture
def refusing():
    """Makes a broker whose every operation is answered with the given status and error code."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            operation = self.headers["X-Amz-Target"].partition(".")[2]
            status, code = answers[operation]
            body = json.dumps({"__type": f"com.amazonaws.sqs#{code}", "message": "t0ken"}).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def broker(**given):
        answers.update(given)
        return open_broker(f"sqs://us-east-1?endpoint=http://127.0.0.1:{web.server_port}")

    answers = {}
    with HTTPServer(("127.0.0.1", 0), Handler) as web:
        threading.Thread(target=web.serve_forever, args=[0.01]).start()
        yield broker
        web.shutdown()


def test_a_new_queue_keeps_messages_long_and_has_a_dead_letter_queue(broker, aws, kind, queue):
    broker.declare(f"{queue}.in")
    suffix = ".fifo" if kind == "fifo" else ""
    url = aws.get_queue_url(QueueName=f"{queue}-in{suffix}")["QueueUrl"]
    attributes = aws.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
    assert attributes["MessageRetentionPeriod"] == str(14 * 86400)
    target = json.loads(attributes["RedrivePolicy"])["deadLetterTargetArn"]
    assert target.endswith(f":{queue}-dead{suffix}")


@pytest.mark.parametrize("kind", ["fifo"])
def test_jobs_run_side_by_side_and_a_retrys_ticket_is_not_deduplicated(broker, queue):
    broker.declare(queue)
    ticket = Message(queue, b"a", group="job-a")
    broker.send(ticket, ticket, Message(queue, b"b", group="job-b"))
    first, second = (broker.receive([queue], 30) for _ in range(2))
    assert (first.message.body, second.message.body) == (b"a", b"b")
    broker.settle(first)
    assert broker.receive([queue], 30).message.body == b"a"


def test_the_largest_bodies_can_be_sent_together_and_dead_lettered(broker, queue):
    broker.declare(queue)
    body = b"x" * broker.max_body(queue)
    with pytest.raises(Undeliverable, match="too large"):
        broker.send(Message(queue, b"small"), Message(queue, body + b"x"))
    broker.send(Message(queue, body), Message(queue, body))
    broker.dead_letter(broker.receive([queue], 30), "🎓" * 5000)
    [letter] = broker.dead_letters()
    assert (letter.message.body == body, letter.reason, broker.depth(queue)) == (
        True,
        "🎓" * 1000,
        1,
    )


def test_a_reply_goes_to_a_queues_url_but_creates_no_queue(broker, aws, queue):
    url = aws.create_queue(QueueName=queue)["QueueUrl"]
    broker.send(Message(url, b"reply"))
    assert aws.receive_message(QueueUrl=url)["Messages"][0]["Body"] == "reply"
    with pytest.raises(Undeliverable, match="has no queue"):
        broker.send(Message(f"{queue}-gone", b"reply"))


def test_a_queue_that_may_not_be_created_is_named(refusing):
    answers = {"GetQueueUrl": (400, "QueueDoesNotExist"), "CreateQueue": (403, "AccessDenied")}
    with refusing(**answers) as broker, pytest.raises(Undeliverable) as raised:
        broker.declare("tour.tour_request")
    assert "Create the standard queue 'tour-tour_request'" in str(raised.value)


def test_a_refused_delete_is_fatal_and_not_taken_for_a_refused_reply(refusing):
    with refusing(DeleteMessage=(403, "AccessDenied")) as broker:
        receipt = Receipt("http://127.0.0.1/0/q", {"ReceiptHandle": "h"})
        broker._renewal.hold(delivery := Delivery(Message("q", b"x"), 1), receipt)
        with pytest.raises(BrokerError, match="refused DeleteMessage") as raised:
            broker.settle(delivery)
    assert type(raised.value) is BrokerError


@pytest.mark.parametrize(
    ("answer", "kind_of_error"),
    [
        ((403, "InvalidClientTokenId"), BrokerError),
        ((403, "SignatureDoesNotMatch"), BrokerError),
        ((400, "RequestThrottled"), BrokerAway),
        ((503, "ServiceUnavailable"), BrokerAway),
    ],
)
def test_bad_credentials_are_fatal_and_trouble_at_aws_is_an_outage(refusing, answer, kind_of_error):
    with refusing(GetQueueUrl=answer) as broker, pytest.raises(BrokerError) as raised:
        broker.declare("any")
    assert type(raised.value) is kind_of_error
    assert "t0ken" not in str(raised.value)
