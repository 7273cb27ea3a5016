"""Submitting, looking and steering."""

import json
import re
import sys
import textwrap

import pytest
import typer

import overnight
from overnight.cli.app import app
from tests.support.basics import ROOT, free_port, wait_until
from tests.support.commands import QuickSite
from tests.support.site import model


@pytest.fixture
def site(tmp_path):
    with QuickSite(tmp_path) as place:
        yield place


def work(site, function):
    site.run("worker", "--model", model(function), "--exit-when-idle", "0s")


def test_submit_work_wait_and_fetch(site):
    batch = site.submit("double", a=1, b=-1)
    assert re.fullmatch(r"\w+", batch)
    assert "No live worker has the model models.double" in site.run("status", batch).stdout
    waited = site.run("wait", batch, "--timeout", "0.1s", status=124)
    assert "Start one with `overnight worker --model FILE.py:FUNCTION`" in waited.stderr
    work(site, "double")
    site.run("wait", batch, status=1)
    site.run("wait", f"{batch}-1")

    document = json.loads(site.run("status", batch, "--json").stdout)
    good, bad = document["jobs"]
    assert document.keys() == {"id", "label", "jobs"}
    assert good.pop("spent_seconds") >= 0
    assert len(good.pop("version")) == 10
    assert good == {
        "metrics": {},
        "seed": 0,
        "params": {},
        "id": f"{batch}-1",
        "name": "a",
        "model": "models.double",
        "state": "done",
        "score": None,
        "feasible": True,
        "stopped_by": "returned",
        "attempts": 1,
        "error": None,
    }
    assert (bad["state"], bad["error"]["type"], bad["attempts"]) == ("failed", "ValueError", 1)
    assert bad["error"]["traceback"].splitlines()[1].endswith("in double")
    assert "raise ValueError" in site.run("logs", batch).stdout
    assert "1 done, 1 failed" in site.run("status").stdout

    site.run("results", batch, "--out", "out", status=1)
    assert sorted(path.name for path in (site.folder / "out").glob("[!.]*")) == [
        "a.json",
        "summary.csv",
    ]
    assert "is an input" in site.run("results", batch, "--out", ".", status=2).stderr
    assert (site.folder / "a.json").read_text() == "1"

    assert "Queued 1 job again" in site.run("retry", batch, "--broker", "amqp://127.0.0.1:9").stdout
    assert "Cancelled 1 job" in site.run("cancel", batch).stdout
    assert "Deleted 0 batches" in site.run("prune", "--older-than", "30d").stdout
    for unclear, advice in (
        ("30", "needs a unit"),
        ("30\r", "as in 30d"),
        ("6M", "180d for months"),
    ):
        assert advice in site.run("prune", "--older-than", unclear, status=2).stderr
    assert "Deleted 1 batch with 2 jobs" in site.run("prune", "--older-than", "0s").stdout
    assert "no batch or job has the id" in site.run("status", batch, status=2).stderr


def test_results_gives_the_best_so_far_and_says_so(site):
    batch = site.submit("climb", early={"top": 3}, later={})
    site.worker("climb")
    wait_until(lambda: site.status(batch)[0]["score"] == "3")
    said = site.run("results", batch, "--out", "out").stdout
    assert "early is running: early.json is its best so far" in said
    assert "later is queued, and has no solution yet" in said
    assert json.loads((site.folder / "out" / "early.json").read_text()) == 3


def test_finding_no_solution_is_a_failure_with_no_traceback(site):
    code = "import overnight\n@overnight.model(minimize=max)\ndef none(problem): ..."
    (site.folder / "none.py").write_text(code)
    with overnight.connect(site.db, workers=1) as client:
        [job] = client.submit(f"{site.folder}/none.py", [1])
        assert (job.wait(), job.error.type, job.error.traceback) == ("failed", "NoSolution", "")


def test_a_key_makes_a_repeat_harmless(site):
    batch = site.submit("double", "--key", "night-1", a=1)
    assert site.submit("double", "--key", "night-1", a=1) == batch
    site.files(a=2)
    other = site.run("submit", "a.json", "--model", model("double"), "--key", "night-1", status=2)
    assert batch in other.stderr


