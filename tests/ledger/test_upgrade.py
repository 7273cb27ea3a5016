"""What a released Overnight stored opens whole, and its workers do no harm to a newer ledger.

`format_0001.json` holds every row of a ledger that commit a71c707 wrote, each table under its
column names, with jobs of tests/support/models.py in every state.
"""

import io
import json
import subprocess
import tarfile
from pathlib import Path

import pytest
from sqlalchemy import JSON, LargeBinary, MetaData, select, text

import overnight
from overnight.core.job import State
from overnight.ledger import open_ledger
from overnight.ledger.migrations import upgrading
from overnight.ledger.reads import queries
from tests.support.basics import ROOT, program, wait_until
from tests.support.models import attempts
from tests.support.site import Site, model

RELEASE = "a71c707"
STORED = json.loads(Path(__file__).with_name("format_0001.json").read_text(encoding="utf-8"))


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, tmp_path):
    """Its ledger has never been opened."""
    is_file = request.param == "sqlite"
    url = None if is_file else request.getfixturevalue("postgres").new_database()
    with Site(tmp_path, url) as place:
        yield place


def fill(tx):
    """Gives the tables as that format has them."""
    tx.flush()
    tables = MetaData()
    tables.reflect(tx.connection)
    tx.run(tables.tables["identity"].delete())
    for name, (columns, *rows) in STORED.items():
        table = tables.tables[name]
        for row in rows:
            given = {c: value for c, value in zip(columns, row, strict=True) if value is not None}
            tx.run(table.insert().values({c: typed(table.c[c], v) for c, v in given.items()}))
        if "seq" in columns and tx.connection.dialect.name == "postgresql":
            tx.run(text(f"SELECT setval('{name}_seq_seq', max(seq)) FROM {name}"))
    return [tables.tables[name] for name in STORED]


def typed(column, value):
    if isinstance(column.type, JSON):
        return json.loads(value)
    return value.encode() if isinstance(column.type, LargeBinary) else value


def contents(tx, tables):
    return {t.name: tx.rows(select(t).order_by(*t.primary_key)) for t in tables}


def test_a_ledger_of_format_0001_opens_whole_and_its_jobs_run_on(site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(upgrading, "REVISIONS", ("0001",))
        with open_ledger(site.db) as old:
            tables = old.write(fill)
            before = old.read(contents, tables)
    with overnight.connect(site.db) as client:
        assert client.ledger.read(contents, tables) == before
        batches = {row[0]: client.batch(row[0]) for row in STORED["batches"][1:]}
        jobs = {job.name: job for batch in batches.values() for job in batch}
        assert {job.state for job in jobs.values()} == set(State)
        for batch in batches.values():
            more = f" and {len(batch) - 1} more" if len(batch) > 1 else ""
            assert batch.label == batch.jobs[0].name + more
        assert {job.version for job in jobs.values()} == {None}
        assert (jobs["Łódź"].result(), jobs["Łódź"].log()) == (5, "solved\n")
        assert jobs["parked"].record.parked
        assert client.ledger.read(queries.problem, "race-1.2") == b'{"name": "race"}'

        assert batches["states"].retry() == 2
        (site.folder / "all.go").touch()
        models = "--model", model("climb"), "--model", model("whole")
        site.run("worker", *models, "--lease", "2s", "--exit-when-idle", "0s")
        assert jobs.pop("cancelled").state == "cancelled"
        assert {name: job.result() for name, job in jobs.items()} == {
            "Łódź": 5,
            "failed": 4,
            "running": 7,
            "handed back": 8,
            "parked": 9,
            "race": 6,
            "dead": 0,
            "queued": 0,
            "late": 0,
            "ticketed": 0,
            "waiting": [1, 2],
        }


def test_a_running_worker_of_the_release_leaves_when_the_ledger_is_upgraded(site):
    archive = subprocess.run(
        [program("git"), "archive", RELEASE, "src"], cwd=ROOT, capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"this checkout does not have commit {RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(site.folder / "release", filter="data")
    current = site.environment
    site.environment = current | {"PYTHONPATH": str(site.folder / "release" / "src")}
    batch = site.submit("climb", first={"top": 3})
    old = site.worker("climb")
    wait_until(lambda: site.status(batch)[0]["score"] == "3")

    with overnight.connect(site.db) as client:
        assert old.wait(60) != 0
        assert "a newer Overnight has upgraded this ledger" in old.output().splitlines()[-1]
        assert "written by a newer Overnight" in site.run("worker", status=2).stderr
        site.environment = current
        (site.folder / "all.go").touch()
        site.worker("climb")
        assert client.batch(batch).results() == [3]
    assert attempts(site.folder)[-1]["resume_from"] == 3


def test_a_running_worker_leaves_when_a_later_release_upgrades_the_ledger(site):
    worker = site.worker("climb")
    with open_ledger(site.db) as ledger:
        ledger.write(lambda tx: tx.run(text("UPDATE alembic_version SET version_num = '9999'")))
    assert worker.wait(60) == 2
    assert "upgraded the ledger to format 9999" in worker.output()
    assert "Traceback" not in worker.output()
