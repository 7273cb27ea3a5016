"""Published code, on real workers that have never seen its files."""

import json
import shutil

import pytest
from sqlalchemy import update

import overnight
from overnight.client.notices import missing_workers
from overnight.ledger import publications
from overnight.ledger.schema import published_code
from overnight.worker.machine import core_count
from tests.support.basics import wait_until
from tests.support.site import Site

# A problem is the name of a file to wait for, if any.
PLAN = """\
import os, time, overnight

@overnight.model
def job(gate: str) -> str:
    while gate and not os.path.exists(gate):
        time.sleep(0.01)
    import word
    return word.WORD
"""
WHOLE = """\
import overnight
from plan import job

whole = overnight.partitioned(
    "whole", split=lambda gates: gates, solve=job, merge=lambda _, words: ["{}", *words]
)
"""


class Author:
    """Somebody's own folder, on the site's ledger."""

    def __init__(self, site, folder):
        self.folder, self.site = folder, Site(folder, site.db)

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def publish(self, word, before="", model="plan.py:job"):
        """Gives the version."""
        self.write({"plan.py": before + PLAN, "word.py": f"WORD = {word!r}"})
        return self.site.run("publish", model).stdout.split()[1]


@pytest.fixture
def author(site, tmp_path_factory):
    return Author(site, tmp_path_factory.mktemp("author"))


@pytest.fixture
def both(any_site, tmp_path_factory):
    with overnight.connect(any_site.db) as client:
        yield any_site, Author(any_site, tmp_path_factory.mktemp("author")), client


def follow(site, name="plan.job", *options):
    worker = site.start("worker", "--follow", name, "--slots", 1, *options)
    wait_until(lambda: " has " in worker.output() or worker.poll() is not None)
    assert worker.poll() is None, worker.output()
    return worker


def notice(client, batch, words):
    wait_until(lambda: words in (missing_workers(client, batch.id) or ""), what=words)
    return missing_workers(client, batch.id)


@pytest.mark.slow
def test_a_change_needs_no_restart_and_a_running_batch_ends_on_its_own_version(both):
    site, author, client = both
    worker = follow(site)
    early = client.submit("plan.job", [""])
    notice(client, early, "nothing is published under that name")
    first = author.publish("one")
    assert early.results() == ["one"]

    running = client.submit("plan.job", ["gate", "", ""])
    wait_until(lambda: next(iter(running)).state == "running")
    second = author.publish("two")
    later = client.submit("plan.job", [""], priority=1)
    assert missing_workers(client, later.id) is None
    (site.folder / "gate").touch()
    assert (running.results(), later.results()) == (["one"] * 3, ["two"])
    assert [job.version for job in (*running, *later)] == [first] * 3 + [second]

    # Going back needs no file.
    client.publish("plan.job", version=first)
    assert client.submit("plan.job", [""]).results() == ["one"]
    assert client.submit("plan.job", [""], any_version=True).results() == ["one"]
    assert worker.poll() is None


@pytest.mark.slow
def test_a_version_that_cannot_be_loaded_says_why_and_stops_nothing_else(both):
    site, author, client = both
    good = author.publish("good")
    queued = client.submit("plan.job", [""])
    crash = "import os\nif not os.path.exists('word.py'): os.abort()\n"
    author.publish("crashes", crash)
    crashing = client.submit("plan.job", [""])
    bad = author.publish("lacks", "open('word.py')\n")
    waiting = client.submit("plan.job", [""])
    worker = follow(site)
    assert queued.results() == ["good"]
    assert client.submit("plan.job", [""], any_version=True).results() == ["good"]
    notice(client, crashing, "killed by SIGABRT")
    said = notice(client, waiting, "cannot load it")
    assert f"version {bad} of plan.job" in said
    assert "cannot import plan.py:job: line 1: FileNotFoundError" in said
    assert "FileNotFoundError" in site.run("status", waiting.id).stdout
    assert "FileNotFoundError" in worker.output()

    client.publish("plan.job", version=good)
    assert crashing.retry() == 1
    assert crashing.results() == ["good"]
    # The worker tries again by itself, and its own `word.py` hides nothing.
    (site.folder / "word.py").write_text("WORD = 'stale'")
    assert waiting.results() == ["lacks"]
    wait_until(lambda: not any(p.failure for p in client.published() if p.version == bad))