def test_start_from_warms_jobs_of_the_same_name_and_compare_pairs_them(site):
    first = site.submit("climb", "--target", 3, a={}, b={})
    work(site, "climb")
    second = site.submit("climb", "--target", 2, "--start-from", first, b={}, c={})
    work(site, "climb")
    assert [job["score"] for job in site.status(second)] == ["3", "2"]
    pairs = json.loads(site.run("compare", first, second, "--json").stdout)["jobs"]
    assert [(pair["name"], pair["better"]) for pair in pairs] == [
        ("a", None),
        ("b", "same"),
        ("c", None),
    ]
    assert "the same in 1; 2 cannot be compared" in site.run("compare", first, second).stdout


def test_a_batch_of_no_jobs_is_no_trouble(site):
    with overnight.connect(site.folder / "ledger.db") as client:
        empty, other = client.submit("m", []).id, client.submit("m", [1]).id
    assert "has no job" in site.run("replay", empty, status=2).stderr
    for pair in ((empty, empty), (empty, other), (other, empty)):
        assert "cannot be compared" in site.run("compare", *pair).stdout
        site.run("compare", *pair, "--format", "html")
    for command in (["status"], ["wait"], ["retry"], ["results", "--out", "out"]):
        site.run(*command, empty)
    unused = site.run("results", other, "--out", "out", "--model", model("double")).stderr
    assert "is of model m, so models.double is not used" in unused


def test_looking_creates_no_ledger(site):
    del site.environment["OVERNIGHT_DB"]
    assert "Nothing has been submitted" in site.run("status").stdout
    assert "no ledger at .overnight/ledger.db" in site.run("logs", "x", status=2).stderr
    assert list(site.folder.iterdir()) == []


def test_with_a_broker_alone_steering_says_that_the_workers_cannot_hear_it(site):
    del site.environment["OVERNIGHT_DB"]
    site.environment["OVERNIGHT_BROKER"] = f"amqp://127.0.0.1:{free_port()}"
    for command, status in [(["stop", "x"], 2), (["cancel", "x"], 2), (["status"], 0)]:
        assert "every request that was sent will be" in site.run(*command, status=status).stderr


def test_status_loads_neither_models_nor_migrations(site):
    batch = site.submit("double", a=1)
    imports = site.run("status", batch, program=("-X", "importtime", "-m", "overnight")).stderr
    heavy = r"\| +(alembic|pydantic|numpy|numba|rich|psutil|fastapi|psycopg)$"
    assert re.findall(heavy, imports, re.MULTILINE) == []


def test_a_models_own_formats_and_a_summary_that_gives_way(site):
    code = """
        import overnight

        def as_csv(problem, solution):
            return f"{solution / problem[0]:g}"

        @overnight.model(
            minimize=lambda problem, solution: solution,
            readers={"csv": lambda source: [int(cell) for cell in source.text().split(",")]},
            writers={"csv": as_csv},
            generate=lambda size, seed: [seed] * size,
            explain=lambda problem, solution: [overnight.Rule("Total", solution, ["all"] * 2)],
        )
        def total(problem: list[int]) -> int:
            return sum(problem)
    """
    (site.folder / "queue.py").write_text(textwrap.dedent(code))
    for name, text in {"summary": "1,2", "zero": "0,5", "typo": "1,x"}.items():
        (site.folder / f"{name}.csv").write_text(text)
    # A script that has the name of a standard module must hide it from nobody.
    program = ("-P", "-m", "overnight")

    def run(*arguments, status=0):
        return site.run(*arguments, "--model", "queue.py", status=status, program=program)

    said = run("submit", "typo.csv", status=2).stderr
    assert "typo.csv: cannot be read: ValueError" in said
    lines = enumerate(textwrap.dedent(code).splitlines(), 1)
    [reading] = [number for number, line in lines if "source.text()" in line]
    assert f"(raised in queue.py, line {reading})" in said
    said = run("solve", "summary.csv", "zero.csv", "--out", "out", status=1).stdout
    assert "2 jobs of queue.total" in said
    assert "zero: the model could not write csv: ZeroDivisionError" in said
    assert (site.folder / "out" / "summary.csv").read_text() == "3"
    summary = (site.folder / "out" / "summary-2.csv").read_text()
    assert summary.startswith("name,state")
    assert "could not write csv: ZeroDivisionError" in summary

    site.files(answer=3)
    scored = json.loads(run("score", "summary.csv", "--solution", "answer.json", "--json").stdout)
    rule = {"name": "Total", "score": "3", "violations": ["all"] * 2}
    assert scored == {"score": "3", "feasible": True, "rules": [rule]}
    assert "all (2 times)" in run("score", "summary.csv", "--solution", "answer.json").stdout
    batch = said.split()[2].rstrip(":")
    plain = site.run("results", batch, "--out", "plain", program=program)
    assert "For the model's own formats, name it with --model" in plain.stderr
    assert "give one with --solution" in run("score", "summary.csv", status=2).stderr
    demo = site.run("generate", "queue.py:total", "--size", 2, "--seed", 4, program=program)
    assert json.loads(demo.stdout) == [4, 4]


