"""The production checklist's own commands, run as they stand on its page."""

import os
import shlex
import sqlite3
import subprocess
from contextlib import closing

import overnight
from tests.support import manual
from tests.support.commands import run_here
from tests.support.postgres import PASSWORD, programs


def commands_with(program):
    """The lines of the backup, and those of the restore."""
    return [text.splitlines() for text in manual.blocks("production.md", "sh") if program in text]


def submit(db):
    with overnight.connect(db) as client:
        return client.submit("primes", [[7829]]).id


def assert_is_solved(db, batch):
    with overnight.connect(db, workers=1) as client:
        assert client.batch(batch).results() == [[7841]]


def test_a_sqlite_ledger_is_restored(tmp_path, monkeypatch):
    def run(line):
        match shlex.split(line):
            # Python has the same library, so the tests need not have its shell.
            case ["sqlite3", file, statement]:
                with closing(sqlite3.connect(file)) as connection:
                    return connection.execute(statement).fetchall()
            case words:
                return subprocess.run(words, check=True)

    monkeypatch.chdir(tmp_path)
    [backup], restore = commands_with("sqlite3")
    # While a connection is open, the latest changes are only in the -wal file.
    with overnight.connect():
        batch = submit(None)
        run(backup)
    for line in restore:
        run(line)
    assert_is_solved(None, batch)
    assert run("sqlite3 .overnight/ledger.db 'PRAGMA journal_mode'") == [("wal",)]


def test_a_postgresql_ledger_is_restored(tmp_path, postgres):
    postgres.query("CREATE DATABASE planning")
    batch = submit(postgres.url("planning"))
    login = {"PGHOST": "127.0.0.1", "PGPORT": str(postgres.port), "PGUSER": "overnight"}
    environment = os.environ | login | {"PGPASSWORD": PASSWORD}
    backup, restore = commands_with("ledger.dump")
    for program, *arguments in map(shlex.split, backup + restore):
        subprocess.run(
            [programs() / program, *arguments], cwd=tmp_path, env=environment, check=True
        )
    assert_is_solved(postgres.url("restored"), batch)


def test_pruning_spares_a_new_batch(site):
    batch = submit(site.db)
    [lines] = commands_with("overnight prune")
    for line in lines:
        assert run_here(site, *manual.arguments_of(line)).returncode == 0
    assert run_here(site, "status", batch).returncode == 0
