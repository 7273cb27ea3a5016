"""Cores, memory, licences and projects, with real processes."""

import json
import os
import random
import signal
from contextlib import suppress

import psutil
import pytest

import overnight
from overnight.worker import machine
from tests.support.basics import wait_until
from tests.support.site import SIZED_MODELS as MODELS

KILLS = int(os.environ.get("LICENCE_KILLS", "8"))


def start_worker(site, *models, slots=1, options=()):
    named = [f"--model={MODELS}:{name}" for name in models]
    return site.start("worker", *named, "--slots", slots, *options)


def submit(client, model, *names, **options):
    return client.submit(f"{MODELS}:{model}", {name: {"name": name} for name in names}, **options)


def began(site):
    return {path.stem for path in site.folder.glob("*.began")}


def go(site, *names):
    for name in names:
        (site.folder / f"{name}.go").touch()


def test_three_workers_never_hold_more_than_two_licences_whatever_is_killed(any_site):
    site, rng = any_site, random.Random(0)
    site.run("limit", "gurobi", 2)

    def start():
        return start_worker(site, "licensed", slots=2, options=("--lease", "5s"))

    def holder():
        """Once both seats are taken, a process that has one, with its reaper and its worker."""
        with suppress(OSError, ValueError, psutil.Error):
            pids = [int((site.folder / f"seat-{number}").read_text()) for number in range(2)]
            solver = psutil.Process(rng.choice(pids))
            family = [solver, *solver.parents()[:2]]
            if not any(map(_is_gone, pids)) and family[-1].pid in workers:
                return family
        return None

    workers = {process.pid: process for process in (start(), start(), start())}
    with overnight.connect(site.db) as client:
        batch = client.submit(f"{MODELS}:licensed", [0.1, 2, 2] * KILLS + [9999] * 4)
        for kill in range(KILLS):
            solver, reaper, worker = wait_until(holder, 120, "both seats to be taken")
            victims = [[solver], [reaper], [worker], [solver], [reaper, worker]][kill % 5]
            for victim in victims:
                with suppress(psutil.Error):
                    victim.send_signal(signal.SIGKILL)
            if worker in victims:
                workers.pop(worker.pid).wait()
                workers |= {(new := start()).pid: new}
            wait_until(lambda pid=solver.pid: _is_gone(pid), what="the solver to end")
            assert client.limits()[0].in_use <= 2
        go(site, "all")
        batch.results(600)
        assert sum(job.record.attempts for job in batch) > len(batch) + KILLS // 2
        assert client.limits()[0].in_use == 0
    assert not (site.folder / "refused").exists()


def _is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("slots", [1, 2])
def test_a_second_projects_job_starts_as_soon_as_one_slot_is_free(any_site, slots):
    site = any_site
    with overnight.connect(site.db) as client:
        submit(client, "plain", *(f"a{n}" for n in range(500)), project="a", priority=9)
        start_worker(site, "plain", slots=slots)
        wait_until(lambda: len(began(site)) == slots)
        [job] = submit(client, "plain", "b", project="B")
        assert job.waiting_for.endswith("of other batches, sharing the slots with the work of a")
        before = began(site)
        go(site, "a0")
        assert wait_until(lambda: began(site) - before) == {"b"}


def test_a_wide_job_takes_its_slots_and_sets_the_threads_that_the_user_has_not(site, client):
    site.environment = {k: v for k, v in site.environment.items() if not k.endswith("_THREADS")}
    site.environment["NUMBA_NUM_THREADS"] = "7"
    first = submit(client, "plain", "p1", "p2")
    # By name alone, so that only the worker knows what the model declares.
    wide = client.submit("sized_models.wide", [{"name": "wide"}])
    submit(client, "plain", "p3", "p4")
    start_worker(site, "plain", "wide", slots=3)
    wait_until(lambda: began(site) == {"p1", "p2"})
    assert wide.jobs[0].waiting_for.startswith("cores: it needs 3 at once")
    go(site, "p1")
    assert first.jobs[0].result(60)["OMP_NUM_THREADS"] == "1"
    go(site, "p2")
    assert wait_until(lambda: began(site) - {"p1", "p2"}) == {"wide"}
    go(site, "wide")
    [found] = wide.results(60)
    assert (found["cores"], found["OMP_NUM_THREADS"], found["NUMBA_NUM_THREADS"]) == (3, "3", "7")


def test_solve_gives_spare_cores_to_jobs_that_take_any_number(site):
    site.environment.pop("NUMBA_NUM_THREADS", None)
    go(site, "all")
    files = site.files(a={"name": "a"}, b={"name": "b"})
    site.run("solve", *files, "--model", f"{MODELS}:threaded", "--workers", 5, "--out", "out")
    results = [json.loads((site.folder / "out" / file).read_text()) for file in files]
    assert results == [[3, 3], [2, 2]]


def test_what_no_worker_could_hold_says_so_at_once_and_blocks_nothing(site, client):
    [file] = site.files(a=1)
    hungry = "--model", f"{MODELS}:hungry"
    refused = site.run("solve", file, *hungry, "--memory", "900T", "--out", "out", status=2)
    assert "Give less --memory" in refused.stderr
    with (
        overnight.connect(site.db, workers=2) as own,
        pytest.raises(overnight.OvernightError, match="Give --cores 2, or --workers 3"),
    ):
        submit(own, "wide", "a")

    worker = start_worker(site, "hungry", slots=2, options=("--room", "1G"))
    wait_until(lambda: " has 2 slots" in worker.output())
    assert client.submit(f"{MODELS}:hungry", [0]).results(60) == [0]
    said = site.run("submit", file, *hungry, "--memory", "900G")
    assert "900.0 GB, and the largest live worker has room for 1.0 GB" in said.stderr
    assert site.status(said.stdout.strip())[0]["waiting_for"].startswith("memory: ")
    # What the model declares is its limit too.
    with pytest.raises(overnight.JobFailed, match="over its limit of 200 MB"):
        client.submit(f"{MODELS}:hungry", [400]).results(60)
    site.run("worker", *hungry, "--room", "1G", "--exit-when-idle", "0s", timeout=60)


@pytest.mark.parametrize(
    ("groups", "files", "cores", "memory"),
    [
        ("0::/", {"cpu.max": "150000 100000", "memory.max": "4096"}, 1, 4096),
        (
            "0::/a/b",
            {"a/memory.max": "8192", "a/b/memory.max": "max", "a/cpu.max": "max 1"},
            8,
            8192,
        ),
        (
            "4:cpu,cpuacct:/docker/x\n3:memory:/docker/x\n1:name=systemd:/\n0::/",
            {
                "cpu/cpu.cfs_quota_us": "300000",
                "cpu/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "1024",
            },
            3,
            1024,
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8, None),
        ("0::/", {"cpu.max": "20000 100000"}, 1, None),
        ("", {}, 8, None),
    ],
)
def test_slots_and_room_are_what_the_cgroup_allows(
    tmp_path, monkeypatch, groups, files, cores, memory
):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    files = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{k}": v for k, v in files.items()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert machine.core_count(tmp_path) == cores
    assert machine.memory_bytes(tmp_path) == (memory or psutil.virtual_memory().total)
