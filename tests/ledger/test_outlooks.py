"""Whether a batch is on course, given what else runs."""

import pytest

from overnight.core.limits import Limits
from overnight.core.sizes import Size
from overnight.ledger.messaging import payloads
from overnight.ledger.reads import queries, statistics
from overnight.ledger.scheduling import licences, outlooks
from tests.ledger.test_placement import GB, GUROBI, Host


def outlook(desk, count=2, **terms):
    batch = desk.submit(count, seconds_to_deadline=30, **terms)
    return desk.read(outlooks.of_batch, desk.read(queries.batch, batch))


def alert(desk, **terms):
    batch = desk.read(queries.batch, desk.submit(seconds_to_deadline=30, **terms))
    counts = desk.read(statistics.batch_counts, batch)
    return payloads.at_risk(batch, counts, desk.read(outlooks.of_batch, batch))["text"]


@pytest.mark.parametrize(
    ("size", "holders", "lacking"),
    [
        (Size(), 4, "room: what it needs"),
        (Size(3), 1, "room: what it needs"),
        (Size(1, 40 * GB), 1, "room: what it needs"),
        (GUROBI, 1, "a licence: gurobi"),
    ],
)
def test_jobs_that_cannot_be_interrupted_put_a_batch_off_course(desk, size, holders, lacking):
    desk.write(licences.set_total, "gurobi", 1)
    host = Host(desk, "a", 4, m=size)
    desk.submit(holders, limits=Limits(50))
    assert len(host.step()) == holders
    assert not outlook(desk).on_course
    held = "is held for about 50s more, by jobs that cannot be interrupted."
    assert alert(desk).endswith(f"It is waiting for {lacking} {held}")


def test_only_the_time_and_the_slots_that_holders_leave_are_shared_out(desk):
    host = Host(desk, "a", 3)
    desk.submit(limits=Limits(600)), desk.submit(limits=Limits(9))
    host.step()
    found = outlook(desk, 5)
    assert (found.on_course, found.slots, found.share) == (True, 2, 10)


def test_a_long_limit_is_no_cause_for_alarm_while_such_jobs_end_quickly(desk):
    Host(desk, "a", 1)
    desk.submit(2, limits=Limits(600))
    desk.finish(desk.claim(), spent=3.0)
    second = desk.claim()
    assert outlook(desk).on_course
    desk.save(second, spent=20.0, time_limit=600.0)
    assert not outlook(desk).on_course


@pytest.mark.parametrize(
    ("terms", "best", "on_course"),
    [({}, 1, True), ({"project": "b"}, 1, True), ({"priority": 1}, 1, False), ({}, None, False)],
)
def test_a_night_is_in_the_way_only_if_it_will_not_be_parked(desk, terms, best, on_course):
    Host(desk, "a", 1)
    desk.submit(seconds_to_deadline=9000, **terms)
    desk.save(desk.claim(), best, spent=60.0, time_limit=8000.0)
    assert outlook(desk).on_course == on_course


def test_queued_jobs_of_a_higher_priority_take_their_time_first(desk):
    Host(desk, "a", 2)
    desk.submit(4, priority=1, limits=Limits(10))
    assert outlook(desk).share == 9
    desk.submit(2, priority=1, limits=Limits(10))
    assert "higher priority" in outlook(desk).waiting_for


def test_an_alert_says_that_no_worker_is_live_only_if_none_is(desk):
    assert alert(desk).endswith("No worker is live.")
    Host(desk, "a", 2, m=GUROBI)
    assert alert(desk, cores=4).endswith("the largest live worker has 2 slots.")
    assert alert(desk, model="other").endswith("none that is live has the model other.")
    desk.write(licences.set_total, "gurobi", 0)
    assert alert(desk).endswith("needs 1 of gurobi, and the limit is 0.")
