"""The rules for claims and grace periods, with real locks but no Java."""

import fcntl
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from typer.testing import CliRunner

from overnight.activemq import drain
from overnight.activemq.addresses import Target
from overnight.activemq.claims import Holder, claim
from overnight.activemq.drain import Drainer
from overnight.activemq.installation import Installation
from overnight.activemq.status import status
from overnight.activemq.stores import NOTE, Note, Store, stores_in
from overnight.cli.activemq import app
from overnight.core.errors import UsageError

HOLD = """
import fcntl, sys
file = open(sys.argv[1], "a")
fcntl.lockf(file, fcntl.LOCK_EX, int(sys.argv[2]))
print(flush=True)
input()
"""


@contextmanager
def locked(path, length=1):
    """By another process: a POSIX lock never stands in its own holder's way."""
    path.parent.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-S", "-c", HOLD, path, str(length)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        try:
            yield
        finally:
            holder.kill()


@pytest.fixture
def store(tmp_path):
    (tmp_path / "split-1/kahadb").mkdir(parents=True)
    (tmp_path / "split-1/kahadb/lock").touch()
    return Store(tmp_path / "split-1")


@pytest.fixture
def orphans_at(store):
    """Looks at the volume at a given second, with a grace of 60."""
    now = [0]
    drainer = Drainer(store.path.parent, Target([]), None, 60, clock=lambda: now[0])

    def look(second):
        now[0] = second
        return drainer.orphans_among([store])

    return look


def test_a_store_is_an_orphan_after_the_grace_and_no_sooner(store, orphans_at):
    assert [orphans_at(second) for second in (100, 159, 160)] == [[], [], [store]]


def test_the_grace_counts_from_a_brokers_last_write(store, orphans_at):
    os.utime(store.kahadb / "lock", (time.time() - 45,) * 2)
    assert [orphans_at(second) for second in (0, 10, 21)] == [[], [], [store]]


def test_once_waits_for_no_grace_unless_it_is_given_one(tmp_path, monkeypatch):
    monkeypatch.setattr(Installation, "find", lambda home: None)
    monkeypatch.setattr(drain.time, "sleep", lambda seconds: pytest.fail("it waited"))
    (tmp_path / "split-1").mkdir()
    result = CliRunner().invoke(
        app, ["drain", str(tmp_path), "--to", "tcp://127.0.0.1:9", "--once"]
    )
    assert (result.exit_code, stores_in(tmp_path)) == (0, [])


def test_a_lock_starts_the_grace_again(store, orphans_at):
    orphans_at(0)
    with locked(store.kahadb / "lock"):
        assert orphans_at(70) == []
    assert [orphans_at(second) for second in (71, 130, 131)] == [[], [], [store]]


def test_so_does_a_broker_that_came_and_went_between_two_looks(store, orphans_at):
    orphans_at(0)
    (store.kahadb / "lock").write_text("ActiveMQ writes the time here")
    assert [orphans_at(second) for second in (600, 659, 660)] == [[], [], [store]]


def test_a_store_that_a_drainer_left_needs_no_second_grace(store, orphans_at):
    store.write(Note(reasons=["a reason"], fingerprint=store.fingerprint()))
    assert orphans_at(0) == [store]


@pytest.mark.parametrize(
    "lock", ["split-1/kahadb/lock", "split-1/serverData/kahadb/lock", ".claims/split-1"]
)
def test_a_locked_store_cannot_be_claimed(tmp_path, store, lock):
    with locked(tmp_path / lock), claim(store, Holder.DRAINER) as free:
        assert not free
    with claim(store, Holder.DRAINER) as free:
        assert free


