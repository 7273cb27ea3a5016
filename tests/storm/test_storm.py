import signal
from collections import Counter

import pytest

import overnight
from tests.storm.checker import check_ledger
from tests.storm.crew import start_worker
from tests.storm.history import stories_in
from tests.storm.plan import PLAIN
from tests.storm.storm import Storm
from tests.support.basics import wait_until
from tests.support.site import pause_between_transactions

pytestmark = pytest.mark.slow


def test_a_short_storm_with_every_kind_of_job_and_fault_loses_nothing(tmp_path):
    report = Storm("sqlite", tmp_path, seed=1).run(jobs=30, faults=7)
    assert report.wrong == []
    assert (report.states.total(), set(report.states)) == (30, {"done", "failed", "dead"})
    assert list(report.faults.values()) == [1] * 7


def test_the_checker_sees_a_stale_write_once_tokens_are_broken(site):
    with overnight.connect(site.db) as client:
        (job,) = client.submit(PLAIN, [{"name": "job", "steps": 1, "gate": "{attempt}.go"}])
        paused = start_worker(site, break_tokens=True, slots=1)
        wait_until((site.folder / "job.begun").exists)
        pause_between_transactions(paused, client)
        start_worker(site, break_tokens=True, slots=1)
        wait_until(lambda: job.attempts == 2)
        (site.folder / "1.go").touch()
        paused.send_signal(signal.SIGCONT)
        job.wait()
        (wrong,) = check_ledger(client.ledger.read(stories_in), ["job"], Counter())
    assert wrong.startswith("job ended in attempt 2 with the result of attempt 1")
