"""When a notification is queued, who may send it, and what it keeps alive."""

import json

import pytest
from sqlalchemy import text

from overnight.core.errors import JobError
from overnight.core.outcomes import Failed
from overnight.core.receivers import Receiver
from overnight.ledger.jobs import controls, pruning
from overnight.ledger.messaging import notifications, subscriptions
from overnight.ledger.messaging.notifications import Failure
from overnight.ledger.reads import queries
from overnight.ledger.scheduling import demand

FAILURE = Failed(JobError("ValueError", "no"))
URL = "http://127.0.0.1:9/a"


def subscribed(desk, count=1, url=URL, **terms):
    batch = desk.submit(count, **terms)
    desk.write(subscriptions.subscribe, batch, [Receiver(url)])
    return batch


def queued(desk, after_event=0):
    """Everything that is undelivered, once a sender has looked."""
    for batch in desk.read(subscriptions.to_check, after_event):
        desk.write(subscriptions.check, batch)
    return [json.loads(each.row.body) for each in desk.read(notifications.undelivered, None)]


def take(desk, sender="s", held=()):
    return desk.write(notifications.take, sender, 10, held)


def test_a_batch_is_announced_once_when_its_last_job_has_ended(desk):
    batch = subscribed(desk, 2, label="Monday")
    desk.write(subscriptions.subscribe, batch, [Receiver(URL)])
    desk.finish(desk.claim())
    claim = desk.claim()
    assert queued(desk) == []
    seen = desk.read(queries.last_event)
    desk.save(claim, None, FAILURE)
    assert queued(desk, seen) == queued(desk)
    assert queued(desk) == [
        {
            "event": "batch.ended",
            "batch": batch,
            "label": "Monday",
            "counts": {"done": 1, "failed": 1},
            "text": f"Monday (batch {batch}) has ended: 1 done, 1 failed.",
        }
    ]


def test_a_composite_has_not_ended_when_its_parts_have(desk):
    subscribed(desk)
    desk.split(desk.claim(), 1)
    desk.finish(desk.claim())
    assert queued(desk) == []
    desk.finish(desk.claim())
    assert len(queued(desk)) == 1


@pytest.mark.parametrize("noticed", [True, False])
def test_a_retried_batch_is_announced_at_both_its_ends(desk, noticed):
    batch = subscribed(desk)
    desk.save(desk.claim(), None, FAILURE)
    if noticed:
        queued(desk)
    desk.write(controls.retry, batch)
    desk.finish(desk.claim())
    assert desk.write(controls.retry, batch) == 0
    assert [each["counts"] for each in queued(desk)] == [{"failed": 1}, {"done": 1}]


def test_a_batch_is_at_risk_once_and_only_after_its_workers_had_time_to_come(desk):
    subscribed(desk, seconds_to_deadline=1000)

    def events_after(seconds, *workers):
        for _ in range(seconds // 10):
            desk.pass_time(10, *workers)
            found = queued(desk)
        return [each["event"] for each in found]

    assert events_after(90) == []
    assert events_after(60, "a") == []
    assert events_after(90) == []
    assert events_after(60) == ["batch.at_risk"]
    assert "No worker is live" in queued(desk)[0]["text"]
    desk.now += 1000
    desk.save(desk.claim(), None, FAILURE)
    desk.write(controls.retry, queued(desk)[0]["batch"])
    assert events_after(10) == ["batch.at_risk", "batch.ended"]


def test_a_deadline_that_passes_is_a_risk_at_once(desk):
    subscribed(desk, seconds_to_deadline=1000)
    claim = desk.claim()
    assert queued(desk) == []
    desk.now += 1000
    assert "has missed its deadline: 1 running" in queued(desk)[0]["text"]
    desk.finish(claim)
    desk.write(controls.cancel, subscribed(desk, url=URL + "b"))
    queued(desk)
    # The batch's end waits for its warning, and the other batch's does not.
    assert [(n.row.event, n.url[-1]) for n in take(desk)] == [
        ("batch.at_risk", "a"),
        ("batch.ended", "b"),
    ]


def test_a_sender_that_falls_silent_loses_its_hold_and_its_say(desk):
    desk.write(controls.cancel, subscribed(desk))
    queued(desk)
    [first] = take(desk, "one")
    desk.now += 8
    desk.write(notifications.hold_on, "one", [first], 10)
    desk.now += 8
    assert take(desk, "two") == []
    desk.now += 8
    [second] = take(desk, "two")
    assert second.row.message_id == first.row.message_id
    desk.write(notifications.settle, "one", first, Failure("gone", is_final=True))
    assert desk.read(notifications.undelivered, None)[0].row.send_at == desk.now + 10


def test_one_slow_receiver_leaves_room_for_the_others(desk):
    for url in [URL] * 33 + [URL + "b"]:
        desk.write(controls.cancel, subscribed(desk, url=url))
    queued(desk)
    held = take(desk)
    held += take(desk, held=held)
    assert [each.url[-1] for each in held] == [*"aaaab"]


def test_attempts_back_off_for_three_days_and_need_a_worker_only_when_one_is_near(desk):
    batch = subscribed(desk)
    desk.write(controls.cancel, batch)

    def needed():
        slots = desk.read(demand.slots, ["m"], replies=False)
        assert desk.read(demand.by_model).get("m", 0) == slots
        assert desk.read(demand.slots, ["other"]) == 0
        if desk.ledger.url.startswith("postgres"):
            query = demand.slots_query(["m"]).replace("extract(epoch FROM now())", str(desk.now))
            assert desk.read(lambda tx: tx.number(text(query))) == slots
        return slots

    assert needed() == 1
    queued(desk)
    pauses = []
    while pause := desk.write(notifications.settle, "s", *take(desk), Failure("down")):
        pauses.append(pause)
        if len(pauses) < 15:
            assert needed() == (pause <= 60)
        desk.now += pause - 0.5
        assert take(desk) == []
        if len(pauses) < 15:
            assert needed() == 1
            assert pruning.prune(desk.ledger, 0) == (0, 0)
        desk.now += 0.6
    assert pauses[0] < 1.2
    assert 3 * 86400 < sum(pauses) < 3.6 * 86400
    assert needed() == 0
    desk.write(notifications.start_again, batch)
    assert len(take(desk)) == 1


def test_an_end_that_no_sender_has_noticed_is_not_pruned(desk):
    desk.write(controls.cancel, subscribed(desk))
    desk.now += 100
    assert pruning.prune(desk.ledger, 0) == (0, 0)
    queued(desk)
    desk.write(notifications.settle, "s", *take(desk), None)
    assert pruning.prune(desk.ledger, 0) == (1, 1)