@pytest.mark.slow
def test_a_composite_ends_with_its_own_parts_on_a_worker_that_starts_later(both):
    site, author, client = both
    author.write({"whole.py": WHOLE.format("old")})
    author.publish("one", model="whole.py:whole")
    old = client.submit("whole", [["gate", ""]])
    worker = follow(site, "whole")
    wait_until(lambda: "part 1" in site.run("status", old.id).stdout)
    worker.terminate()
    worker.wait()
    author.write({"whole.py": WHOLE.format("new")})
    author.publish("two", model="whole.py:whole")
    new = client.submit("whole", [[""]])
    (site.folder / "gate").touch()
    site.run("worker", "--follow", "whole", "--slots", 1, "--exit-when-idle", "0s")
    assert (old.results(timeout=0), new.results(timeout=0)) == (
        [["old", "one", "one"]],
        [["new", "two"]],
    )


def test_a_retry_gets_what_was_published_a_moment_before(site, author, client):
    author.publish(7)
    follow(site)
    batch = client.submit("plan.job", [""])
    with pytest.raises(overnight.JobFailed):
        batch.results()
    author.publish("fixed")
    batch.retry()
    assert batch.results() == ["fixed"]


def test_a_submitter_with_unpublished_changes_is_told_to_publish(site, author, client):
    author.publish("one")
    follow(site)
    author.write({"word.py": "WORD = 'two'", "a.json": '""'})
    submitted = author.site.run("submit", "a.json", "--model", "plan.py:job")
    assert "which is not published. Publish that code" in submitted.stderr
    assert "followed by 1 live worker" in author.site.run("publish", "plan.py:job").stdout
    assert client.batch(submitted.stdout.strip()).results() == ["two"]


def test_a_package_travels_with_its_siblings_and_data_and_hides_an_older_copy(site, author, client):
    author.write(
        {
            "src/fleet/__init__.py": "",
            "src/fleet/rules/late.py": "WORD = 'late'",
            "src/fleet/unused.py": "SECRET = 1",
            "src/fleet/data/rates.txt": "rates",
            "src/fleet/data/.env": "SECRET",
            "src/fleet/data/tool": "#!/bin/sh\necho tool",
            "common/units.py": "WORD = 'units'",
            "src/fleet/plan.py": """\
import importlib, multiprocessing, pathlib, subprocess, overnight, units
DATA = pathlib.Path(__file__).with_name("data")

def word():
    return units.WORD

@overnight.model
def job(rule: str) -> list[str]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        spawned = pool.apply(word)
    return [
        importlib.import_module(f"fleet.rules.{rule}").WORD, spawned,
        (DATA / "rates.txt").read_text(), subprocess.check_output([DATA / "tool"], text=True),
    ]
""",
        }
    )
    (author.folder / "src/fleet/data/tool").chmod(0o755)
    author.site.environment["PYTHONPATH"] = f"{author.folder}/src:{author.folder}/common"
    author.site.run("publish", "fleet.plan:job", "--include", "src/fleet/data")
    [listed] = json.loads(site.run("published", "--json").stdout)["published"]
    assert listed["files"] == [
        "common/units.py",
        *(f"src/fleet/{name}" for name in ("__init__.py", "data/rates.txt", "data/tool")),
        *(f"src/fleet/{name}" for name in ("plan.py", "rules/late.py")),
    ]
    author.write({"a.json": '"late"'})
    batch = author.site.run("submit", "a.json", "--model", "fleet.plan:job").stdout.strip()
    shutil.rmtree(author.folder)
    (site.folder / "fleet").mkdir()
    (site.folder / "fleet/__init__.py").write_text("raise SystemExit")
    site.environment["PYTHONPATH"] = str(site.folder)
    follow(site, "fleet.plan.job")
    assert client.batch(batch).results() == [["late", "units", "rates", "tool\n"]]


