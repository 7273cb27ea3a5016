"""A batch's label, and what the server shows and refuses of notifications."""

import html

import overnight
from tests.support.receiver import HIDDEN, SIGNING_SECRET, Receiver
from tests.web.models import SCRIPT

PROBLEM = {"weights": [3, 4, 5]}


def test_a_label_is_the_given_one_or_the_key_or_the_files(web):
    def label(problems, key=None, **options):
        body = {"model": "pack", "problems": problems, **options}
        answer = web.post(
            "/api/batches", json=body, headers={"Idempotency-Key": key} if key else {}
        )
        return answer.json()["label"]

    named = {"north": PROBLEM, "south": PROBLEM}
    assert label(named) == label(named, "page:1-2") == "north and 1 more"
    assert label([PROBLEM] * 3) == "3 problems"
    assert label(named, "monday") == "monday"
    assert label(named, "monday", label=" First\ntry ") == label(named, "monday") == "First try"
    assert web.get("/api/batches").json()["batches"][0]["label"] == "First try"


def test_a_label_is_text_on_the_pages(web):
    batch = web.submit(label=SCRIPT)
    for path in ("/batches", f"/batches/{batch}"):
        page = web.get(path).text
        assert SCRIPT not in page
        assert SCRIPT in html.unescape(page)


def test_bad_files_can_be_skipped(web):
    files = [("files", ("a.json", b'{"weights": [1]}')), ("files", ("b.json", b"{"))]
    answer = web.post("/api/batches", files=files, data={"model": "pack", "skip_bad": "true"})
    good, bad = answer.json()["jobs"]
    assert (good["state"], bad["state"]) == ("queued", "failed")
    page = web.get(f"/jobs/{bad['id']}").text
    assert "SkippedInput" in page
    assert 'id="retry"' not in page
    assert 'id="retry"' not in web.get(f"/batches/{answer.json()['id']}").text


def test_no_request_can_name_a_receiver(web):
    url = Receiver().url
    for path, body in [("/api/batches", {"problems": [PROBLEM]}), ("/api/demos", {})]:
        answer = web.post(path, json={"model": "pack", "notify": url} | body)
        assert answer.status_code == 422
        assert HIDDEN not in answer.text
    form = {"files": {"files": ("a.json", b"{}")}, "data": {"model": "pack", "notify": url}}
    assert "no such field" in web.post("/api/batches", **form).text


def test_an_undelivered_notification_is_shown_without_its_secrets(web):
    down = Receiver()
    with overnight.connect(web.ledger.url) as client:
        batch = client.submit("pack", [PROBLEM], notify=down.url, notify_secret=SIGNING_SECRET)
        batch.cancel()
    for path in (f"/batches/{batch.id}", f"/api/batches/{batch.id}"):
        assert down.address in web.get(path).text
        assert HIDDEN not in web.get(path).text
    assert "overnight_undelivered_notifications 1.0" in web.get("/metrics").text
