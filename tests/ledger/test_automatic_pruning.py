"""Pruning that workers do by themselves, once the ledger is set to it."""

import time

import overnight
from overnight.core.receivers import Receiver
from overnight.ledger import open_ledger
from overnight.ledger.jobs import automatic_pruning, controls, pruning, submitting
from overnight.ledger.messaging import subscriptions
from overnight.ledger.reads import listings, queries
from tests.support.commands import QuickSite, run_here
from tests.support.models import double


def ids(ledger):
    return {batch.id for batch in ledger.read(listings.batches_after, None, 99)}


def test_it_is_off_until_set_and_spares_what_is_still_wanted(desk):
    old, unwritten, owing = desk.submit(5), desk.submit(resume_key="r"), desk.submit()
    desk.write(subscriptions.subscribe, owing, [Receiver("http://127.0.0.1:9")])
    while claim := desk.claim():
        desk.finish(claim)
    unfinished, recent = desk.submit(), desk.submit()
    desk.now += 1000
    desk.write(controls.cancel, recent)
    assert not desk.read(automatic_pruning.is_due)
    assert automatic_pruning.take_turn(desk.ledger) == (0, 0)
    desk.write(automatic_pruning.set_age, 500)
    assert automatic_pruning.take_turn(desk.ledger) == (1, 5)
    assert ids(desk.ledger) == {old, unwritten, owing, unfinished, recent} - {old}
    desk.write(submitting.release_resume_key, unwritten)
    assert automatic_pruning.take_turn(desk.ledger) == (0, 0)
    desk.now += automatic_pruning.EVERY_SECONDS
    assert automatic_pruning.take_turn(desk.ledger) == (1, 1)


def test_switching_it_off_stops_a_turn_at_its_next_step(desk, monkeypatch):
    batch = desk.submit(5)
    desk.write(controls.cancel, batch)
    desk.now += 1000
    desk.write(automatic_pruning.set_age, 500)
    monkeypatch.setattr(
        pruning.time, "sleep", lambda _: desk.write(automatic_pruning.set_age, None)
    )
    assert automatic_pruning.take_turn(desk.ledger) == (0, 1)
    assert desk.read(queries.batch, batch).size == 4


def test_an_age_that_would_delete_results_before_they_are_read_is_refused(tmp_path):
    with QuickSite(tmp_path) as site:
        site.submit("double", a=1)
        for options in ([], ["--auto", "0"], ["--auto", "30"], ["--auto", "5s"], ["--auto", "on"]):
            site.run("prune", *options, status=2)
        site.run("prune", "--auto", "30d")
        assert "delete each batch 30 days after its end" in site.run("status").stdout
        site.run("prune", "--auto", "off")
        assert "delete" not in site.run("status").stdout


def test_a_worker_prunes_beside_its_jobs(any_site):
    site = any_site
    with overnight.Client(open_ledger(site.db, clock=lambda: time.time() - 7200)) as past:
        past.submit(double, range(50)).cancel()
    new = site.submit("double", a=1)
    run_here(site, "prune", "--auto", "1h")
    worker = site.worker("double", "--exit-when-idle", "0s")
    assert worker.wait(60) == 0
    assert "deleted 1 old batch, 50 jobs" in worker.output()
    with open_ledger(site.db) as ledger:
        assert ids(ledger) == {new}
