"""Real workers, killed for real, and receivers that are down or slow."""

import json
import signal
import threading

import overnight
from tests.support.basics import wait_until
from tests.support.models import attempts
from tests.support.receiver import HIDDEN, SIGNING_SECRET, Receiver
from tests.support.site import model


def failed_twice(process):
    wait_until(lambda: process.output().count("could not send") >= 2)
    assert process.poll() is None


def test_the_last_worker_stays_until_a_receiver_that_was_down_has_heard(any_site):
    site, receiver = any_site, Receiver()
    batch = site.submit("double", "--notify", receiver.url, a=1, b=-1)
    worker = site.worker("double", "--exit-when-idle", "0s")
    failed_twice(worker)
    assert "Connection refused" in site.run("status", batch).stdout
    with receiver:
        assert worker.wait(60) == 0
    assert [sent.json["counts"] for sent in receiver.posts] == [{"done": 1, "failed": 1}]
    assert HIDDEN not in worker.output()


def test_a_sender_that_is_killed_in_the_middle_loses_nothing(any_site):
    site, killed = any_site, threading.Event()
    with Receiver(lambda post: killed.wait() and (200, {})) as receiver:
        batch = site.submit("double", "--notify", receiver.url, a=1)
        first = site.worker("double")
        receiver.wait_for(1)
        first.kill()
        first.wait()
        killed.set()
        assert site.worker("double", "--exit-when-idle", "0s").wait(60) == 0
    one, two = receiver.posts
    assert (one.body, one.headers["webhook-id"]) == (two.body, two.headers["webhook-id"])
    assert "undelivered" not in json.loads(site.run("status", batch, "--json").stdout)


def test_a_slow_receiver_delays_no_lease_no_job_and_no_exit(any_site):
    site, over = any_site, threading.Event()
    with (
        Receiver(lambda post: over.wait() and (200, {})) as slow,
        Receiver() as quick,
        overnight.connect(site.db) as client,
    ):
        site.submit("gated", "--notify", slow.url, first={"name": "first"})
        (site.folder / "first.go").touch()
        worker = site.worker("gated")
        slow.wait_for(1)
        [job] = client.batch(site.submit("gated", "--notify", quick.url, job={}))
        # Longer than a lease.
        wait_until(lambda: job.spent_seconds > 2.5)
        (site.folder / "job.go").touch()
        quick.wait_for(1)
        assert len(attempts(site.folder)) == 1
        worker.terminate()
        assert worker.wait(30) == 0
        over.set()
        site.run("notifications", "send")
    assert len(slow.posts) == 2


def test_solve_stays_for_its_notification_and_hides_the_secrets_from_its_workers(site):
    receiver = Receiver()
    site.environment |= {"OVERNIGHT_NOTIFY": receiver.url}
    site.environment |= {"OVERNIGHT_NOTIFY_SECRET": SIGNING_SECRET}
    command = "solve", *site.files(job={}), "--model", model("gated"), "--out", "out"
    solve = site.start(*command, "--workers", 1)
    [attempt] = wait_until(lambda: attempts(site.folder))
    for process in site.processes():
        assert HIDDEN not in str(process.cmdline())
        assert process.pid != attempt["pid"] or HIDDEN not in str(process.environ())
    (site.folder / "job.go").touch()
    failed_twice(solve)
    with receiver:
        assert solve.wait(60) == 0
    assert receiver.events == ["batch.ended"]
    assert HIDDEN not in solve.output()


def test_a_solve_that_is_interrupted_while_it_waits_keeps_its_status_and_the_notification(site):
    receiver = Receiver()
    command = "solve", *site.files(a=-1), "--model", model("double"), "--out", "out"
    solve = site.start(*command, "--workers", 1, "--notify", receiver.url)
    wait_until(lambda: "Wrote" in solve.output())
    failed_twice(solve)
    solve.send_signal(signal.SIGINT)
    assert solve.wait(30) == 1
    site.assert_no_process_left()
    with receiver:
        site.run("notifications", "send")
    assert receiver.events == ["batch.ended"]


def test_scale_starts_a_worker_for_a_notification_and_then_retires_it(any_site):
    site, receiver = any_site, Receiver()
    site.run("cancel", site.submit("double", "--notify", receiver.url, a=1))
    with receiver:
        scale = site.start("scale", "--model", model("double"), "--max", 2, "--cooldown", "0s")
        wait_until(lambda: "retired worker" in scale.output())
    assert receiver.events == ["batch.ended"]
    assert scale.output().count("started worker") == 1


def test_a_server_with_no_workers_warns_that_a_batch_is_at_risk(site, receiver):
    site.start("serve", "--port", 0, "--workers", 0, "--model", model("double"))
    batch = site.submit("double", "--notify", receiver.url, "--by", "1s", a=1)
    assert receiver.wait_for(1).json["counts"] == {"queued": 1}
    site.worker("double")
    assert "The deadline was missed." in receiver.wait_for(2).json["text"]
    assert receiver.events == ["batch.at_risk", "batch.ended"]
    site.run("wait", batch, status=4)
