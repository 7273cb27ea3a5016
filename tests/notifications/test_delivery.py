"""What a receiver gets, and what nobody else does."""

import base64
import hashlib
import hmac
import logging
import threading

import pytest
from sqlalchemy import text
from standardwebhooks import Webhook

import overnight
from overnight.core.receivers import Receiver as Target
from overnight.core.receivers import read_receivers
from overnight.relay import notifier
from overnight.relay.webhooks import post
from tests.support.commands import QuickSite
from tests.support.models import double
from tests.support.receiver import HIDDEN, SIGNING_SECRET, Receiver
from tests.support.site import model


def cancelled(db, url, **options):
    """With no worker anywhere, so that the client sends as it closes."""
    with overnight.connect(db) as client:
        batch = client.submit(double, [1, 2], notify=url, **options)
        batch.cancel()
    return batch.id


def test_a_post_is_signed_as_the_specification_says(db, receiver):
    batch = cancelled(db, receiver.url, notify_secret=SIGNING_SECRET, label="Køge\n2")
    [sent] = receiver.posts
    assert (sent.json["batch"], sent.json["label"]) == (batch, "Køge 2")
    assert sent.json["counts"] == {"cancelled": 2}
    assert sent.path == f"/{HIDDEN}?token={HIDDEN}"
    assert base64.b64decode(sent.headers["authorization"].split()[1]) == b"ann:hush/1"
    signed = "{webhook-id}.{webhook-timestamp}.".format_map(sent.headers).encode() + sent.body
    digest = hmac.digest(base64.b64decode(SIGNING_SECRET[6:]), signed, hashlib.sha256)
    assert sent.headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"


def test_by_default_each_url_of_the_environment_gets_the_ledgers_signature(tmp_path, receiver):
    with QuickSite(tmp_path) as site:
        secret = site.run("notifications", "secret").stdout.strip()
        site.environment["OVERNIGHT_NOTIFY"] = f"{receiver.address}/a {receiver.address}/b"
        site.run("cancel", site.submit("double", a=1))
    assert sorted(sent.path for sent in receiver.posts) == ["/a", "/b"]
    for sent in receiver.posts:
        assert Webhook(secret).verify(sent.body, sent.headers)["label"] == "a"


@pytest.mark.parametrize(
    ("answer", "cause", "retry_after", "is_final"),
    [
        ((500, {}), "answered 500 Internal Server Error", 0, False),
        ((429, {"Retry-After": "120"}), "429", 120, False),
        ((503, {"Retry-After": "soon"}), "503", 0, False),
        ((307, {"Location": "/elsewhere"}), "redirects are not followed", 0, False),
        ((410, {}), "410 Gone", 0, True),
        (f"POST /{HIDDEN} HTTP/1.1\r\n".encode(), "not HTTP", 0, False),
        (b"", "hung up", 0, False),
    ],
)
def test_a_refusal_is_put_in_our_own_words(answer, cause, retry_after, is_final):
    with Receiver(lambda post: answer) as receiver:
        failure = post(Target(receiver.url, SIGNING_SECRET), "msg_1", "{}", 30)
    assert len(receiver.posts) == 1
    assert cause in failure.cause
    assert HIDDEN not in failure.cause
    assert (failure.retry_after, failure.is_final) == (retry_after, is_final)


def test_a_receiver_that_never_answers_is_a_failed_attempt(tmp_path, monkeypatch):
    monkeypatch.setattr(notifier, "TIMEOUT_SECONDS", 0.3)
    done = threading.Event()
    with Receiver(lambda post: done.wait() and b"") as receiver:
        batch = cancelled(tmp_path / "ledger.db", receiver.url)
        done.set()
    with overnight.connect(tmp_path / "ledger.db") as client:
        [left] = client.batch(batch).undelivered()
    assert (left.attempts, left.error) == (1, "the receiver did not answer in time")


def test_what_is_undelivered_is_shown_without_its_secrets_and_can_be_sent(db, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    with QuickSite(tmp_path, db) as site, Receiver(lambda post: (410, {})) as receiver:
        batch = cancelled(db, receiver.url, notify_secret=SIGNING_SECRET)
        commands = [["status", *more] for more in ([], [batch], ["--json"], [batch, "--json"])]
        for command in commands:
            shown = site.run(*command).stdout
            assert receiver.address in shown
            assert "410 Gone" in shown
            assert HIDDEN not in shown
        assert "gave up" in caplog.text
        assert HIDDEN not in caplog.text + site.run("notifications", "send", status=1).stderr
        receiver.answer = lambda post: (204, {})
        site.run("notifications", "send", batch)
        assert len({sent.headers["webhook-id"] for sent in receiver.posts}) == 1
        assert len(receiver.posts) == 3
        assert not any(receiver.address in site.run(*command).stdout for command in commands)


def test_a_damaged_batch_keeps_no_other_from_being_announced(tmp_path, receiver, caplog):
    with overnight.connect(tmp_path / "ledger.db") as client:
        damaged, whole = (client.submit(double, [1], notify=receiver.url) for _ in range(2))
        damaged.cancel()
        whole.cancel()
        damage = text(f"UPDATE batches SET limits = '{{' WHERE id = '{damaged.id}'")
        client.ledger.write(lambda tx: tx.run(damage))
    assert [sent.json["batch"] for sent in receiver.posts] == [whole.id]
    assert f"{damaged.id} cannot be read" in caplog.text


def test_a_dropped_notification_is_never_sent(tmp_path, receiver):
    with QuickSite(tmp_path) as site:
        batch = site.submit("double", "--notify", receiver.url, a=1)
        assert "Dropped 1 notification" in site.run("notifications", "drop", batch).stdout
        site.run("cancel", batch)
        site.run("notifications", "send")
    assert receiver.posts == []


def test_a_batch_of_only_bad_files_is_announced_too(tmp_path, receiver):
    with QuickSite(tmp_path) as site:
        site.submit("double", "--notify", receiver.url, "--skip-bad", a="x")
    assert [sent.json["counts"] for sent in receiver.posts] == [{"failed": 1}]


@pytest.mark.parametrize(
    "url",
    [
        "",
        f"127.0.0.1/{HIDDEN}",
        f"file:///{HIDDEN}",
        f"http://ann:{HIDDEN}/1@127.0.0.1/",
        f"http://127.0.0.1/{HIDDEN} x",
        f"http://[{HIDDEN}/",
        f"http:///{HIDDEN}",
        f"http://127.0.0.1/{HIDDEN * 500}",
    ],
    ids=lambda url: url[:30],
)
def test_a_wrong_url_is_refused_without_being_repeated(tmp_path, url):
    with QuickSite(tmp_path) as site:
        command = "submit", *site.files(a=1), "--model", model("double"), "--notify", url
        error = site.run(*command, status=2).stderr
    assert "URL to notify" in error
    assert HIDDEN not in error


@pytest.mark.parametrize("secret", [HIDDEN, f"{HIDDEN} " * 10, "whsec_", "é" * 40])
def test_a_wrong_signing_secret_is_refused_without_being_repeated(secret):
    with pytest.raises(overnight.OvernightError, match="base64") as refusal:
        read_receivers("http://127.0.0.1/", secret)
    assert HIDDEN not in str(refusal.value)


def test_a_url_is_taken_as_people_paste_it():
    [target] = read_receivers(" HTTPS://ann:pw@bücher.example:8443/på?x=%2F#top\n", SIGNING_SECRET)
    assert target.url == "https://ann:pw@xn--bcher-kva.example:8443/p%C3%A5?x=%2F"
    assert (str(target), repr(target)) == ("https://xn--bcher-kva.example:8443", "Receiver()")
