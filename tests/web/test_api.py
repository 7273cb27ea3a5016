import csv
import io
import zipfile

import pytest
from prometheus_client.parser import text_string_to_metric_families

from overnight.core.errors import JobError
from overnight.core.outcomes import Failed
from tests.web.helpers import CRASH, ECHO, SCRIPT, faults, ours, serving


def every(web, path, key, **query):
    found = []
    while True:
        page = web.get(path, params=query).json()
        found += page[key]
        if page["next"] is None:
            return found
        query["after"] = page["next"]


def test_lists_come_in_pages(any_web):
    batches = [any_web.submit(*"abcde") for _ in range(3)]
    listed = every(any_web, "/api/batches", "batches", limit=2)
    assert [batch["id"] for batch in listed] == batches[::-1]
    any_web.solve([3])
    any_web.solve([12])
    any_web.claim()
    path = f"/api/batches/{batches[0]}/jobs"
    for state, names in ((None, "abcde"), ("done", "ab"), ("queued", "de"), ("failed", "")):
        jobs = every(any_web, path, "jobs", limit=1, **({"state": state} if state else {}))
        assert "".join(job["name"] for job in jobs) == names
    oldest = any_web.get("/api/batches").json()["batches"][-1]
    assert oldest["states"] == {"queued": 2, "running": 1, "done": 2}
    assert oldest["not_feasible"] == 1
    assert list(faults(any_web.get(path, params={"limit": 0}))) == ["limit"]


def test_unknown_ids_are_404_whatever_they_hold(any_web):
    batch = any_web.submit()
    for id in ("nothing", "%00", "%FF"):
        for path in ("batches/{}", "jobs/{}", "jobs/{}/log", "events?batch={}", "batches?after={}"):
            assert any_web.get(f"/api/{path.format(id)}").status_code == 404
        assert any_web.post(f"/api/jobs/{id}/cancel").status_code == 404
    assert any_web.post(f"/api/jobs/{batch}/cancel").status_code == 404


def test_stop_cancel_and_retry(web):
    batch = web.submit(*"abcd")
    web.save(web.claim(), outcome=Failed(JobError("ValueError", "no")))
    assert web.post(f"/api/jobs/{batch}-2/cancel").json() == {"affected": 1}
    running = web.claim()
    web.save(running, [3])
    assert web.post(f"/api/batches/{batch}/stop").json() == {"affected": 2}
    assert web.service.client.job(f"{batch}-3").record.stop_requested
    assert web.post(f"/api/batches/{batch}/retry").json() == {"affected": 1}
    assert web.states(batch) == ["queued", "cancelled", "running", "cancelled"]


def test_a_solution_is_the_best_so_far_until_the_job_is_done_and_says_so(web):
    url = f"/api/jobs/{web.submit()}-1/solution"
    assert web.get(url).status_code == 409
    claim = web.claim()
    web.save(claim, [3])
    early = web.get(url)
    assert (early.json(), early.headers["overnight-job-state"]) == ([3], "running")
    assert "job (best so far).json" in early.headers["content-disposition"]
    web.solve([3, 4], claim)
    assert web.get(url, params={"format": "TXT"}).text == "3 4"
    several = zipfile.ZipFile(io.BytesIO(web.get(url, params={"format": "each"}).content))
    assert several.namelist() == ["items/3.txt", "items/4.txt"]
    assert list(faults(web.get(url, params={"format": "pdf"}))) == ["format"]
    assert "could not write broken" in web.get(url, params={"format": "broken"}).json()["error"]


def test_a_jobs_name_stays_text_in_a_header(web):
    batch = web.submit('../é"\r\nSet-Cookie: a=b')
    web.solve([3])
    response = web.get(f"/api/jobs/{batch}-1/solution")
    assert "set-cookie" not in response.headers
    assert 'filename=".._____Set-Cookie_ a_b.json"' in response.headers["content-disposition"]


def test_the_archive_has_every_solution_and_a_summary(web):
    files = [("files", (name, b"3")) for name in ("a.txt", "a.txt", "=b.txt", "c.txt")]
    batch = web.post("/api/batches", files=files).json()["id"]
    web.solve([3])
    web.solve([4])
    web.save(web.claim(), [5])
    archive = zipfile.ZipFile(io.BytesIO(web.get(f"/api/batches/{batch}/results").content))
    texts = {name: archive.read(name).decode() for name in archive.namelist()}
    summary = list(csv.DictReader(io.StringIO(texts.pop("summary.csv"))))
    assert texts == {
        "a.txt": "3",
        "a (2).txt": "4",
        "=b.txt": "5",
        "about/notes.txt": "=b is running: =b.txt is its best so far, not a result.\n"
        "c is queued, and has no solution yet.\n",
    }
    assert [row["name"] for row in summary] == ["a", "a (2)", "'=b", "c"]


