from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from overnight.client.reports.status import status_document
from overnight.ledger.reads import queries
from tests.support import models
from tests.support.basics import wait_until
from tests.support.site import model
from tests.web.helpers import ECHO, faults, serving

SACK = {"weights": [1, 2]}


@pytest.fixture(scope="module")
def refusing(tmp_path_factory):
    """One server for the requests that must leave its ledger empty."""
    with serving(tmp_path_factory.mktemp("web") / "ledger.db") as web:
        yield web
        assert web.get("/api/batches").json()["batches"] == []


def test_a_batch_is_accepted_with_the_document_that_status_prints(any_web):
    request = {"model": "pack", "problems": [SACK, SACK], "time": "1m", "params": {"limit": 3}}
    response = any_web.post("/api/batches", json=request)
    assert response.status_code == 202
    batch = any_web.service.client.batch(response.json()["id"])
    expected = status_document(any_web.service.client, batch.id, [job.record for job in batch])
    assert response.json() == any_web.get(response.headers["location"]).json() == expected
    assert [job["name"] for job in expected["jobs"]] == ["1", "2"]
    assert (batch.record.limits.time, batch.record.params) == (60, {"limit": 3})


def test_a_repeat_with_the_same_key_gives_the_same_batch_and_other_contents_are_refused(any_web):
    def send(problem):
        request = {"model": "pack", "problems": [problem], "by": "8h"}
        return any_web.post("/api/batches", json=request, headers={"Idempotency-Key": "monday"})

    assert send(SACK).json()["id"] == send(SACK).json()["id"]
    assert send({"weights": []}).status_code == 409
    assert len(any_web.get("/api/batches").json()["batches"]) == 1


def test_a_repeat_after_the_deadline_still_gets_its_batch(web):
    def submitted_in_time():
        request["by"] = (datetime.now() + timedelta(seconds=1)).isoformat()
        answer = web.post("/api/batches", json=request, headers={"Idempotency-Key": "monday"})
        return answer.is_success and answer

    request = {"model": "pack", "problems": [SACK]}
    first = wait_until(submitted_in_time)
    wait_until(lambda: datetime.now().isoformat() > request["by"])
    again = web.post("/api/batches", json=request, headers={"Idempotency-Key": "monday"})
    assert again.json()["id"] == first.json()["id"]
    assert "has passed" in faults(web.post("/api/batches", json=request))["by"]


def test_a_job_with_nothing_to_start_from_is_named(web):
    earlier = web.submit("a")
    web.solve([3])
    request = {"model": "pack", "problems": {"a": SACK, "b": SACK}, "start_from": earlier}
    [warning] = web.post("/api/batches", json=request).json()["warnings"]
    assert warning.endswith("1 job, to be solved from nothing: b")


def test_a_long_batch_is_answered_whole(web):
    answer = web.post("/api/batches", json={"model": ECHO, "problems": [0] * 2001, "by": "8h"})
    assert (answer.status_code, answer.json()["deadline"]["on_course"]) == (202, False)
    assert [job["name"] for job in answer.json()["jobs"]] == [str(n + 1) for n in range(2001)]


def test_files_pick_their_model_and_name_their_jobs(web):
    files = [("files", ("north.txt", b"1\n2")), ("files", ("Süd.TXT", b"3"))]
    form = {"time": " 5s ", "by": "", "race": "1", "params": '{"limit": 4}'}
    document = web.post("/api/batches", files=files, data=form).json()
    assert [(job["name"], job["model"]) for job in document["jobs"]] == [
        ("north", "pack"),
        ("Süd", "pack"),
    ]
    assert web.ledger.read(queries.batch, document["id"]).params == {"limit": 4}


def test_huge_whole_numbers_arrive_unchanged(web):
    request = {"model": ECHO, "problems": [10**100 + 1]}
    job = web.post("/api/batches", json=request).json()["jobs"][0]["id"]
    assert web.get(f"/api/jobs/{job}/problem").json() == 10**100 + 1


def test_a_model_that_only_workers_have_takes_any_json(web):
    assert web.states(web.submit(model="elsewhere")) == ["queued"]


def test_a_deadline_is_in_the_submitters_time_zone(web):
    zone = ZoneInfo("Pacific/Chatham")
    for by in ("06:00", "2099-03-01T06:00"):
        deadline = web.ledger.read(queries.batch, web.submit(by=by, timezone=zone.key)).deadline
        assert f"{datetime.fromtimestamp(round(deadline / 300) * 300, zone):%H:%M}" == "06:00"


