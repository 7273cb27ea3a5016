"""The autoscaler as `serve` uses it: in a thread, with real worker processes."""

import logging
import sys
from dataclasses import replace

import psutil
import pytest

import overnight
from overnight import catalog
from overnight.core.errors import UsageError
from overnight.ledger import open_ledger
from overnight.ledger.reads import listings, queries
from overnight.ledger.scheduling import workers
from overnight.scaling.autoscaler import MOST_REFUSALS, Autoscaler
from overnight.worker.settings import Settings
from tests.support import models
from tests.support.basics import ROOT, wait_until


@pytest.fixture
def ledger(site):
    with open_ledger(site.db) as opened:
        yield opened


@pytest.fixture
def submit(site):
    with overnight.connect(db=site.db, workers=0) as client:

        def submit(*names, **options):
            problems = [{"name": name, "folder": str(site.folder)} for name in names]
            return client.submit(models.climb, problems, **options)

        yield submit


@pytest.fixture
def events(caplog):
    caplog.set_level(logging.INFO, "overnight")
    return lambda name: [r.message for r in caplog.records if getattr(r, "event", "") == name]


def scaler(ledger, most, function="climb", slots=1, cooldown=0):
    location = catalog.locate(f"{models.__name__}:{function}")
    template = Settings(models=[location], slots=slots, lease=60, import_path=[str(ROOT)])
    return Autoscaler(ledger, template, most, cooldown=cooldown)


def begun(site, *names):
    return all(models.attempts(site.folder, name) for name in names)


def release(site, *names):
    for name in names:
        (site.folder / f"{name}.go").touch()


def reasons(ledger, batch):
    jobs = ledger.read(queries.jobs_page, batch.id)
    return [[event.reason for event in ledger.read(queries.history, job.id)] for job in jobs]


def test_from_none_to_the_most_and_back_with_no_job_restarted(site, ledger, submit, events):
    with scaler(ledger, 3) as scaling:
        wait_until(lambda: events("scale.started"))
        assert scaling.workers == 0
        batch = submit("a", "b", "c", "d")
        wait_until(lambda: begun(site, "a", "b", "c"))
        assert scaling.workers == 3
        release(site, "a", "b", "d")
        wait_until(lambda: scaling.workers == 1)
        assert [job.state for job in ledger.read(listings.running, batch.id)] == ["running"]
        release(site, "c")
        wait_until(lambda: scaling.workers == 0)
    assert reasons(ledger, batch) == [["submitted", "claimed", "solved"]] * 4
    assert (len(events("scale.up")), events("scale.lost")) == (3, [])
    assert ledger.read(workers.live) == []


def test_a_starting_worker_is_capacity_and_stays_for_the_cooldown(site, ledger, submit, events):
    release(site, "all")
    with scaler(ledger, 8, slots=2, cooldown=3600) as scaling:
        list(submit("a", "b").results())
        list(submit("c").results())
        assert (scaling.workers, len(events("scale.up"))) == (1, 1)
    assert scaling.workers == 0


def test_a_deadline_that_one_worker_can_meet_gets_one(site, ledger, submit, events):
    release(site, "all")
    with scaler(ledger, 4, cooldown=3600):
        list(submit("a", "b", "c", "d", time="10s", by="1h").results())
    assert len(events("scale.up")) == 1


def test_a_killed_worker_is_replaced_and_its_job_resumes(site, ledger, submit, events):
    batch = submit("a")
    with scaler(ledger, 1):
        wait_until(lambda: ledger.read(queries.jobs_page, batch.id)[0].grade)
        slot = psutil.Process(models.attempts(site.folder, "a")[0]["pid"])
        next(p for p in slot.parents() if p.cmdline()[-1] == "overnight.worker").kill()
        wait_until(lambda: len(models.attempts(site.folder, "a")) == 2)
    assert models.attempts(site.folder, "a")[1]["resume_from"] >= 1
    assert "was killed by signal 9" in events("scale.lost")[0]
    assert reasons(ledger, batch)[0][2:] == ["lapsed", "claimed", "handed back"]


def test_workers_that_keep_refusing_their_set_up_end_the_scaling(ledger, submit, events):
    submit("a")
    # Only the workers are given this URL.
    ledger.url = "mysql://nowhere"
    with scaler(ledger, 1) as scaling:
        failure = wait_until(lambda: scaling.failure, timeout=120)
    assert "workers cannot start: the ledger's URL must be" in str(failure)
    assert "exited with 78; another may start in" in events("scale.lost")[0]


def test_workers_that_cannot_start_do_not_end_one_that_is_busy(site, ledger, submit, events):
    with scaler(ledger, 2) as scaling:
        submit("a")
        wait_until(lambda: begun(site, "a"))
        scaling._template = replace(scaling._template, db="mysql://nowhere")
        submit("b")
        wait_until(lambda: len(events("scale.lost")) >= MOST_REFUSALS or scaling.failure)
        assert scaling.failure is None


def test_a_client_whose_worker_cannot_be_started_does_not_wait_for_ever(site, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(site.folder / "no-python"))
    with overnight.connect(db=site.db, workers=1) as client:
        batch = client.submit(models.echo, [1])
        with pytest.raises(UsageError, match="cannot start a worker"):
            list(batch.results())


def test_a_composite_gets_workers_for_its_parts(site, ledger):
    parts = [{"name": n, "folder": str(site.folder), "fate": "hold", "value": 1} for n in "ab"]
    with overnight.connect(db=site.db, workers=0) as client, scaler(ledger, 4, "whole") as scaling:
        batch = client.submit(models.whole, [{"parts": parts, "folder": str(site.folder)}])
        wait_until(lambda: begun(site, "a", "b"))
        assert scaling.workers == 2
        release(site, "all")
        assert list(batch.results()) == [[1, 1]]


def test_a_model_that_cannot_be_loaded_is_reported_before_any_work(ledger):
    with scaler(ledger, 1, "no_such_model") as scaling:
        failure = wait_until(lambda: scaling.failure)
    assert isinstance(failure, UsageError)
    assert "names no model" in str(failure)


def test_jobs_that_none_of_its_workers_could_hold_start_none(site, ledger, submit, events):
    release(site, "all")
    submit("wide", cores=6), submit("heavy", memory="900000G")
    with scaler(ledger, 3, slots=2, cooldown=3600):
        list(submit("small").results())
    assert [said.partition(": ")[2] for said in events("scale.up")] == ["the work needs 1 slot"]
    heavy, wide = sorted(events("scale.too_large"))
    assert "Give more --room" in heavy
    assert "need 6 cores: each worker here has 2 slots" in wide
