import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from overnight.client.base import BaseClient
from overnight.client.notices import about_results
from overnight.core.errors import JobError
from overnight.core.outcomes import Crashed, Failed
from overnight.core.run import StoppedBy
from overnight.core.score import Score
from overnight.ledger import schema
from overnight.ledger.jobs import controls, documents, submitting
from overnight.ledger.jobs.submitting import NewBatch, NewJob
from overnight.ledger.reads import queries

ERROR = JobError("ValueError", "bad part", "the traceback")


def split(desk, count, **terms):
    desk.submit()
    claim = desk.claim()
    desk.split(claim, count, **terms)
    return claim.lease.job_id


def child_states(desk, parent):
    return [child.state for child in desk.read(queries.children_page, parent)]


def test_a_parent_waits_and_then_gets_its_solutions_in_order(desk):
    parent = split(desk, 3)
    parts = desk.exchange(free=9).claims
    assert [part.task.problem for part in parts] == [b"1", b"2", b"3"]
    for part in reversed(parts):
        assert desk.job(parent).state == "waiting"
        desk.finish(part, 10 * int(part.task.problem), spent=2.0)
    merge = desk.claim()
    assert (merge.lease.job_id, merge.task.step, merge.task.spent) == (parent, 1, 6.0)
    assert [solution.body for solution in merge.task.solutions] == [b"10", b"20", b"30"]


def test_parts_go_before_jobs_that_have_not_split(desk):
    batch = desk.submit(2)
    desk.split(desk.claim(), 1)
    assert desk.claim().lease.job_id == f"{batch}-1.1"


def test_the_last_two_parts_ending_at_one_instant_release_the_parent_once(desk):
    for _ in range(15):
        parent = split(desk, 2)
        together = threading.Barrier(2)

        def finish(claim, together=together):
            together.wait()
            return desk.finish(claim)

        with ThreadPoolExecutor(2) as threads:
            assert all(threads.map(finish, desk.exchange(free=2).claims))
        assert desk.story(parent).count(("queued", "children ended")) == 1
        desk.finish(desk.claim())


def raises(desk):
    desk.save(desk.claim(), outcome=Failed(ERROR))


def keeps_crashing(desk):
    for _ in range(3):
        desk.save(desk.claim(), outcome=Crashed(ERROR))


def loses_its_workers(desk):
    for _ in range(10):
        desk.claim()
        desk.pass_time(12, "b")


def is_cancelled(desk):
    desk.write(controls.cancel, desk.claim().lease.job_id)


@pytest.mark.parametrize("fate", [raises, keeps_crashing, loses_its_workers, is_cancelled])
def test_every_way_to_lose_a_part_fails_the_parent_and_retry_runs_only_that_part(desk, fate):
    parent = split(desk, 3)
    desk.finish(desk.claim(), 1)
    fate(desk)
    assert desk.job(parent).state == "waiting"
    desk.finish(desk.claim(), 3)
    failed = desk.job(parent)
    assert (failed.state, failed.error.type) == ("failed", "PartFailed")
    assert failed.error.message.startswith(f"part 2 ({parent}.2)")

    assert desk.write(controls.retry, failed.batch_id) == 1
    assert child_states(desk, parent) == ["done", "queued", "done"]
    desk.finish(desk.claim(), 2)
    assert [solution.body for solution in desk.claim().task.solutions] == [b"1", b"2", b"3"]


def test_retrying_a_part_reopens_every_ancestor(desk):
    root = split(desk, 1)
    desk.split(desk.claim(), 2)
    raises(desk), raises(desk)
    assert "bad part" in desk.job(root).error.message
    assert desk.job(root).error.traceback == "the traceback"
    assert desk.write(controls.retry, f"{root}.1.2") == 1
    assert (desk.job(root).state, desk.job(f"{root}.1").state) == ("waiting", "waiting")
    assert desk.write(controls.retry, root) == 1
    for _ in range(4):
        desk.finish(desk.claim())
    assert desk.job(root).state == "done"


def test_a_failed_merge_is_retried_without_its_parts(desk):
    parent = split(desk, 1)
    desk.finish(desk.claim())
    raises(desk)
    assert desk.write(controls.retry, parent) == 1
    assert (desk.claim().task.step, child_states(desk, parent)) == (1, ["done"])


def test_a_timeout_fails_the_parent_and_cancels_its_parts_until_a_retry(desk):
    parent = split(desk, 3, timeout=5.0)
    desk.finish(desk.claim())
    slow = desk.claim()
    desk.pass_time(6, "b")
    assert (
        desk.job(parent).error.message == "part 2, part 3 did not finish within the timeout of 5s"
    )
    assert child_states(desk, parent) == ["done", "cancelled", "cancelled"]
    assert not desk.finish(slow)
    assert desk.write(controls.retry, parent) == 2
    desk.pass_time(4, "b")
    assert desk.job(parent).state == "waiting"


def test_cancel_runs_down_the_whole_tree_and_no_further(desk):
    root = split(desk, 2)
    desk.split(desk.claim(), 2)
    assert desk.write(controls.cancel, f"{root}.1") == 3
    assert child_states(desk, f"{root}.1") == ["cancelled"] * 2
    assert child_states(desk, root) == ["cancelled", "queued"]
    assert desk.write(controls.cancel, root) == 2
    assert desk.write(controls.retry, f"{root}.1") == 0


