"""Every limit, and every order, as a real worker enforces it."""

import psutil
import pytest

from overnight.worker.supervisor.attempt import HEAD_BYTES, TAIL_BYTES
from tests.support.basics import wait_until
from tests.support.models import attempts


def test_each_limit_stops_a_job_and_is_named(site, client):
    site.worker("climb", slots=3)
    (timed,) = client.submit("models.climb", [{}], time="0.5s")
    (stale,) = client.submit("models.climb", [{"top": 3}], unimproved="1s")
    (aimed,) = client.submit("models.climb", [{}], target=5)
    (feasible,) = client.submit("models.climb", [{"hard": 0}], target="feasible")
    (broken,) = client.submit("models.climb", [{"hard": -1}], target="feasible", time="0.3s")
    assert (timed.wait(), timed.stopped_by) == ("done", "time")
    assert timed.spent_seconds >= 0.5
    assert (stale.wait(), stale.stopped_by) == ("done", "unimproved")
    assert (aimed.result(), aimed.stopped_by) == (5, "target")
    assert (feasible.result(), str(feasible.score), feasible.feasible) == (1, "0hard/1soft", True)
    assert (broken.wait(), broken.stopped_by, broken.feasible) == ("done", "time", False)


def test_a_model_that_ignores_its_time_is_killed_and_keeps_its_best(site, client):
    kept, empty = client.submit("models.stubborn", [{"best": 5}, {}], time="0.2s")
    site.worker("stubborn", "--grace", "2s", slots=2)
    assert (kept.result(), kept.stopped_by) == (5, "overrun")
    assert (empty.wait(), empty.error.type, empty.attempts) == ("failed", "Overrun", 1)
    pids = [attempt["pid"] for attempt in attempts(site.folder)]
    wait_until(lambda: not any(map(psutil.pid_exists, pids)))


def test_an_import_that_hangs_ends_in_an_error(site, client):
    (site.folder / "stuck.py").write_text(
        "import time, overnight\n"
        "@overnight.model(prepare=lambda problem: time.sleep(3600))\n"
        "def model(problem): ...\n"
    )
    (job,) = client.submit("stuck.model", [1])
    impatient = "import overnight.worker.supervisor.attempt as a; a.LOAD_SECONDS = 1"
    impatient += "; import overnight.__main__"
    site.run("worker", "--model", "stuck.py", "--exit-when-idle", 0, program=["-c", impatient])
    assert (job.state, job.error.message) == (
        "failed",
        "loading the model and its problem took over 1s",
    )


def test_a_checkpoint_is_never_a_result(site, client):
    (job,) = client.submit("models.gated", [{"checkpoint": "half"}], time="0.2s")
    site.worker("gated", "--grace", "1s")
    assert (job.wait(), job.best()) == ("failed", None)


def test_memory_is_limited_for_the_whole_tree_and_for_short_peaks(site, client):
    site.worker("glutton")
    problems = [
        {"megabytes": 400, "hold": 600},
        {"megabytes": 400, "hold": 600, "child": True},
        {"megabytes": 260},
        {"megabytes": 20},
    ]
    *greedy, modest = client.submit("models.glutton", problems, memory="250M")
    assert modest.result() == 20
    for job in greedy:
        assert (job.wait(), job.error.type, job.attempts) == ("failed", "MemoryLimit", 1)
        assert "250 MB" in job.error.message


@pytest.mark.parametrize(("function", "problem"), [("climb", {}), ("stubborn", {"best": 1})])
def test_stop_finishes_a_running_job_with_its_best(site, client, function, problem):
    (job,) = client.submit(f"models.{function}", [problem], time="1h")
    site.worker(function, "--grace", "1s", lease="60s")
    saved = wait_until(lambda: job.score)
    site.run("stop", job.id)
    assert job.result() >= saved
    assert job.stopped_by == "stop"


def test_cancel_kills_the_slot_and_frees_it_for_the_next_job(site, client):
    first, second = client.submit("models.gated", [{"name": "a"}, {"name": "b"}])
    site.worker("gated", lease="60s")
    pid = wait_until(lambda: attempts(site.folder, "a"))[0]["pid"]
    site.run("cancel", first.id)
    wait_until(lambda: attempts(site.folder, "b") and not psutil.pid_exists(pid))
    assert (first.state, second.state) == ("cancelled", "running")


def test_prints_become_a_bounded_log_of_their_own_job(site, client):
    loud, quiet = client.submit("models.chatter", [{"lines": 50_000}, {"lines": 0}])
    site.worker("chatter")
    quiet.wait()
    assert len(loud.log()) < HEAD_BYTES + TAIL_BYTES + 100
    assert loud.log().startswith("first line\nline 0 ")
    assert "bytes left out" in loud.log()
    for line in ("line 49999", "last line", "from C", "native"):
        assert line in loud.log()
    assert len(quiet.log().splitlines()) == 4
    assert "\x1b" not in site.run("logs", quiet.id).stdout


@pytest.mark.parametrize("callback", ["sys.exit", "threading.Event().wait"])
def test_a_callback_that_exits_or_hangs_does_not_deafen_the_slot(site, client, callback):
    (site.folder / "deaf.py").write_text(
        "import sys, threading, time, overnight\n"
        "@overnight.model\n"
        "def wait(first, run):\n"
        "    run.on_stop((told := threading.Event()).set)\n"
        f"    run.on_stop({callback} if first else int)\n"
        "    return told.wait()\n"
    )
    batch = client.submit("deaf.wait", [True, False], time="0.1s")
    site.start("worker", "--model", "deaf.py:wait", "--slots", 1)
    assert batch.results() == [True, True]


def test_a_slot_keeps_no_problem_of_a_job_that_has_ended(site, client):
    (site.folder / "tidy.py").write_text(
        "import gc, overnight\n"
        "gc.disable()\n"
        "@overnight.model(minimize=lambda problem, count: count)\n"
        "def count(problem):\n"
        "    return sum(type(each).__name__ == 'Task' for each in gc.get_objects())\n"
    )
    batch = client.submit("tidy.count", range(6))
    site.start("worker", "--model", "tidy.py:count", "--slots", 1)
    # The thread that passes on orders may still be looking at the job before.
    assert max(batch.results()) <= 2
