"""Distinct names within a batch, and finding the same job in another."""

import itertools
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import overnight
from overnight.client.files.inputs import new_jobs
from overnight.client.files.job_names import Label, distinct_names
from overnight.core.source import Source
from overnight.ledger.jobs import submitting
from overnight.ledger.jobs.submitting import NewBatch, NewJob
from tests.support.site import model

KEEPER = """
import overnight

@overnight.model(name="keeper")
def keeper(problem, run):
    return {"mine": problem, "started from": run.resume_from and run.resume_from["mine"]}
"""


def names(problems):
    return [job.name for job in new_jobs(None, problems, {})]


@pytest.mark.parametrize(
    "expected",
    [
        {"/p/north/data.json": "north/data", "/p/south/data.json": "south/data", "/p/x.json": "x"},
        {"/p/a/in/d.json": "a/in/d", "/p/b/in/d.json": "b/in/d", "/q/r/c/d.json": "c/d"},
        {"/p/a.csv": "a.csv", "/p/a.xlsx": "a.xlsx"},
        {"/p/a.csv": "p/a.csv", "/p/a.xlsx": "p/a.xlsx", "/p/old/a.csv": "old/a"},
    ],
)
def test_namesakes_are_told_apart_by_folder_and_extension_in_any_order(expected):
    for paths in itertools.permutations(expected):
        found = distinct_names([Label.of_path(path) for path in paths])
        assert dict(zip(paths, found, strict=True)) == expected


def test_the_spelling_of_a_path_changes_no_name(tmp_path, monkeypatch):
    for place in ("north", "south"):
        (tmp_path / place).mkdir()
        (tmp_path / place / "data.json").write_text("1")
    monkeypatch.chdir(tmp_path / "north")
    paths = [Path("data.json"), Path("../north/../south/data.json"), Path.cwd() / "data.json"]
    assert names(iter(paths)) == ["north/data", "south/data", "north/data (2)"]


def test_where_nothing_else_differs_the_contents_decide_and_not_the_order():
    uploads = [Source("d.json", b"1"), Source("d.json", b"2")]
    assert names(uploads) == names(uploads[::-1])[::-1]
    assert names({7: "a", "7": "b"}) == names({"7": "b", 7: "a"})[::-1]
    assert len({*names(uploads), *names({7: "a", "7": "b"})}) == 4
    assert names([Source("a/d.json", b"1"), Source("b/d.json", b"1")]) == ["a/d", "b/d"]
    assert names([0, Source("1.json", b"1")]) == ["1", "1 (2)"]


def test_a_name_that_is_cut_stays_its_own_even_alone():
    [first], [second] = names({"x" * 300 + "a": 1}), names({"x" * 300 + "b": 1})
    assert first != second
    assert len(first) <= 255


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["a", "a.b", "a (2)", "a.b.c", "x" * 254]), max_size=3)))
def test_names_are_always_distinct_and_fit(paths):
    found = distinct_names([Label.of_path("/" + "/".join(parts)) for parts in paths])
    assert len(set(found)) == len(paths)
    assert all(len(name) <= 255 for name in found)


def two_depots(site):
    (site.folder / "keeper.py").write_text(KEEPER)
    for place in ("north", "south", "west"):
        (site.folder / place).mkdir()
        site.files(**{f"{place}/data": place})


def started_from(site, earlier, *files):
    command = "solve", *files, "--model", "keeper.py", "--workers", 1, "--out", "next"
    ran = site.run(*command, "--start-from", earlier)
    found = [json.loads(path.read_text()) for path in (site.folder / "next").rglob("*.json")]
    return {result["mine"]: result["started from"] for result in found}, ran.stderr


def test_each_namesake_gets_its_own_file_and_starts_from_its_own_plan(site):
    two_depots(site)
    files = "north/data.json", "south/data.json"
    said = site.run("solve", *files, "--model", "keeper.py", "--out", "out").stdout
    assert json.loads((site.folder / "out/north/data.json").read_text())["mine"] == "north"
    assert ",north/data.json," in (site.folder / "out/summary.csv").read_text()
    starts, warning = started_from(site, said.split()[2][:-1], "west/data.json", *files[::-1])
    assert starts == {"north": "north", "south": "south", "west": None}
    assert "1 job, to be solved from nothing: west/data" in warning


def test_an_earlier_batch_with_one_name_twice_gives_no_job_anothers_plan(site):
    two_depots(site)
    jobs = [
        NewJob("data", f'"{place}"'.encode(), path=str(site.folder / place / "data.json"))
        for place in ("north", "south")
    ]
    with overnight.connect(site.db) as client:
        earlier = client.ledger.write(submitting.submit, NewBatch("keeper", 2, jobs))
    site.run("worker", "--model", "keeper.py", "--slots", 1, "--exit-when-idle", "0s")
    assert started_from(site, earlier, "north/data.json")[0] == {"north": "north"}
    command = "submit", "west/data.json", "--model", model("echo"), "--start-from", earlier
    assert "A name that it has twice matches nothing" in site.run(*command, status=2).stderr
