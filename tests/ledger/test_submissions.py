from concurrent.futures import ThreadPoolExecutor

import pytest

from overnight.core.errors import Conflict
from overnight.core.limits import Limits
from overnight.ledger.jobs import submitting
from overnight.ledger.jobs.submitting import NewBatch, NewJob
from overnight.ledger.reads import listings, queries
from overnight.ledger.scheduling import workers


def test_a_claim_brings_all_that_was_submitted(desk):
    limits = Limits(5.0, 2.0, "feasible", 2**33)
    jobs = [NewJob("école", b"\0\xff any bytes", warm_start=b"[1]")]
    desk.write(submitting.submit, NewBatch("m", 1, jobs, limits, seed=7, params={"k": [1]}))
    claim = desk.claim()
    task = claim.task
    assert (claim.name, task.problem, task.warm_start) == ("école", jobs[0].problem, b"[1]")
    assert (task.limits, task.seed, task.params, task.attempt) == (limits, 7, {"k": [1]}, 1)


def test_a_submission_that_breaks_off_leaves_nothing(desk):
    def jobs():
        yield from (NewJob(str(number), b"{}") for number in range(1500))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        desk.write(submitting.submit, NewBatch("m", 2000, jobs()))
    assert desk.read(listings.batches_after, None, 10) == []
    assert desk.claim() is None
    assert desk.read(queries.last_event) == 0


def test_a_key_gives_the_same_batch_even_when_repeats_race(desk):
    with ThreadPoolExecutor(4) as threads:
        ids = set(threads.map(lambda _: desk.submit(3, key="k", digest="d"), range(8)))
    assert len(ids) == 1
    assert desk.states(ids.pop()) == ["queued"] * 3


def test_a_key_refuses_other_contents(desk):
    first = desk.submit(key="k", digest="one")
    with pytest.raises(Conflict, match=first):
        desk.submit(key="k", digest="other")


def test_a_commit_whose_answer_was_lost_can_be_repeated(desk):
    assert desk.submit(2, id="same") == desk.submit(2, id="same")
    assert len(desk.states("same")) == 2


def test_a_resume_key_holds_until_released(desk):
    first = desk.submit(resume_key="r")
    assert desk.submit(resume_key="r") == first
    desk.write(submitting.release_resume_key, first)
    assert desk.submit(resume_key="r") != first


def test_priority_comes_first_and_then_age_across_models(desk):
    old, other = desk.submit(2), desk.submit(model="part")
    urgent, idle = desk.submit(model="part", priority=5), desk.submit(priority=-1)
    order = [desk.claim().lease.job_id for _ in range(5)]
    assert order == [f"{urgent}-1", f"{old}-1", f"{old}-2", f"{other}-1", f"{idle}-1"]


def test_a_worker_takes_only_its_models_and_a_pool_only_its_batches(desk):
    desk.submit(model="unknown")
    others, ours = desk.submit(), desk.submit(pool="p")
    desk.worker("pooled", pool="p")
    assert [claim.lease.job_id for claim in desk.exchange("pooled", free=5).claims] == [f"{ours}-1"]
    assert [claim.lease.job_id for claim in desk.exchange(free=5).claims] == [f"{others}-1"]


def test_a_batch_knows_when_no_live_worker_would_take_it(desk):
    batch = desk.submit()
    desk.worker("pooled", pool="another")
    desk.exchange("pooled", beat=True)
    assert desk.read(workers.unserved_models, batch) == ["m"]
    desk.exchange(beat=True)
    assert desk.read(workers.unserved_models, batch) == []
    desk.pass_time(20)
    assert desk.read(workers.unserved_models, batch) == ["m"]
