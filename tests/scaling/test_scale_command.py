"""`overnight scale`, as a process of its own."""

import psutil
import pytest

from tests.support import models
from tests.support.basics import wait_until
from tests.support.deployment import Deployment
from tests.support.postgres import Postgres
from tests.support.site import Site, model
from tests.support.sqs import Sqs

pytestmark = pytest.mark.slow


def scale(site, *options, function="climb"):
    process = site.start("scale", "--model", model(function), "--cooldown", "0s", *options)
    wait_until(lambda: "keeping up to" in process.output() or process.poll() is not None)
    assert process.poll() is None, process.output()
    return process


def workers(process):
    return len(psutil.Process(process.pid).children())


@pytest.mark.parametrize(("ending", "status"), [("terminate", 0), ("kill", -9)])
def test_however_it_ends_its_workers_hand_their_jobs_back(site, ending, status):
    process = scale(site, "--max", 2)
    assert workers(process) == 0
    batch = site.submit("climb", job={})
    wait_until(lambda: site.status(batch)[0]["score"])
    getattr(process, ending)()
    assert process.wait() == status
    site.assert_no_process_left()
    assert site.status(batch)[0]["state"] == "queued"


def test_it_starts_nobody_for_a_job_that_another_worker_holds(site):
    site.submit("climb", theirs={"name": "theirs"})
    site.worker("climb", lease="60s")
    wait_until(lambda: models.attempts(site.folder, "theirs"))
    process = scale(site, "--max", 4)
    site.submit("climb", ours={"name": "ours"})
    wait_until(lambda: models.attempts(site.folder, "ours"))
    assert process.output().count("started worker") == 1


def test_it_waits_out_an_outage_of_the_ledger(tmp_path):
    with Postgres("fsync=off") as server, Site(tmp_path, server.url()) as site:
        process = scale(site, "--max", 1, function="double")
        server.kill()
        wait_until(lambda: "The workers stay as they are" in process.output())
        server.start()
        site.run("wait", site.submit("double", job=2), "--timeout", "2m")


@pytest.mark.broker
def test_stateless_workers_follow_the_depth_of_their_queue(tmp_path):
    with Sqs(tmp_path / "sqs") as sqs, Deployment(tmp_path, sqs.url) as site:
        process = scale(site, "--max", 3, "--time", "1h")
        for name in "ab":
            site.ask("climb", {"name": name})
        wait_until(lambda: all(models.attempts(tmp_path, name) for name in "ab"), timeout=120)
        for name, left in (("a", 1), ("b", 0)):
            site.go(name)
            site.reply("climb")
            wait_until(lambda left=left: workers(process) == left)
        assert [len(models.attempts(tmp_path, name)) for name in "ab"] == [1, 1]
        assert not (tmp_path / ".overnight").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--cooldown", "soon"], "not a duration"),
        (["--model", "timetabel"], "did you mean 'timetable'"),
        (["--broker", "stomp://127.0.0.1:9"], "not a broker's URL"),
        (["--time", "5s"], "--broker"),
    ],
    ids=["cooldown", "model", "broker", "limit"],
)
def test_bad_options_are_refused(site, options, words):
    assert words in site.run("scale", "--max", 1, *options, status=2).stderr
