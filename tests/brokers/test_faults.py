"""Nothing is lost, and each job has one result, when processes are killed at the worst moment."""

import json
import time

import pytest

from overnight.brokers.contract import Message
from overnight.ledger.reads import listings, queries
from tests.support.basics import wait_until
from tests.support.deployment import Deployment
from tests.support.models import attempts
from tests.support.proxy import Proxy
from tests.support.site import model

pytestmark = pytest.mark.broker

activemq = pytest.mark.parametrize("kind", ["artemis", "classic"])
three_brokers = pytest.mark.parametrize("kind", ["artemis", "classic", "sqs"])
shared = pytest.mark.parametrize("mode", ["shared"])
stateless = pytest.mark.parametrize("mode", ["stateless"])

# What these steps look like on the wire.
COMMIT = b"amqp:discharge:list"
DISPOSITION = b"\x00\x53\x15"
DELETE = b"AmazonSQS.DeleteMessage"
SENT = b"MD5OfMessageBody"


def kill_when_trapped(process, proxy):
    assert proxy.trapped.wait(120), process.output()
    process.kill()
    process.wait()


def batches(deployment):
    with deployment.connect() as client:
        return client.ledger.read(listings.batches_after, None, 10)


@activemq
@stateless
def test_killed_between_reply_and_commit_there_is_one_reply(deployment, proxy):
    killed = deployment.worker("double", "--broker", proxy.url)
    proxy.trap("up", COMMIT)
    deployment.ask("double", 21)
    kill_when_trapped(killed, proxy)
    worker = deployment.worker("double")
    assert deployment.reply("double")["solution"] == 42
    deployment.assert_nothing_more("double", worker)


@pytest.mark.parametrize("kind", ["sqs"])
@stateless
def test_killed_between_reply_and_delete_the_client_keeps_the_first(deployment, proxy, tmp_path):
    killed = deployment.worker("part", "--broker", proxy.url)
    proxy.trap("up", DELETE)
    with deployment.connect() as client:
        [job] = client.submit(model("part"), [{"value": 1}])
        kill_when_trapped(killed, proxy)
        assert job.result(120) == 1
        deployment.worker("part")
        wait_until(lambda: deployment.broker.depth(deployment.queues("part").requests) == 0)
        assert len(attempts(tmp_path)) == 2
        # The second reply is in the queue before this job's, so it has been read by then.
        assert client.submit(model("part"), [{"value": 2}]).results(120) == [2]
        states = [event.state for event in client.ledger.read(queries.history, job.id)]
        assert states.count("done") == 1


@three_brokers
@shared
def test_killed_before_acknowledging_and_then_after_replying(deployment, proxy, kind):
    """The request is adopted once, and the reply that is sent twice is the same both times."""
    first = deployment.worker("gated", "--broker", proxy.url)
    proxy.trap("up", DELETE if kind == "sqs" else DISPOSITION)
    deployment.ask("gated", {})
    kill_when_trapped(first, proxy)

    proxy.trapped.clear()
    second = deployment.worker("gated", "--broker", proxy.url, slots=2)
    requests = deployment.queues("gated").requests
    wait_until(lambda: "started" in second.output() and deployment.broker.depth(requests) == 0)
    proxy.trap("down", SENT if kind == "sqs" else DISPOSITION, after=b"spent_seconds")
    deployment.go()
    kill_when_trapped(second, proxy)

    third = deployment.worker("gated")
    replies = [deployment.reply_message("gated") for _ in range(2)]
    assert len({(reply.id, reply.correlation_id, reply.body) for reply in replies}) == 1
    deployment.assert_nothing_more("gated", third)
    assert len(batches(deployment)) == 1


@activemq
def test_a_broker_killed_mid_job_restarts_nothing(deployment, server, tmp_path):
    worker = deployment.worker("gated", slots=2, lease="10s")
    with deployment.connect() as client:
        batch = client.submit(model("gated"), [{"name": "ends"}, {"name": "runs on"}])
        deployment.ask("gated", {"name": "waits"})
        wait_until(lambda: attempts(tmp_path, "ends") and attempts(tmp_path, "runs on"))
        server.kill()
        try:
            deployment.go("ends")
            wait_until(lambda: "ended" in worker.output() and "Waiting for it" in worker.output())
        finally:
            server.start()
        wait_until(lambda: attempts(tmp_path, "waits"))
        deployment.go()
        assert batch.results(120) == ["attempt 1"] * 2
    assert deployment.reply("gated")["solution"] == "attempt 1"
    deployment.assert_nothing_more("gated", worker)
    assert [len(attempts(tmp_path, name)) for name in ("ends", "runs on", "waits")] == [1, 1, 1]


@pytest.mark.parametrize("kind", ["artemis"])
@shared
def test_a_request_that_comes_while_the_ledger_is_away_is_not_lost(deployment, postgres):
    with Proxy(postgres.port) as link:
        worker = deployment.worker("double", "--db", postgres.url(port=link.port), slots=2)
        link.refusing = True
        link.cut()
        wait_until(lambda: "Solving goes on" in worker.output())
        for number in (1, 2, 3):
            requests = deployment.ask("double", number).queue
        assert (deployment.broker.depth(requests), batches(deployment)) == (3, [])
        link.refusing = False
        assert sorted(deployment.reply("double")["solution"] for _ in range(3)) == [2, 4, 6]
        deployment.assert_nothing_more("double", worker)