def test_a_claim_and_red_hats_start_up_script_exclude_each_other(store):
    with (store.path / "lock").open("w") as script:
        with claim(store, Holder.DRAINER), pytest.raises(BlockingIOError):
            fcntl.flock(script, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(script, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with claim(store, Holder.DRAINER) as free:
            assert not free


def test_status_lists_every_state_in_number_order(tmp_path):
    for name in ("split-10", "split-2", "split-1", "split-3", "split-x", "lost+found"):
        (tmp_path / name).mkdir()
    Store(tmp_path / "split-2").write(Note(messages=2000, moved=1200))
    Store(tmp_path / "split-3").write(Note(moved=1))
    (tmp_path / "split-10" / NOTE).write_text("{ torn")
    drained = Store(tmp_path / "split-3").set_aside().name

    with locked(tmp_path / "split-1/kahadb/lock"), locked(tmp_path / ".claims/split-2", 2):
        table = CliRunner().invoke(app, ["status", str(tmp_path)]).output
        document = json.loads(CliRunner().invoke(app, ["status", str(tmp_path), "--json"]).output)

    assert [line.split(maxsplit=2) for line in table.splitlines()] == [
        ["split-1", "live"],
        ["split-2", "draining", "1,200 of 2,000 messages moved"],
        ["split-10", "orphaned"],
        [drained, "drained", "1 message moved"],
    ]
    assert [store["moved"] for store in document["stores"]] == [0, 1200, 0, 1]


def test_reasons_lapse_once_another_broker_has_used_the_store(tmp_path, store):
    store.write(Note(reasons=["a reason"], fingerprint=store.fingerprint()))
    assert status(tmp_path)[0].detail == "not drained: a reason"
    (store.kahadb / "db-1.log").touch()
    assert status(tmp_path)[0].reasons == []


def test_setting_aside_never_replaces_an_earlier_store(tmp_path):
    for _ in range(3):
        (tmp_path / "split-1").mkdir()
        Store(tmp_path / "split-1").set_aside()
    assert len(status(tmp_path)) == 3
    assert stores_in(tmp_path) == []


@pytest.mark.parametrize("file", ["serverData/journal/activemq-data-1.amq", "kahadb/q/db-1.log"])
def test_another_kind_of_store_is_kept(tmp_path, file):
    (path := tmp_path / "split-1" / file).parent.mkdir(parents=True)
    path.touch()
    assert Store(tmp_path / "split-1").unknown_data() == [path.parent]


def test_a_store_that_cannot_be_written_does_not_hold_up_the_next(tmp_path):
    (tmp_path / "split-1" / f"{NOTE}.new").mkdir(parents=True)
    (tmp_path / "split-2").mkdir()
    assert Drainer(tmp_path, Target([]), None, 0).once() == [Store(tmp_path / "split-1")]
    assert [store.state for store in status(tmp_path)] == ["orphaned", "drained"]


def test_a_store_that_cannot_be_read_does_not_end_the_watch(tmp_path, monkeypatch):
    (tmp_path / "split-1/kahadb/lock").mkdir(parents=True)
    (tmp_path / "split-2").mkdir()
    said = []

    def say(line):
        said.append(line)
        if "drained in" in line:
            raise KeyboardInterrupt

    monkeypatch.setattr(drain, "try_target", lambda *_: None)
    with pytest.raises(KeyboardInterrupt):
        Drainer(tmp_path, Target([]), None, 0, say).watch()
    assert said[1].startswith("split-1: left alone while it cannot be read")
    assert stores_in(tmp_path) == [Store(tmp_path / "split-1")]


def test_a_directory_that_no_broker_used_is_set_aside(tmp_path):
    (tmp_path / "split-1").mkdir()
    assert Drainer(tmp_path, Target([]), None, 0).once() == []
    assert [store.state for store in status(tmp_path)] == ["drained"]


@pytest.mark.parametrize(
    ("place", "advice"),
    [("split-1", "holds the split-N"), ("nowhere", "not a directory"), ("data", "move it into")],
)
def test_a_wrong_directory_is_named(tmp_path, store, place, advice):
    (tmp_path / "data/kahadb").mkdir(parents=True)
    with pytest.raises(UsageError, match=advice):
        status(tmp_path / place)
