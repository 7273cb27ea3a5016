"""Partitions, chains, races and deadlines on real workers."""

import json

import pytest

import overnight
from tests.support import models
from tests.support.basics import wait_until
from tests.support.models import attempts


def parts(*values, **fates):
    named = [{"name": f"p{value}", "value": value} for value in values]
    return [part | {"fate": fates.get(part["name"])} for part in named]


def test_one_slot_solves_empty_plain_and_nested_partitions_with_the_client_gone(any_site):
    site = any_site
    plain = site.submit("whole", none={"parts": []}, some={"parts": parts(3, 1, 2)})
    nested = site.submit("nested", deep={"parts": [{"parts": parts(1, 2)}, {"parts": []}]})
    site.worker("nested", "--exit-when-idle", "0s").wait()
    with overnight.connect(site.db) as client:
        assert client.batch(plain).results(0) == [[], [3, 1, 2]]
        assert client.batch(nested).results(0) == [[[1, 2], []]]
    (job,) = site.status(nested)
    assert [len(child.get("children", [])) for child in job["children"]] == [2, 0]
    assert "│ └ part 2" in site.run("status", nested).stdout


@pytest.mark.parametrize("stage", ["split", "p2", "merge"])
def test_a_worker_killed_at_any_stage_repeats_only_that_stage(site, client, stage):
    problem = {"parts": parts(1, 2, **{stage: "hold"}), "hold": [stage]}
    (job,) = client.submit("whole", [problem])
    doomed = site.worker("whole")
    wait_until(lambda: attempts(site.folder, stage))
    doomed.kill()
    site.assert_no_process_left()
    (site.folder / "all.go").touch()
    site.worker("whole")
    assert job.result() == [1, 2]
    runs = {name: len(attempts(site.folder, name)) for name in ("split", "p1", "p2", "merge")}
    assert runs == dict.fromkeys(runs, 1) | {stage: 2}


def test_lost_parts_fail_the_parent_and_retry_runs_only_them(site, client):
    (job,) = client.submit("whole", [{"parts": parts(1, 2, 3, p2="die", p3="raise")}])
    site.worker("whole")
    with pytest.raises(overnight.JobFailed, match=r"part 2 .* died: .*SIGKILL.* part 3"):
        job.result()
    (site.folder / "all.go").touch()
    assert "Queued 2 jobs" in site.run("retry", job.id).stdout
    assert job.result() == [1, 2, 3]
    assert len(attempts(site.folder, "p1")) == 1


def test_a_timeout_fails_the_parent_and_frees_the_slots(site, client):
    (job,) = client.submit("hurried", [{"parts": parts(1, p1="hold")}])
    site.worker("hurried")
    assert (job.wait(), job.error.type) == ("failed", "Timeout")
    assert client.submit("models.part", parts(5)).results() == [5]


def test_limits_apply_to_each_part_and_a_broken_part_is_not_hidden(site, client):
    problem = {"parts": [{"hard": 0, "top": 2}, {"hard": -1, "top": 2}]}
    (job,) = client.submit("climbs", [problem], time="0.5s")
    site.worker("climbs", slots=2)
    assert (job.wait(), job.feasible) == ("done", False)
    assert [part.stopped_by for part in job.children()] == ["time", "time"]


def test_a_chain_feeds_each_solution_to_the_next_model(site):
    with overnight.connect(site.db, workers=1) as client:
        good, bad = client.submit(models.octuple, [5, -1])
        assert good.result() == 40
        with pytest.raises(overnight.JobFailed, match=r"step 1 .* -1 is negative"):
            bad.result()


def test_a_race_keeps_the_best_seed_and_stops_at_the_target(site, client):
    site.worker("lucky", slots=3)
    (job,) = client.submit("models.lucky", [{"by_seed": [3, None, 8, 5]}], race=4)
    assert (job.result(), job.score) == (8, 8)
    held = {"by_seed": [3, 9, 4, 5], "hold": True}
    (job,) = client.submit("models.lucky", [held], race=4, target=9, time="1h")
    assert (job.result(), job.stopped_by) == (9, "target")


def test_a_deadline_replaces_the_models_own_time_and_marks_late_jobs(site, client):
    site.worker("climb", slots=1)
    (capped,) = client.submit("models.climb", [{"name": "capped"}], by="1h", time="0.3s")
    assert (capped.wait(), capped.stopped_by) == ("done", "time")
    (roomy,) = client.submit("models.climb", [{"name": "roomy"}], by="1h")
    assert wait_until(lambda: attempts(site.folder, "roomy"))[0]["time_left"] > 3000
    assert "On course" in site.run("status", roomy.record.batch_id).stdout

    # So many more jobs are now due by then that the running one has had its share.
    crowd = client.submit("models.climb", [{}] * 4000, by="1h")
    wait_until(lambda: roomy.refresh().parked or roomy.state == "done")
    crowd.cancel(), roomy.stop()
    late = client.submit("models.climb", [{}], by="0s")
    late.wait()
    (job,) = json.loads(site.run("status", late.id, "--json").stdout)["jobs"]
    assert (job["state"], job["late"]) == ("done", True)


def test_a_stopped_partition_merges_though_its_parts_look_before_they_report(site, client):
    (site.folder / "plan.py").write_text(
        "import overnight\n"
        "@overnight.model(maximize=lambda part, found: found)\n"
        "def search(part, run):\n"
        "    while not run.should_stop():\n"
        "        run.report(part)\n"
        "whole = overnight.partitioned('w', split=lambda p: p, solve=search,\n"
        "    merge=lambda p, s: s)\n"
    )
    (job,) = client.submit("w", [[1, 2, 3]], time="10m")
    site.start("worker", "--model", "plan.py:whole", "--slots", 1)
    wait_until(lambda: any(part.score for part in job.children()))
    job.stop()
    assert (job.result(), job.stopped_by) == ([1, 2, 3], "stop")