def test_a_format_that_some_job_cannot_have_is_not_offered_and_refused_in_time(tmp_path):
    text, other = ("files", ("a.txt", b"3")), ("files", ("b.json", b'{"weights": []}'))
    with serving(tmp_path / "ledger.db", ours("picky")) as web:
        for files, status in (([text], 200), ([text, other], 422)):
            batch = web.post("/api/batches", files=files).json()["id"]
            assert web.get(f"/api/batches/{batch}/results?format=txt").status_code == status
            assert ("format=txt" in web.get(f"/batches/{batch}").text) == (status == 200)


def test_history_log_and_explanation(any_web):
    job = f"/api/jobs/{any_web.submit()}-1"
    assert any_web.get(f"{job}/explanation").status_code == 409
    any_web.save(any_web.claim(), [3], CRASH, log="first try")
    any_web.solve([3, 4], spent=2.5)
    history = any_web.get(f"{job}/history").json()
    reasons = [event["reason"] for event in history["events"]]
    assert reasons == ["submitted", "claimed", "crashed", "claimed", "solved"]
    assert history["scores"] == [
        {"spent_seconds": 1.0, "score": "0hard/3soft"},
        {"spent_seconds": 2.5, "score": "0hard/7soft"},
    ]
    assert any_web.get(f"{job}/log").json() == {"attempts": [{"attempt": 1, "text": "first try"}]}
    rules = [{"name": "Weight", "score": "0hard/7soft", "violations": [SCRIPT]}]
    assert any_web.get(f"{job}/explanation").json()["rules"] == rules


def test_scoring_without_solving(web):
    request = {"model": "pack", "problem": {"weights": [12]}, "solution": [12]}
    explained = web.post("/api/score", json=request).json()
    assert (explained["score"], explained["feasible"]) == ("-2hard/12soft", False)
    assert list(faults(web.post("/api/score", json=request | {"solution": ["x"]}))) == [
        "solution[0]"
    ]
    assert list(faults(web.post("/api/score", json=request | {"problem": {}}))) == [
        "problem.weights"
    ]


def test_models_and_their_demo_data(web):
    described = web.get("/api/models").json()["models"]
    assert [found["name"] for found in described] == ["pack", ECHO, "whole", "elsewhere"]
    assert described[0]["reads"] == ["txt", "json"]
    assert web.get("/api/models/pack/demo?size=2&seed=7").json() == {"weights": [7, 7]}
    assert "no demo data" in faults(web.get("/api/models/whole/demo"))["model"]


def test_dead_letters_are_listed_and_requeued(any_web):
    batch = any_web.submit(*"abc")
    for _ in range(3):
        any_web.kill_next_job()
    assert [job["name"] for job in every(any_web, "/api/dead", "jobs", limit=2)] == ["a", "b", "c"]
    assert any_web.post("/api/dead/requeue", json={}).status_code == 422
    assert any_web.post("/api/dead/requeue", json={"ids": [f"{batch}-2"]}).json()["affected"] == 1
    assert any_web.states(batch) == ["dead", "queued", "dead"]
    assert any_web.post("/api/dead/requeue", json={"all": True}).json()["affected"] == 2


def test_demand_workers_and_metrics(any_web):
    batch = any_web.submit(*"abc")
    any_web.submit(model="whole")
    any_web.save(any_web.claim(), outcome=CRASH)
    any_web.claim()
    assert any_web.get("/api/demand?model=pack").json()["demand"] == 3
    assert any_web.get("/api/demand?model=pack&model=whole").json()["demand"] == 4
    assert any_web.get("/api/demand").json()["models"] == {"pack": 3, "whole": 1}
    assert any_web.get("/api/demand?model=primes").status_code == 404
    [worker] = any_web.get("/api/workers").json()["workers"]
    assert (worker["id"], worker["jobs"]) == ("ann", [f"{batch}-1"])
    samples = {
        (sample.name.removeprefix("overnight_"), *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(any_web.get("/metrics").text)
        for sample in family.samples
    }
    expected = {
        ("jobs", "pack", "queued"): 2,
        ("jobs", "pack", "running"): 1,
        ("jobs", "done", "elsewhere"): 0,
        ("attempts", "pack"): 2,
        ("crashes", "pack", "slot"): 1,
        ("crashes", "pack", "worker"): 0,
        ("demand_slots", "pack"): 3,
        ("workers",): 1,
    }
    assert {key: samples[key] for key in expected} == expected
    assert samples["oldest_wait_seconds", "pack"] > 0


@pytest.mark.parametrize("path", ["/api/nothing", "/api/batches/"])
def test_even_an_unknown_route_gets_the_error_document(web, path):
    assert web.get(path).json() == {"error": "Not Found", "faults": []}
