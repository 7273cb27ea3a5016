"""Editing a model between and during runs, with real workers."""

import csv
import json
import shutil
import signal

import pytest

from tests.support.basics import wait_until

MODEL = """\
import pathlib, time, overnight
{top}

@overnight.model({options})
def price(order: str) -> int:
    pathlib.Path(order + ".began").touch()
    while order.startswith("slow") and not pathlib.Path("go").exists():
        time.sleep(0.02)
    from shop.rates import rate
    return rate(order)
"""
PRICE = "shop.pricing:price"


def write_shop(folder, rate="100", top="", options=""):
    (shop := folder / "shop").mkdir(parents=True, exist_ok=True)
    (shop / "__init__.py").touch()
    (shop / "pricing.py").write_text(MODEL.format(top=top, options=options))
    set_rate(folder, rate)


def set_rate(folder, rate):
    (folder / "shop" / "rates.py").write_text(f"def rate(order):\n    return {rate}\n")


def start_worker(site, *options):
    worker = site.start("worker", "--model", PRICE, "--slots", 1, *options)
    wait_until(lambda: " has " in worker.output())
    return worker


def submit(site, *orders, options=()):
    files = site.files(**{order: order for order in orders})
    return site.run("submit", *files, "--model", PRICE, *options).stdout.strip()


def solve(site, *orders):
    files = site.files(**{order: order for order in orders})
    return "solve", *files, "--model", PRICE, "--out", "out", "--workers", 1


def written(site, *orders):
    return [json.loads((site.folder / "out" / f"{order}.json").read_text()) for order in orders]


@pytest.mark.parametrize("options", ["", "version='2'"])
def test_a_living_worker_runs_a_mended_helper_on_retry_and_in_a_new_batch(site, client, options):
    write_shop(site.folder, "1 // (order != 'bad')", options=options)
    start_worker(site)
    batch = client.batch(submit(site, "good", "bad"))
    batch.wait()
    assert "return 1 // (order != 'bad')" in batch.jobs[1].error.traceback
    set_rate(site.folder, "100")
    assert batch.retry() == 1
    assert batch.results() == [1, 100]
    # The same size, and most likely the same second: Python's own cache would not see it.
    set_rate(site.folder, "200")
    assert client.submit("shop.pricing.price", ["new"]).results() == [200]

    said = site.run("results", batch.id, "--out", "out").stdout
    with (site.folder / "out" / "summary.csv").open() as summary:
        versions = [row["version"] for row in csv.DictReader(summary)]
    assert versions == [job["version"] for job in site.status(batch.id)]
    assert (versions == ["2", "2"]) == bool(options) != ("more than one version" in said)


def test_two_workers_with_different_helpers_never_share_a_batch(site, client):
    home = site.folder
    for rate in ("100", "200"):
        site.folder = home / rate
        write_shop(site.folder, rate)
        start_worker(site)
    by_name = client.submit("shop.pricing.price", ["x"] * 60)
    assert len(set(by_name.results())) == 1
    shutil.copytree(home / "100" / "shop", home / "shop")
    site.folder = home
    assert client.batch(submit(site, *"abcdefgh")).results() == [100] * 8


def test_a_batch_that_an_edit_strands_says_so_everywhere_and_retry_frees_it(site, client):
    write_shop(site.folder)
    worker = start_worker(site)
    batch = submit(site, "slow", "next")
    wait_until((site.folder / "slow.began").exists)
    set_rate(site.folder, "200")
    (site.folder / "go").touch()
    # What it imports after the edit is still what its version was made of.
    assert client.job(f"{batch}-1").result() == 100
    remedy = f"`overnight retry {batch}`"
    wait_until(lambda: remedy in site.run("status", batch).stdout)
    assert remedy in site.run("wait", batch, "--timeout", "0.1s", status=124).stderr
    assert remedy in site.run("worker", "--model", PRICE, "--exit-when-idle", 0).stderr
    site.run("retry", batch)
    assert client.batch(batch).results() == [100, 200]

    write_shop(elsewhere := site.folder / "elsewhere", "300")
    site.folder = elsewhere
    said = site.run("submit", *site.files(a="a"), "--model", PRICE).stderr
    assert "but live workers have" in said
    assert worker.poll() is None


def test_solve_ends_on_its_own_version_though_the_model_is_edited_meanwhile(site):
    write_shop(site.folder, top="import os")
    # Each job spoils its slot, so the second gets a new one after the edit.
    set_rate(site.folder, "__import__('os').environ.update(ORDER=order) or 100")
    solving = site.start(*solve(site, "slow", "next"))
    wait_until((site.folder / "slow.began").exists)
    set_rate(site.folder, "half an edit")
    (site.folder / "go").touch()
    assert solving.wait(60) == 0, solving.output()
    assert written(site, "slow", "next") == [100, 100]


