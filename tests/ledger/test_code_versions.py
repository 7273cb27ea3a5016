from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from overnight.core.errors import Conflict, JobError
from overnight.core.outcomes import Failed, HandedBack
from overnight.ledger.jobs import code_versions, controls, polling, submitting
from overnight.ledger.reads import queries

ERROR = Failed(JobError("ValueError", "no"))


@pytest.fixture
def desk(desk):
    """Each worker's name is its version."""
    for name in ("v1", "v2"):
        worker = desk.worker(name)
        desk.workers[name] = replace(worker, versions={"m": [name], "part": [f"part {name}"]})
    return desk


def versions(desk, batch):
    return [job.version for job in desk.read(queries.jobs_page, batch)]


def stranded(desk, batch):
    return [(s.jobs, s.version, s.live_versions) for s in desk.read(code_versions.stranded, batch)]


def test_a_worker_passes_over_another_versions_jobs_and_takes_those_behind(desk):
    old, new = desk.submit(3, version="v1"), desk.submit(version="v2")
    assert desk.claim("v2").lease.job_id == f"{new}-1"
    assert desk.claim("v2") is None
    assert desk.claim("v1").task.version == "v1"
    assert versions(desk, old) == ["v1"] * 3


def test_a_batch_that_came_by_name_keeps_to_the_version_of_its_first_attempt(desk, monkeypatch):
    monkeypatch.setattr(code_versions, "MOVED_AT_ONCE", 2)
    batch, behind = desk.submit(6), desk.submit()
    desk.save(desk.claim("v1"), outcome=HandedBack(), worker="v1")
    taken = [claim.lease.job_id for _ in range(5) if (claim := desk.claim("v2"))]
    assert taken == [f"{behind}-1"]
    assert len(desk.exchange("v1", free=9).claims) == 6
    assert versions(desk, batch) == ["v1"] * 6


def test_two_versions_that_claim_at_one_instant_do_not_share_a_batch(desk):
    batches = [desk.submit(4) for _ in range(15)]

    def drain(name):
        while desk.read(polling.poll, desk.worker(name), [], [], 0).has_work:
            if claim := desk.claim(name):
                desk.finish(claim, worker=name)

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(drain, ["v1", "v2"]))
    drain("v1"), drain("v2")
    assert all(desk.states(batch) == ["done"] * 4 for batch in batches)
    assert {len(set(versions(desk, batch))) for batch in batches} == {1}


def test_any_version_lifts_that_and_the_results_say_so(desk):
    batch = desk.submit(3, version="v1", any_version=True)
    for name in ("v1", "v2", "v2"):
        desk.now += 1
        desk.finish(desk.claim(name), worker=name)
    assert desk.read(code_versions.of_results, batch) == {"m": {"v1": 1, "v2": 2}}


def test_retry_moves_failed_and_stranded_jobs_to_one_new_version(desk):
    batch = desk.submit(4, version="v1")
    desk.finish(desk.claim("v1"), worker="v1")
    desk.save(desk.claim("v1"), outcome=ERROR, worker="v1")
    desk.pass_time(8, "v2")
    assert stranded(desk, batch) == [(2, "v1", ["v2"])]
    assert not desk.read(polling.expects_work, desk.worker("v2"))
    assert desk.write(controls.retry, batch) == 3
    assert stranded(desk, batch) == []
    desk.finish(desk.claim("v2"), worker="v2")
    assert desk.claim("v1") is None
    assert versions(desk, batch) == ["v1", "v2", "v2", "v2"]
    attempts = [
        e.version for e in desk.read(queries.history, f"{batch}-2") if e.reason == "claimed"
    ]
    assert attempts == ["v1", "v2"]


def test_retry_leaves_jobs_with_a_version_that_a_live_worker_has(desk):
    batch = desk.submit(3)
    desk.save(desk.claim("v1"), outcome=ERROR, worker="v1")
    desk.pass_time(2, "v1", "v2")
    assert desk.write(controls.retry, batch) == 1
    assert [claim.name for claim in desk.exchange("v2", free=9).claims] == ["job 1"]
    assert desk.write(controls.retry, batch) == 0
    assert desk.read(queries.batch, batch).version == "v2"


def test_a_worker_that_is_loading_its_model_strands_nothing(desk):
    batch = desk.submit(version="v1")
    desk.workers["v2"] = replace(desk.worker("v2"), versions={"m": []}, unready={"m"})
    desk.pass_time(2, "v2")
    assert (stranded(desk, batch), desk.claim("v2")) == ([], None)


def test_a_worker_takes_nothing_of_a_model_that_was_edited_since_it_was_loaded(desk):
    desk.submit()
    desk.workers["v1"] = replace(desk.worker("v1"), is_edited=lambda model: model == "m")
    assert desk.claim("v1") is None


def test_parts_and_the_merge_keep_to_the_version_of_the_split(desk):
    desk.submit()
    desk.split(desk.claim("v1"), 1, version="part v1")
    assert desk.claim("v2") is None
    desk.finish(desk.claim("v1"))
    assert desk.claim("v2") is None
    assert desk.claim("v1").task.step == 1


def test_a_races_lanes_share_one_version(desk):
    desk.submit(race=3)
    assert desk.claim("v1")
    assert desk.claim("v2") is None
    assert not desk.read(polling.expects_work, desk.worker("v2"))


def test_a_key_does_not_bring_back_the_results_of_other_code(desk):
    batch = desk.submit(key="k", version="v1")
    assert desk.submit(key="k", version="v1") == desk.submit(key="k") == batch
    with pytest.raises(Conflict, match="of version v1 of the model, which has changed since to v2"):
        desk.submit(key="k", version="v2")
    assert desk.submit(key="k", version="v2", any_version=True) == batch
    assert desk.claim("v2")


def test_an_interrupted_batch_is_continued_only_by_its_own_version(desk):
    def solve(version):
        return desk.submit(resume_key="d", digest="d", version=version)

    first, second = solve("v1"), solve("v2")
    assert desk.read(submitting.interrupted, second) == first
    assert (solve("v1"), solve("v2")) == (first, second)
