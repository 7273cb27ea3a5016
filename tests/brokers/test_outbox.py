"""The ledger's part in brokered work, on both databases and with no broker."""

import pytest

from overnight.core.errors import JobError
from overnight.core.outcomes import Failed, HandedBack
from overnight.ledger import open_ledger
from overnight.ledger.jobs import controls, exchanges, pruning, received_requests, submitting
from overnight.ledger.jobs.leases import Progress
from overnight.ledger.jobs.received_requests import Offer
from overnight.ledger.jobs.submitting import NewBatch, NewJob
from overnight.ledger.messaging import outbox
from overnight.ledger.reads import listings
from overnight.ledger.scheduling.workers import Worker

WORKER = Worker("w", 1, ("m",), lease=10)


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def ledger(db, clock):
    with open_ledger(db, clock=clock) as ledger:
        yield ledger


def batch(size=1, **options):
    return NewBatch("m", size, [NewJob(f"j{n}", b"1") for n in range(size)], **options)


def end(ledger, claim, outcome):
    ledger.write(exchanges.exchange, WORKER, [Progress(claim.lease, outcome=outcome)])


def test_a_job_gets_a_ticket_each_time_it_is_queued(ledger):
    ledger.write(submitting.submit, batch(ticketed=True))
    ledger.write(submitting.submit, batch())
    [claim] = ledger.write(received_requests.claim_one, WORKER, Offer(), ("m",)).claims
    end(ledger, claim, HandedBack())
    first, second = ledger.write(outbox.take, 10, 5)
    assert first.job_id == second.job_id == claim.lease.job_id
    assert first.message_id != second.message_id


def test_what_a_vanished_sender_took_comes_back_the_same(ledger, clock):
    ledger.write(submitting.submit, batch(2, ticketed=True))
    taken = ledger.write(outbox.take, 10, 5)
    assert ledger.write(outbox.take, 10, 5) == []
    ledger.write(outbox.remove, taken[:1])
    clock.now += 6
    assert ledger.write(outbox.take, 10, 5) == taken[1:]


def test_a_request_is_adopted_once_and_its_reply_outlasts_retry_and_prune(ledger, clock):
    request = {"key": "message 1", "ticketed": True, "reply_to": {"queue": "q"}}
    [claim] = ledger.write(received_requests.accept, WORKER, Offer(), batch(**request)).claims
    assert ledger.write(received_requests.accept, WORKER, Offer(), batch(**request)).claims == []
    assert not ledger.read(outbox.has_due)
    [adopted] = ledger.read(listings.batches_after, None, 10)

    end(ledger, claim, Failed(JobError("ValueError", "no")))
    ledger.write(controls.retry, adopted.id)
    ledger.write(controls.cancel, adopted.id)
    clock.now += 100
    assert pruning.prune(ledger, 1) == (0, 0)
    unsent = ledger.write(outbox.take, 10, 5)
    assert [each.reply and each.reply["state"] for each in unsent] == ["failed", None, "cancelled"]
    ledger.write(outbox.remove, unsent)
    assert pruning.prune(ledger, 1) == (1, 1)


def test_a_job_is_overdue_after_a_lease_or_at_once_if_it_has_no_ticket(ledger, clock):
    ledger.write(submitting.submit, batch(ticketed=True))
    assert ledger.read(received_requests.overdue_models, WORKER) == ()
    clock.now += 11
    assert ledger.read(received_requests.overdue_models, WORKER) == ("m",)
    ledger.write(received_requests.claim_one, WORKER, Offer(), ("m",))
    assert ledger.read(received_requests.overdue_models, WORKER) == ()
    ledger.write(submitting.submit, batch())
    assert ledger.read(received_requests.overdue_models, WORKER) == ("m",)
