"""A SQLite ledger on a disk that fills, and one whose file is taken away."""

import os
import shutil
import subprocess
from contextlib import suppress

import pytest

from overnight.core.errors import LedgerError, LedgerFull
from overnight.ledger import open_ledger
from overnight.ledger.jobs import controls, pruning, submitting
from overnight.ledger.jobs.submitting import NewBatch, NewJob
from overnight.ledger.reads import queries
from overnight.scaling.local_worker import LocalWorker
from overnight.worker.settings import Settings
from tests.support.basics import wait_until
from tests.support.models import attempts
from tests.support.site import Site, model

pytestmark = pytest.mark.slow

MB = 2**20


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user may not mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def submit(ledger, count=1, size=2):
    jobs = [NewJob(f"job {number}", os.urandom(size)) for number in range(count)]
    return ledger.write(submitting.submit, NewBatch("m", count, jobs))


def fill(disk, leaving):
    (disk / "other").write_bytes(bytes(shutil.disk_usage(disk).free - leaving))


@pytest.mark.parametrize(("count", "size"), [(1, 8 * MB), (4000, 1000)], ids=["large", "many"])
def test_prune_gives_space_back_with_next_to_none_free(disk, site, count, size):
    with open_ledger(db := disk / "ledger.db") as ledger:
        ledger.write(controls.cancel, submit(ledger, count, size))
        ledger.empty_log()
        # This lies at the end of the file, and must be moved before that can shrink.
        kept = f"{submit(ledger, 1, 2 * MB)}-1"
        problem = ledger.read(queries.problem, kept)
    fill(disk, leaving=300_000)
    assert "Deleted 1 batch" in site.run("prune", "--older-than", "0s", "--db", db).stdout
    assert db.stat().st_size < 2.5 * MB
    with open_ledger(db) as ledger:
        assert ledger.read(queries.problem, kept) == problem


@pytest.mark.parametrize("size", [50_000, 5 * MB])
def test_a_ledger_that_has_filled_its_disk_can_be_pruned(disk, size):
    with open_ledger(disk / "ledger.db") as ledger:
        with suppress(LedgerFull):
            while True:
                ledger.write(controls.cancel, submit(ledger, 1, size))
        assert shutil.disk_usage(disk).free < 12 * MB
        pruning.prune(ledger, 0)
        assert shutil.disk_usage(disk).free > 25 * MB
        submit(ledger, 1, size)


def test_with_no_room_at_all_prune_says_so_and_loses_nothing(disk):
    with open_ledger(disk / "ledger.db") as ledger:
        ledger.write(controls.cancel, submit(ledger, 3))
        ledger.empty_log()
        fill(disk, leaving=0)
        with pytest.raises(LedgerFull, match="free a few megabytes"):
            pruning.prune(ledger, 0)
        (disk / "other").unlink()
        assert pruning.prune(ledger, 0) == (1, 3)


MISHAPS = {
    "removed": lambda db, backup: db.unlink(),
    "folder removed": lambda db, backup: shutil.rmtree(db.parent),
    "moved": lambda db, backup: db.rename(backup),
    "replaced": lambda db, backup: backup.rename(db),
    "overwritten": lambda db, backup: shutil.copyfile(backup, db),
    "emptied": lambda db, backup: db.write_bytes(b""),
    "log removed": lambda db, backup: db.with_name("ledger.db-wal").unlink(),
}


@pytest.mark.parametrize("mishap", MISHAPS.values(), ids=MISHAPS)
def test_a_ledger_whose_file_is_taken_away_saves_nothing_more(tmp_path, mishap):
    db, backup = tmp_path / "work/ledger.db", tmp_path / "backup.db"
    open_ledger(db).close()
    shutil.copy(db, backup)
    with open_ledger(db) as ledger:
        submit(ledger)
        ledger.empty_log()
        ledger.read(queries.ledger_id)
        with pytest.raises(LedgerError, match="while it was in use"):
            ledger.write(lambda tx: mishap(db, backup))
        existed = db.exists()
        for _ in range(2):
            with pytest.raises(LedgerError, match="while it was in use"):
                submit(ledger)
    assert db.exists() == existed


def test_a_worker_and_a_solve_whose_ledger_is_removed_stop_and_make_no_other(tmp_path):
    with Site(tmp_path) as site:
        worker = site.worker("double")
        solve = site.start("solve", *site.files(job={}), "--model", model("gated"), "--out", "out")
        wait_until(lambda: attempts(tmp_path))
        (tmp_path / "ledger.db").unlink()
        for process in (worker, solve):
            assert process.wait(60) == 2
            assert "was removed or moved while it was in use" in process.output()
            assert "Traceback" not in process.output()
        site.assert_no_process_left()
        assert not (tmp_path / "ledger.db").exists()


def test_a_local_worker_makes_no_ledger_in_place_of_its_parents(tmp_path):
    worker = LocalWorker(Settings(f"sqlite:///{tmp_path}/ledger.db", [], exit_when_idle=0))
    worker.follow()
    assert (worker.refused, list(tmp_path.iterdir())) == (True, [])