def test_code_that_cannot_be_loaded_from_its_own_files_is_not_published(site, author, client):
    reads = "import pathlib\npathlib.Path(__file__).with_name('rates.csv').read_text()\n"
    author.write({"plan.py": reads + PLAN, "rates.csv": "1"})
    refusal = author.site.run("publish", "plan.py:job", status=2).stderr
    assert "line 2: FileNotFoundError" in refusal
    assert "--include" in refusal
    assert client.published() == []
    author.site.run("publish", "plan.py:job", "--include", "rates.csv")
    author.write({"rates.csv": "2"})
    again = author.site.run("publish", "plan.py:job", "--include", "rates.csv")
    assert "replaces other files of the same version" in again.stdout


def test_scale_starts_a_follower_for_a_batch_that_came_by_name(site, author, client):
    scale = site.start("scale", "--max", 1, "--follow", "plan.job")
    author.publish("one")
    assert "started worker" not in scale.output()
    submitted = site.run("submit", *site.files(a=""), "--model", "plan.job")
    assert "of the published model plan.job" in submitted.stderr
    assert client.batch(submitted.stdout.strip()).results() == ["one"]
    assert "did you mean 'plan.job'?" in site.run("submit", "a.json", "--model", "plan.jobs").stderr


def test_a_worker_that_follows_nothing_runs_no_published_code(site, author, client):
    author.publish("one")
    batch = client.submit("plan.job", [""])
    site.run("worker", "--model", "primes", "--exit-when-idle", "0s")
    assert [job.state for job in batch] == ["queued"]
    assert "overnight worker --follow plan.job" in missing_workers(client, batch.id)


@pytest.mark.parametrize(("option", "flags"), [("fresh_slot=True", []), ("", ["--fresh-slots"])])
def test_every_job_can_have_a_fresh_slot(site, client, option, flags):
    code = f"import os, overnight\n@overnight.model({option})\ndef job(n): return os.getpid()\n"
    (site.folder / "plan.py").write_text(code)
    batch = client.submit("plan.job", [1, 2, 3])
    worker = site.start("worker", "--model", "plan.py:job", "--slots", 1, *flags)
    assert len(set(batch.results())) == 3
    assert "restart" not in worker.output()


def test_an_import_that_hangs_holds_up_no_other_version(site, author, client):
    author.publish("good")
    queued = client.submit("plan.job", [""])
    author.publish("hangs", "import os, time\nif not os.path.exists('word.py'): time.sleep(600)\n")
    worker = follow(site)
    assert queued.results() == ["good"]
    worker.terminate()
    assert worker.wait() == 0
    site.assert_no_process_left()


def test_damaged_code_is_not_run_and_publishing_again_mends_it(site, author, client):
    author.publish("one")
    batch = client.submit("plan.job", [""])
    body = client.ledger.read(publications.bundle, client.published()[0].digest).body
    change = update(published_code).values(body=body.replace(b"'one'", b"'bad'"))
    client.ledger.write(lambda tx: tx.run(change))
    follow(site)
    notice(client, batch, "its digest is wrong")
    author.publish("one")
    assert batch.results() == ["one"]


def test_by_name_alone_a_user_is_told_what_needs_the_code(site, author):
    author.publish("one")
    (site.folder / "a.csv").write_text("x,y")
    refusal = site.run("submit", "a.csv", "--model", "plan.job", status=2)
    assert "without the model's code" in refusal.stderr
    solve = "solve", *site.files(a=""), "--model", "plan.job", "--out", "out"
    assert "--workers 0" in site.run(*solve, status=2).stderr
    follow(site)
    site.run(*solve, "--workers", 0)
    assert json.loads((site.folder / "out/a.json").read_text()) == "one"


@pytest.mark.skipif(core_count() < 2, reason="needs two cores")
def test_scale_replaces_a_worker_that_is_too_small_for_a_new_version(site, author, client):
    site.start("scale", "--max", 1, "--follow", "plan.job")
    for cores in (1, 2):
        code = f"@overnight.model(cores={cores})\ndef job(_, run): return run.cores"
        author.write({"plan.py": f"import overnight\n{code}"})
        author.site.run("publish", "plan.py")
        assert client.submit("plan.job", [""]).results() == [cores]