def test_a_stopped_partition_still_runs_each_part_so_that_it_can_merge(desk):
    parent = split(desk, 2)
    desk.write(controls.stop, parent)
    for part in desk.exchange(free=2).claims:
        assert part.task.stop_requested
        desk.finish(part, stopped_by=StoppedBy.STOP)
    assert desk.claim().lease.job_id == parent


def test_a_race_gives_its_best_lane_though_another_fails(desk):
    race = desk.submit(race=3, seed=10) + "-1"
    lanes = desk.exchange(free=9).claims
    assert [lane.task.seed for lane in lanes] == [10, 11, 12]
    desk.finish(lanes[0], 4)
    desk.save(lanes[1], 6)
    assert desk.solution(race) == b"6"
    desk.save(lanes[2], outcome=Failed(ERROR))
    desk.finish(lanes[1], 9)
    job = desk.job(race)
    assert (job.state, job.score, job.seed, desk.solution(race)) == ("done", "9", 11, b"9")
    assert desk.write(controls.retry, job.batch_id) == 0


def test_without_scores_the_lane_that_was_not_cut_short_wins(desk):
    race = desk.submit(race=2) + "-1"
    slow, quick = desk.exchange(free=2).claims
    desk.finish(quick, None, body=b"found")
    desk.finish(slow, None, StoppedBy.STOP, body=b"gave up")
    assert desk.solution(race) == b"found"


def test_a_lane_with_no_score_beats_one_that_is_not_feasible(desk):
    race = desk.submit(race=2) + "-1"
    broken, sound = desk.exchange(free=2).claims
    desk.finish(broken, Score(hard=-1))
    desk.finish(sound, None, body=b"sound")
    assert (desk.solution(race), desk.job(race).feasible) == (b"sound", True)


def test_a_race_fails_only_if_every_lane_does(desk):
    race = desk.submit(race=2) + "-1"
    raises(desk), raises(desk)
    assert desk.job(race).state == "failed"
    assert desk.write(controls.retry, race) == 2


def test_the_first_lane_to_meet_the_target_stops_the_others(desk):
    race = desk.submit(race=4) + "-1"
    first, second = desk.exchange(free=2).claims
    desk.finish(first, 9, StoppedBy.TARGET)
    assert child_states(desk, race) == ["done", "running", "cancelled", "cancelled"]
    assert desk.job(second.lease.job_id).stop_requested
    desk.finish(second, 3, StoppedBy.STOP)
    job = desk.job(race)
    assert (job.state, job.score, job.stopped_by) == ("done", "9", "target")


def test_a_race_that_is_stopped_before_it_starts_is_cancelled(desk):
    batch = desk.submit(race=3)
    desk.write(controls.stop, batch)
    assert desk.states(batch) == ["cancelled"]


def test_ten_thousand_parts_are_made_in_one_transaction(desk):
    parent = split(desk, 10_000)
    assert desk.read(queries.last_event) == 10_003
    assert desk.write(controls.cancel, parent) == 10_001


@pytest.mark.parametrize("fails_last", [False, True])
def test_a_race_keeps_the_best_that_a_lane_saved_before_it_failed(desk, fails_last):
    batch = desk.submit(race=2)
    leader, other = desk.exchange(free=2).claims
    endings = [lambda: desk.save(leader, 100, Failed(ERROR)), lambda: desk.finish(other, 1)]
    for end in endings[:: -1 if fails_last else 1]:
        end()
    job = desk.job(f"{batch}-1")
    assert (job.state, job.score, desk.solution(job.id)) == ("done", "100", b"100")
    assert about_results(BaseClient(desk.ledger), batch) == [
        f"In the race for job 1, seed 0 ({job.id}.1) failed: ValueError: bad part. "
        "The best that it had saved is the result."
    ]


def test_a_race_stores_its_problem_once(desk):
    job = NewJob("job", b"[1]", warm_start=b"[2]")
    batch = desk.write(submitting.submit, NewBatch("m", 1, [job], race=200))
    assert len(desk.read(lambda tx: tx.rows(schema.problems.select()))) == 1
    task = desk.claim().task
    assert (task.problem, task.warm_start) == (b"[1]", b"[2]")
    assert desk.read(queries.problem, f"{batch}-1.200") == b"[1]"


def test_large_solutions_do_not_come_with_the_claim_of_their_merge(desk, monkeypatch):
    monkeypatch.setattr(documents, "BYTES_AT_ONCE", 150_000)
    parent = split(desk, 5)
    bodies = [bytes([n]) * 100_000 for n in range(5)]
    for part, body in zip(desk.exchange(free=5).claims, bodies, strict=True):
        desk.finish(part, body=body)
    task = desk.claim().task
    assert (task.documents_follow, task.solutions) == (True, ())
    problem, _, _, *solutions, _ = documents.stream(desk.read, parent, task.step)
    assert (problem, [solution.body for solution in solutions]) == (b"{}", bodies)
