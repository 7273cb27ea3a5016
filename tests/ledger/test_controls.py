import pytest
from sqlalchemy import func, select

from overnight.core.errors import JobError, NotFound
from overnight.core.job import State
from overnight.core.outcomes import Crashed, Failed, HandedBack
from overnight.ledger import schema
from overnight.ledger.jobs import controls, polling, pruning
from overnight.ledger.jobs.leases import Progress
from overnight.ledger.reads import queries

ERROR = JobError("ValueError", "no")


def test_stop_keeps_every_best_and_cancels_what_has_none(desk):
    batch = desk.submit(3)
    running, resting = desk.claim(), desk.claim()
    desk.save(resting, 7, HandedBack())
    assert desk.write(controls.stop, batch) == 3
    assert desk.states(batch) == ["running", "done", "cancelled"]
    assert (desk.job(f"{batch}-2").stopped_by, desk.solution(f"{batch}-2")) == ("stop", b"7")
    assert desk.read(polling.poll, desk.worker(), [running.lease], [], 0).has_stops
    assert desk.exchange("a", Progress(running.lease)).stop == {running.lease}


def test_a_stopped_job_whose_worker_vanishes_is_done_with_its_best(desk):
    batch = desk.submit()
    desk.save(desk.claim("a"), 7)
    desk.write(controls.stop, batch)
    desk.pass_time(12, "b")
    job = desk.job(f"{batch}-1")
    assert (job.state, job.score, job.stopped_by) == ("done", "7", "stop")


def test_cancel_ends_jobs_at_once_and_refuses_their_results(desk):
    batch = desk.submit(3, resume_key="r")
    desk.finish(desk.claim())
    running = desk.claim()
    assert desk.write(controls.cancel, batch) == 2
    assert not desk.finish(running)
    assert desk.states(batch) == ["done", "cancelled", "cancelled"]
    assert desk.submit(resume_key="r") != batch


def test_retry_runs_only_what_failed_or_died_from_its_best(desk):
    batch = desk.submit(4)
    desk.finish(desk.claim())
    desk.save(desk.claim(), 5, Failed(ERROR), spent=9.0)
    for _ in range(3):
        desk.save(desk.claim(), None, Crashed(ERROR))
    desk.write(controls.cancel, f"{batch}-4")
    assert desk.write(controls.retry, batch, (State.DEAD,)) == 1
    assert desk.write(controls.retry, batch) == 1
    assert desk.states(batch) == ["done", "queued", "queued", "cancelled"]
    task = desk.claim().task
    assert (task.best.body, task.spent, desk.job(f"{batch}-2").error) == (b"5", 0, None)
    desk.save(desk.claim(), None, Crashed(ERROR))
    assert desk.job(f"{batch}-3").state == "queued"


def test_prune_deletes_only_batches_that_ended_long_ago_and_all_of_each(desk):
    old = desk.submit()
    claim = desk.claim()
    desk.save(claim, 1, log="text")
    desk.finish(claim, 2)
    slow, unfinished = desk.submit(), desk.submit()
    claim = desk.claim()
    desk.now += 100
    desk.finish(claim)
    assert desk.read(pruning.prunable, 50) == [old]
    assert pruning.prune(desk.ledger, 50) == (1, 1)
    assert [desk.states(batch) for batch in (slow, unfinished)] == [["done"], ["queued"]]
    for table in (schema.problems, schema.solutions, schema.logs, schema.scores, schema.events):
        left = select(func.count()).where(table.c.job_id == f"{old}-1")
        assert desk.read(lambda tx, left=left: tx.value(left)) == 0
    with pytest.raises(NotFound):
        desk.read(queries.endings, old, 0)


def test_a_batch_that_is_retried_while_it_is_pruned_keeps_whole_families(desk, monkeypatch):
    batch = desk.submit(4, key="k")
    while claim := desk.claim():
        if claim.task.model == "m":
            desk.split(claim, 2)
        else:
            desk.save(claim, None, Failed(ERROR))
    desk.now += 100
    steps = iter([None, None, f"{batch}-1"])

    def between_steps():
        if job_id := next(steps, None):
            desk.write(controls.retry, job_id)

    monkeypatch.setattr(desk.ledger, "empty_log", between_steps)
    assert pruning.prune(desk.ledger, 50) == (0, 3)
    assert desk.read(queries.batch, batch).size == 1
    for table in (schema.jobs.c.id, schema.events.c.job_id):
        assert desk.read(lambda tx, ids=table: tx.value(select(func.count(ids.distinct())))) == 3
    assert [desk.finish(desk.claim()) for _ in range(3)] == [True] * 3
    assert desk.states(batch) == ["done"]
    assert desk.submit(4, key="k") != batch


@pytest.mark.parametrize("control", [controls.stop, controls.cancel, controls.retry])
def test_an_unknown_id_is_named(desk, control):
    with pytest.raises(NotFound, match="'nope'"):
        desk.write(control, "nope")