@pytest.mark.parametrize(
    ("options", "results"), [((), [200, 200]), (["--any-version"], [100, 200])]
)
def test_an_interrupted_solve_starts_afresh_after_a_helper_is_mended(site, options, results):
    write_shop(site.folder)
    solving = site.start(*solve(site, "first", "slow"))
    wait_until((site.folder / "slow.began").exists)
    solving.send_signal(signal.SIGINT)
    solving.wait()
    set_rate(site.folder, "200")
    (site.folder / "go").touch()
    again = site.run(*solve(site, "first", "slow"), *options)
    assert written(site, "first", "slow") == results
    assert ("more than one version" if options else "has changed") in again.stdout + again.stderr


def test_solve_ends_though_files_are_added_and_removed_meanwhile(site):
    write_shop(site.folder, top="import importlib\nplugin = lambda n: importlib.import_module(n)")
    set_rate(site.folder, "__import__('os').environ.update(ORDER=order) or 100")
    solving = site.start(*solve(site, "slow", "next"))
    wait_until((site.folder / "slow.began").exists)
    (site.folder / "shop" / "rates.py").rename(site.folder / "shop" / "fees.py")
    (site.folder / "shop").rename(site.folder / "store")
    (site.folder / "go").touch()
    assert solving.wait(60) == 0, solving.output()
    assert written(site, "slow", "next") == [100, 100]


def test_a_module_that_the_version_misses_is_named(site):
    write_shop(site.folder, "eval('__import__(\"extra\")').RATE")
    (site.folder / "extra.py").write_text("RATE = 1")
    assert "extra.py, which its version does not cover" in site.run(*solve(site, "a")).stderr


def test_a_linked_script_imports_the_neighbours_of_its_target(site):
    write_shop(site.folder / "release")
    (site.folder / "release" / "plan.py").write_text("from shop.pricing import price")
    (site.folder / "link.py").symlink_to("release/plan.py")
    site.run("solve", *site.files(a="a"), "--model", "link.py", "--out", "out")
    assert written(site, "a") == [100]


def test_a_key_is_refused_after_the_model_has_changed(site):
    write_shop(site.folder)
    site.run(*solve(site, "a"), "--key", "k")
    set_rate(site.folder, "200")
    assert "has changed since" in site.run(*solve(site, "a"), "--key", "k", status=2).stderr


def test_a_programs_own_workers_follow_its_edits(site):
    write_shop(site.folder)
    program = (
        "import pathlib, overnight\n"
        "from shop.pricing import price\n"
        "with overnight.connect(workers=1) as client:\n"
        "    for rate in (100, 200, 100):\n"
        "        pathlib.Path('shop/rates.py').write_text(f'rate = lambda order: {rate}')\n"
        "        print(*client.submit(price, ['a']).results())\n"
    )
    assert site.run(program, program=["-c"]).stdout.split() == ["100", "200", "100"]


def test_a_helper_that_was_missing_is_found_once_it_is_written(site, client):
    write_shop(site.folder)
    (site.folder / "shop" / "rates.py").unlink()
    start_worker(site)
    (job,) = client.batch(submit(site, "a"))
    assert job.wait() == "failed"
    set_rate(site.folder, "100")
    assert client.batch(submit(site, "b")).results() == [100]


def test_scale_outlasts_half_an_edit(site, client):
    write_shop(site.folder)
    scaler = site.start("scale", "--model", PRICE, "--max", 1)
    wait_until(lambda: "keeping up to" in scaler.output())
    write_shop(site.folder, top="def half an edit")
    batch = client.submit("shop.pricing.price", ["a"])
    wait_until(lambda: "SyntaxError" in scaler.output())
    write_shop(site.folder, "200")
    assert batch.results() == [200]
    assert "exited" not in scaler.output()


def test_a_retry_keeps_a_best_that_the_model_can_no_longer_read(site, client):
    code = (
        "import overnight\n"
        "@overnight.model(maximize=lambda problem, plan: len(plan))\n"
        "def model(problem, run) -> {type}:\n"
        "    {body}\n"
    )
    (job,) = client.submit("plan.model", [1])
    for type, body in [("list[int]", "run.report([1, 2, 3]); 1 / 0"), ("str", "return 'a'")]:
        (site.folder / "plan.py").write_text(code.format(type=type, body=body))
        job.retry()
        site.run("worker", "--model", "plan.py", "--exit-when-idle", 0)
    assert (job.state, job.error.type, job.best()) == ("failed", "UnreadableBest", [1, 2, 3])
