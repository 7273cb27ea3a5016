import json
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from overnight.ledger.reads import queries
from overnight.web.api import events as route
from tests.support.basics import wait_until
from tests.support.postgres import PASSWORD, Postgres
from tests.web.helpers import serving


@contextmanager
def stream(web, query="", **headers):
    """The events of an open stream, as (id, kind, data), after its greeting."""

    def parsed(lines):
        fields = {}
        for line in lines:
            if line:
                fields |= dict([line.partition(": ")[::2]])
            elif "event" in fields:
                yield fields.get("id"), fields["event"], json.loads(fields["data"])
                fields = {}

    with web.stream("GET", f"/api/events{query}", headers=headers) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        found = parsed(response.iter_lines())
        assert next(found)[1] == "ready"
        yield found


def changes(found, count):
    jobs = (event for event in found if event[1] == "job")
    return [next(jobs) for _ in range(count)]


def test_a_stream_follows_its_batch_and_resumes_after_a_break(any_web):
    batch = any_web.submit()
    with stream(any_web, f"?batch={batch}") as found:
        any_web.submit()
        claim = any_web.claim()
        any_web.save(claim, [3])
        last_id, kind, data = next(found)
        assert (kind, data["job_id"], data["state"]) == ("job", f"{batch}-1", "running")
        id, kind, data = next(found)
        assert (id, kind, data["score"]) == (None, "best", "0hard/3soft")
    wait_until(lambda: any_web.service.feed.streams == 0)
    any_web.solve([4], claim)
    with stream(any_web, "?after=0", **{"Last-Event-ID": last_id}) as found:
        any_web.claim()
        assert [data["reason"] for *_, data in changes(found, 2)] == ["solved", "claimed"]


def test_a_backlog_and_new_events_come_once_each_and_in_order(any_web):
    count = queries.PAGE + 200
    any_web.submit(*map(str, range(count)))
    with stream(any_web, "?after=0") as found:
        any_web.submit(*map(str, range(count)))
        assert [int(id) for id, *_ in changes(found, 2 * count)] == [*range(1, 2 * count + 1)]


def test_an_id_from_another_ledger_does_not_silence_the_stream(web):
    with stream(web, **{"Last-Event-ID": "999999"}) as found:
        batch = web.submit()
        assert next(found)[2]["batch_id"] == batch


def test_a_stream_that_arrives_late_gets_what_the_shared_reader_has_passed(web, monkeypatch):
    batch = web.submit()
    with stream(web):
        # Its request read the ledger just before the job was submitted.
        monkeypatch.setattr(queries, "last_event", lambda tx: 0)
        with stream(web) as found:
            assert next(found)[2]["batch_id"] == batch


def test_many_streams_share_one_reader(web, monkeypatch):
    reads, read = [], queries.events_after

    def counted(*arguments):
        events = read(*arguments)
        reads.extend(events)
        return events

    monkeypatch.setattr(queries, "events_after", counted)
    monkeypatch.setattr(route, "MAX_STREAMS", 50)
    with ExitStack() as stack:
        streams = [stack.enter_context(stream(web)) for _ in range(50)]
        assert web.get("/api/events").status_code == 429
        batch = web.submit()
        assert {next(found)[2]["batch_id"] for found in streams} == {batch}
    assert len(reads) == 1


@pytest.mark.slow
def test_an_outage_gives_503_and_costs_no_event():
    with Postgres() as postgres, serving(postgres.url()) as web, stream(web) as found:
        postgres.kill()
        for path in ("/healthz", "/api/batches", "/batches"):
            response = web.get(path)
            assert (response.status_code, PASSWORD in response.text) == (503, False)
        assert str(postgres.port) not in web.get("/healthz").text
        postgres.start()
        wait_until(lambda: web.get("/healthz").status_code == httpx.codes.OK)
        batch = web.submit()
        assert next(found)[2]["batch_id"] == batch