def test_a_reader_or_a_writer_that_exits_fails_only_its_own_file(site):
    code = """
        import sys, overnight

        @overnight.model(
            readers={"txt": lambda source: int(source.text()) or sys.exit()},
            writers={"txt": lambda problem, solution: str(solution) if problem > 1 else sys.exit()},
        )
        def same(problem: int) -> int:
            return problem
    """
    (site.folder / "exiting.py").write_text(textwrap.dedent(code))
    for number in "012":
        (site.folder / f"{number}.txt").write_text(number)
    command = "solve", "0.txt", "1.txt", "2.txt", "--model", "exiting.py", "--out", "out"
    assert "0.txt: cannot be read: SystemExit" in site.run(*command, status=2).stderr
    assert "could not write txt: SystemExit" in site.run(*command, "--skip-bad", status=1).stdout
    assert (site.folder / "out" / "2.txt").read_text() == "2"


def test_a_model_that_cannot_be_found_is_explained(site):
    (site.folder / "plain.py").write_text("def f(problem): ...")
    files = site.files(a=1)
    for reference, words in {
        "timetabel": "did you mean 'timetable'?",
        "absent.py:f": "absent.py does not exist",
        "absent:f": "No module named 'absent'",
        "plain.py:f": "add @overnight.model",
        model("dubble"): "did you mean 'double'?",
    }.items():
        ran = site.run("solve", *files, "--model", reference, "--out", "o", status=2)
        assert words in ran.stderr


def test_the_tour_example_runs_as_a_script_and_as_a_model(site):
    examples = ROOT / "examples"
    printed = site.run(program=[examples / "tour.py"]).stdout
    assert sorted(line.split()[0] for line in printed.splitlines()) == ["10", "20", "40"]
    coast, tour = examples / "cities" / "coast.json", f"{examples / 'tour.py'}:tour"
    site.run("solve", coast, "--model", tour, "--time", "0.3s", "--out", "out")
    assert sorted(json.loads((site.folder / "out" / "coast.json").read_text())) == list(range(25))


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="OR-Tools has no build for Python 3.15")
def test_the_cp_sat_example_finds_the_optimum_and_can_be_stopped(site):
    schedule = f"{ROOT / 'examples' / 'job_shop.py'}:schedule"
    steps = [{"machine": "saw", "minutes": 3}, {"machine": "drill", "minutes": 2}]
    # Far too large to be proved optimal, so only `on_stop` can end it.
    large = {
        f"order {order}": [
            {
                "machine": str((order * 7 + step * (order % 16 + 1)) % 17),
                "minutes": (order * step * 31 + order) % 97 + 1,
            }
            for step in range(17)
        ]
        for order in range(20)
    }
    files = site.files(small={"orders": {"a": steps, "b": steps}}, large={"orders": large})
    small = site.run("submit", files[0], "--model", schedule).stdout.strip()
    large = site.run(
        "submit", files[1], "--model", schedule, "--time", "1h", "--target", "feasible"
    )
    site.run("worker", "--model", schedule, "--grace", "1h", "--exit-when-idle", "0s")
    assert [(job["score"], job["stopped_by"]) for job in site.status(small)] == [("8", "returned")]
    assert site.status(large.stdout.strip())[0]["stopped_by"] == "target"


def test_every_option_is_spelt_in_lower_case():
    """Typer renames `--model` to `--MODEL` when that is its metavar and no flag is given."""
    commands = [typer.main.get_command(app)]
    for command in commands:
        commands += getattr(command, "commands", {}).values()
        flags = [flag for option in command.params for flag in option.opts if "-" in flag]
        assert flags == [flag.lower() for flag in flags], command.name