@pytest.mark.parametrize("kind", ["artemis", "sqs"])
@shared
def test_a_wiped_broker_loses_no_job(deployment, server, tmp_path):
    deployment.worker("part", lease="10s")
    deployment.ask("part", {"value": 99, "fate": "hold"})
    wait_until(lambda: attempts(tmp_path))
    with deployment.connect() as client:
        batch = client.submit(model("part"), [{"value": n, "name": "other"} for n in range(5)])
        server.wipe()
        server.start()
        deployment.go()
        assert batch.results(120) == list(range(5))
    assert deployment.reply("part")["solution"] == 99
    assert (len(attempts(tmp_path)), len(attempts(tmp_path, "other"))) == (1, 5)


@pytest.mark.parametrize("kind", ["artemis", "sqs"])
@shared
def test_a_submitter_killed_before_its_tickets_left_has_submitted_all(deployment, proxy):
    proxy.trap("up", b"ticket")
    files = deployment.files(**{f"n{n}": n for n in range(12)})
    submit = ["submit", *files, "--model", model("double"), "--broker", proxy.url]
    kill_when_trapped(deployment.start(*submit), proxy)
    deployment.worker("double")
    [record] = batches(deployment)
    with deployment.connect() as client:
        assert client.batch(record.id).results(120) == list(range(0, 24, 2))


@activemq
@stateless
def test_a_killed_solve_has_sent_all_or_none_and_continues(deployment, proxy, tmp_path):
    requests = deployment.queues("double").requests
    files = deployment.files(**{f"n{n}": n for n in range(5)})
    solve = ["solve", *files, "--model", model("double"), "--out", "out", "--broker", proxy.url]
    proxy.trap("up", COMMIT)
    kill_when_trapped(deployment.start(*solve), proxy)
    assert deployment.broker.receive([requests], 0.2) is None

    waiting = deployment.start(*solve)
    wait_until(lambda: "Continuing" in waiting.output())
    waiting.kill()
    assert deployment.broker.depth(requests) == 5

    worker = deployment.worker("double")
    wait_until(lambda: deployment.broker.depth(requests) == 0)
    assert "Continuing" in deployment.run(*solve).stdout
    results = [json.loads((tmp_path / "out" / file).read_text()) for file in files]
    assert (results, worker.output().count(" ended")) == ([0, 2, 4, 6, 8], 5)
    assert not list((tmp_path / ".overnight").iterdir())


@pytest.mark.parametrize("kind", ["sqs"])
def test_a_job_outlasts_the_visibility_timeout_ten_times_over(url, tmp_path):
    url = url.replace("visibility=4s", "visibility=3s")
    for name in ("stateless", "shared"):
        (tmp_path / name).mkdir()
    with (
        Deployment(tmp_path / "stateless", url) as one,
        Deployment(
            tmp_path / "shared", url.replace("{model}", "2"), f"sqlite:///{tmp_path}/ledger.db"
        ) as two,
    ):
        # The free slot would take the message if it came back.
        workers = {place: place.worker("gated", slots=2, lease="10s") for place in (one, two)}
        for place in workers:
            place.ask("gated", {})
        wait_until(lambda: all(attempts(place.folder) for place in workers))
        requests = one.queues("gated").requests
        until = time.monotonic() + 30
        while time.monotonic() < until:
            assert one.broker.receive([requests], 5) is None
        for place, worker in workers.items():
            place.go()
            assert place.reply("gated")["solution"] == "attempt 1"
            place.assert_nothing_more("gated", worker)
            assert len(attempts(place.folder)) == 1


@pytest.mark.parametrize("kind", ["classic"])
@stateless
def test_a_request_that_keeps_killing_workers_is_given_up(deployment, connect):
    requests = deployment.ask("double", 1).queue
    for _ in range(10):
        with connect() as vanishing:
            assert vanishing.receive([requests], 30)
    deployment.worker("double")
    assert deployment.reply("double")["error"]["type"] == "WorkerLost"
    [letter] = deployment.broker.dead_letters()
    assert "10 times" in letter.reason


@pytest.mark.parametrize(
    ("kind", "mode"), [("artemis", "stateless"), ("classic", "stateless"), ("sqs", "shared")]
)
def test_a_50_mb_problem_goes_through(deployment):
    deployment.worker("part", lease="10s")
    with deployment.connect() as client:
        problem = {"value": 7, "padding": ["x" * 997] * 50_000}
        assert client.submit(model("part"), [problem]).results(240) == [7]


@pytest.mark.parametrize("kind", ["artemis"])
@stateless
def test_a_message_sent_twice_while_in_hand_is_solved_once(deployment, tmp_path):
    worker = deployment.worker("gated", slots=2)
    sent = deployment.ask("gated", {})
    deployment.broker.send(Message(sent.queue, sent.body, sent.id))
    deployment.ask("gated", {"name": "next"})
    wait_until(lambda: attempts(tmp_path, "next"))
    deployment.go()
    assert len({deployment.reply_message("gated").correlation_id for _ in range(2)}) == 2
    deployment.assert_nothing_more("gated", worker)
    assert len(attempts(tmp_path)) == 1
