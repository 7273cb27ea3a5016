import heapq

import pytest

from overnight.core import shares
from overnight.core.limits import Limits
from overnight.core.run import StoppedBy
from overnight.ledger.jobs import controls
from overnight.ledger.reads import statistics
from overnight.ledger.scheduling import demand
from overnight.ledger.schema import outbox

TEN_SECONDS = Limits(time=10)


def needed(desk, *models):
    slots = desk.read(demand.slots, models or None)
    if len(models) == 1:
        assert desk.read(demand.by_model).get(models[0], 0) == slots
    return slots


def test_no_work_needs_no_slot(desk):
    assert needed(desk) == needed(desk, "m") == 0
    assert desk.read(demand.by_model) == {}


def test_queued_running_and_lapsed_jobs_each_need_a_slot(desk):
    desk.submit(3)
    desk.submit(2, model="other")
    assert (needed(desk, "m"), needed(desk, "other"), needed(desk)) == (3, 2, 5)
    claim = desk.claim()
    assert needed(desk, "m") == 3
    assert desk.read(demand.met_elsewhere, ["m"], []) == 1
    assert desk.read(demand.met_elsewhere, ["m"], ["a"]) == 0
    desk.now += 60
    assert needed(desk, "m") == 3
    assert desk.read(demand.met_elsewhere, ["m"], []) == 0
    desk.finish(claim)
    assert desk.read(demand.by_model) == {"m": 2, "other": 2}


def test_a_cancelled_batch_needs_nothing(desk):
    desk.write(controls.cancel, desk.submit(3))
    assert needed(desk) == 0


def test_a_composite_needs_slots_for_its_parts_and_none_for_itself(desk):
    desk.submit()
    desk.split(desk.claim(), 4)
    assert needed(desk, "m") == needed(desk, "part") == needed(desk, "m", "part") == 4
    for _ in range(4):
        desk.finish(desk.claim())
    assert (needed(desk, "m"), needed(desk, "part")) == (1, 0)


def test_a_race_needs_a_slot_for_each_lane(desk):
    desk.submit(2, race=3)
    assert needed(desk, "m") == 6


@pytest.mark.parametrize(
    ("jobs", "seconds", "slots"),
    [
        (10, 101.5, 1),
        (10, 100.5, 2),  # The margin for saving results is kept back.
        (10, 52, 2),
        (3, 16, 3),  # No slot has time for two whole jobs.
        (10, 5, 10),
        (1, 30_000, 1),
        (600, 3035, 2),
    ],
)
def test_a_deadline_needs_the_fewest_slots_that_meet_it(desk, jobs, seconds, slots):
    desk.submit(jobs, limits=TEN_SECONDS, seconds_to_deadline=seconds)
    assert needed(desk, "m") == slots


def test_a_deadline_without_a_time_limit_can_use_a_slot_for_every_job(desk):
    desk.submit(10, seconds_to_deadline=1000)
    assert needed(desk, "m") == 10


def test_demand_rises_as_a_deadline_nears_with_nobody_working(desk):
    desk.submit(6, limits=TEN_SECONDS, seconds_to_deadline=65)
    seen = []
    for _ in range(8):
        seen.append(needed(desk, "m"))
        desk.now += 10
    assert seen == [1, 2, 2, 2, 3, 6, 6, 6]


@pytest.mark.parametrize(("jobs", "seconds", "slots"), [(10, 52, 2), (7, 33, 3), (9, 95, 1)])
def test_following_the_demand_meets_the_deadline_with_no_slot_added(desk, jobs, seconds, slots):
    deadline = desk.now + seconds
    desk.submit(jobs, limits=TEN_SECONDS, seconds_to_deadline=seconds)
    running, most = [], 0
    while wanted := needed(desk, "m"):
        most = max(most, wanted)
        while len(running) < wanted:
            claim = desk.claim()
            heapq.heappush(running, (desk.now, claim.lease.job_id, claim))
        desk.now += 2.5
        for began, _, claim in running:
            desk.save(claim, spent=desk.now - began)
        while running and desk.now - running[0][0] >= 10:
            desk.finish(heapq.heappop(running)[2], spent=10)
    assert most == slots
    assert desk.now <= deadline - shares.margin(seconds)


def test_a_lapsed_job_makes_no_progress(desk):
    desk.submit(2, limits=Limits(time=100), seconds_to_deadline=220)
    desk.claim()
    assert needed(desk, "m") == 1
    desk.now += 50
    assert needed(desk, "m") == 2


def test_parked_jobs_need_one_slot_between_them(desk):
    batch = desk.submit(3, seconds_to_deadline=1000)
    for _ in range(3):
        claim = desk.claim()
        desk.now += 8
        desk.finish(claim, stopped_by=StoppedBy.TIME, spent=8, found_at=8)
        assert desk.story(claim.lease.job_id)[-1] == ("queued", "parked")
    assert [desk.read(statistics.parked, id) for id in (batch, "another")] == [3, 0]
    assert needed(desk, "m") == 1
    desk.now += 2000
    assert needed(desk, "m") == 1
    desk.exchange(beat=True)
    assert needed(desk, "m") == 0


def test_unsent_replies_need_one_worker_and_unsent_tickets_none(desk):
    batch = desk.submit(2)
    for _ in range(2):
        desk.finish(desk.claim())

    def owe(number, reply):
        row = {"job_id": f"{batch}-{number}", "message_id": "x", "send_at": 0, "reply": reply}
        desk.write(lambda tx: tx.run(outbox.insert(), **row))

    owe(1, None)
    assert needed(desk, "m") == 0
    owe(1, {"queue": "replies"})
    owe(2, {"queue": "replies"})
    assert (needed(desk, "m"), needed(desk, "other")) == (1, 0)
    assert desk.read(demand.by_model) == {"m": 1}
    assert desk.read(demand.slots, ["m"], replies=False) == 0
    desk.submit(3)
    assert needed(desk, "m") == 3
