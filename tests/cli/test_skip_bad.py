"""`--skip-bad`: a bad input is a failed job, and the rest are solved."""

import csv
import shutil

import pytest

import overnight
from overnight.ledger.reads import statistics
from tests.support.basics import ROOT
from tests.support.commands import QuickSite
from tests.support.models import double
from tests.support.site import model


def summary(site):
    with (site.folder / "out" / "summary.csv").open(encoding="utf-8-sig") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


@pytest.mark.slow
def test_bad_files_fail_with_their_errors_and_the_rest_are_solved(db, tmp_path):
    with QuickSite(tmp_path, db) as site:
        (tmp_path / "cut.json").write_text("[1,")
        (tmp_path / "empty.json").touch()
        (tmp_path / "folder").mkdir()
        files = "cut.json", *site.files(a=1, word="x"), "empty.json", "folder", "gone.json"
        command = "solve", *files, "--model", model("double"), "--out", "out", "--workers", 1
        site.run(*command, status=2)
        ran = site.run(*command, "--skip-bad", status=1)
        assert "6 jobs: 1 done, 5 failed." in ran.stdout
        assert "overnight retry" not in ran.stdout
        assert (tmp_path / "out" / "a.json").read_text() == "2\n"
        rows = summary(site)
        assert list(rows) == ["cut", "a", "word", "empty", "folder", "gone"]
        assert rows["empty"]["error"] == "SkippedInput: the file is empty"
        assert "no such file" in rows["gone"]["error"]
        assert "integer" in rows["word"]["error"]
        assert "must be mended" in site.run("retry", rows["cut"]["id"]).stdout
        assert site.status(rows["cut"]["id"])[0]["state"] == "failed"


@pytest.mark.slow
def test_stray_files_change_neither_the_model_nor_the_format(tmp_path):
    with QuickSite(tmp_path) as site:
        shutil.copy(ROOT / "examples/routes/two-depots.vrp", tmp_path)
        (tmp_path / "notes.txt").write_text("ring the depot")
        files = "notes.txt", "two-depots.vrp"
        options = "--skip-bad", "--format", "sol", "--time", "1s", "--out", "out"
        site.run("solve", *files, *options, status=1)
        assert [row["state"] for row in summary(site).values()] == ["failed", "done"]


def test_submit_names_what_it_skipped(tmp_path):
    with QuickSite(tmp_path) as site:
        files = site.files(a=1, word="x")
        ran = site.run("submit", *files, "--model", model("double"), "--skip-bad", "--race", 1)
        assert ran.stderr.startswith("Skipped word: ")
        assert [job["state"] for job in site.status(ran.stdout.strip())] == ["queued", "failed"]


def test_a_batch_of_only_bad_problems_has_ended_at_once(db):
    with overnight.connect(db) as client:
        batch = client.submit(double, ["x", [1]], skip_bad=True, key="night")
        assert [job.state for job in batch.as_completed(timeout=30)] == ["failed", "failed"]
        assert batch.retry() == 0
        assert client.submit(double, ["x", [1]], skip_bad=True, key="night").id == batch.id
        with pytest.raises(overnight.OvernightError, match="differ"):
            client.submit(double, [1, 2], skip_bad=True, key="night")
        assert client.ledger.read(statistics.skipped, batch.id) == 2