def test_demo_sets_differ_from_each_other(web):
    jobs = web.post("/api/demos", json={"model": "pack", "count": 2, "size": 3}).json()["jobs"]
    problems = [web.get(f"/api/jobs/{job['id']}/problem").json()["weights"] for job in jobs]
    assert problems == [[1, 1, 1], [2, 2, 2]]


def test_every_bad_file_is_named_with_its_place(refusing):
    files = {"good.txt": b"1", "bad.txt": b"1\nheavy", "empty.txt": b"", "picture.png": b"\x89"}
    response = refusing.post("/api/batches", files=[("files", item) for item in files.items()])
    assert response.status_code == 422
    found = [(fault["file"], fault["place"]) for fault in response.json()["faults"]]
    assert found == [("bad.txt", "line 2"), ("empty.txt", None), ("picture.png", None)]
    assert "bad.txt: line 2: heavy is no weight" in response.json()["error"]


def test_advice_is_not_in_the_command_lines_terms(refusing):
    response = refusing.post("/api/batches", files={"files": ("picture.png", b"\x89")})
    assert response.json()["error"].endswith(" a model")
    assert response.json()["faults"][0]["advised_field"] == "model"
    assert "overnight status" not in refusing.get("/api/jobs/none").json()["error"]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"time": "soon"}, "time"),
        ({"time": 0}, "time"),
        ({"time": True}, "time"),
        ({"time": 10**400}, "time"),
        ({"unimproved": [1]}, "unimproved"),
        ({"target": "best"}, "target"),
        ({"model": ECHO, "target": 3}, "target"),
        ({"memory": "lots"}, "memory"),
        ({"race": 0}, "race"),
        ({"seed": 2**31 - 1, "race": 2}, "seed"),
        ({"by": "25:00"}, "by"),
        ({"by": "0001-01-01T00:00"}, "by"),
        ({"by": "06:00", "timezone": "Europe"}, "timezone"),
        ({"params": {"limit": "x"}}, "params"),
        ({"start_from": "nothing"}, "start_from"),
        ({"tim": "5s"}, "tim"),
        ({"model": "pakc"}, "model"),
        ({"problems": []}, "problems"),
        ({"problems": [0] * 1_000_001}, "problems"),
        ({"problems": "x"}, "problems"),
        ({"problems": [SACK, {"weights": [1, "x"]}]}, "problems[1].weights[1]"),
        ({"problems": {"a.b": {}}}, "problems.a.b.weights"),
    ],
)
def test_an_error_names_its_field(refusing, change, field):
    response = refusing.post("/api/batches", json={"model": "pack", "problems": [SACK], **change})
    assert list(faults(response)) == [field]


@pytest.mark.parametrize(
    "name", [model("double"), "tests.support.models:double", "primes", models.part.name]
)
def test_a_request_can_name_only_a_model_that_the_server_was_started_with(refusing, name):
    for response in (
        refusing.post("/api/batches", json={"model": name, "problems": [1]}),
        refusing.post("/api/batches", data={"model": name}, files={"files": ("a.json", b"1")}),
        refusing.post("/api/demos", json={"model": name}),
        refusing.post("/api/score", json={"model": name, "problem": 1}),
    ):
        assert "this server has no model" in faults(response)["model"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not JSON"),
        (b'{"model": "pack", "problems": [NaN]}', "not JSON"),
        (b"\xff\xfe", "not JSON"),
        (b'{"model": "pack", "problems": {"a": 1, "a": 2}}', "the key 'a' comes twice"),
        (b"[1]", "should be a JSON object"),
        (b'{"problems": ' + b"[" * 100_000, "nested more than 200 levels"),
    ],
    ids=range(6),
)
def test_a_body_that_cannot_be_read_says_why(refusing, body, cause):
    headers = {"Content-Type": "application/json"}
    response = refusing.post("/api/batches", content=body, headers=headers)
    assert cause in "".join(faults(response).values())


@pytest.mark.parametrize("kind", ["text/plain", "application/x-www-form-urlencoded"])
def test_json_under_another_content_type_is_told_which_to_send(refusing, kind):
    response = refusing.post("/api/batches", content=b'{"a": 1}', headers={"Content-Type": kind})
    assert (response.status_code, "application/json" in response.text) == (415, True)


def test_too_many_objects_are_refused_before_they_are_parsed(refusing):
    headers = {"Content-Type": "application/json"}
    response = refusing.post("/api/batches", content=b"{" * 20_000_001, headers=headers)
    assert "20,000,000 objects and lists" in faults(response, 413)["body"]


def test_too_much_demo_data_is_refused(refusing):
    request = {"model": "pack", "count": 1000, "size": 2000}
    assert list(faults(refusing.post("/api/demos", json=request))) == ["count"]
