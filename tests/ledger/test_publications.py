"""Storing, listing and deleting published code, and what may be unpacked."""

import hashlib
import io
import json
import zipfile

import pytest
from sqlalchemy import func, select

import overnight
from overnight.core.errors import NotFound, UsageError
from overnight.ledger import publications
from overnight.ledger.schema import published_code
from overnight.versions import bundles
from overnight.versions.bundles import Bundle, File, Manifest

MANIFEST = Manifest("plan", "job", "plan.py", ["."], {})


@pytest.fixture
def client(db):
    with overnight.connect(db) as connected:
        yield connected


def publish(client, version, text=None):
    bundle = Bundle.of(MANIFEST, {"plan.py": File((text or version).encode())})
    return client.ledger.write(publications.publish, bundle, {"m": version}, {"plan.py": 1}, "me")


def versions(client):
    return [each.version for each in client.published("m")]


def stored(client):
    return client.ledger.read(lambda tx: tx.number(select(func.count(published_code.c.digest))))


def test_the_latest_is_current_and_a_batch_by_name_gets_it(client):
    for version in "1213":
        publish(client, version)
    assert [(p.version, p.is_current) for p in client.published()] == [
        ("3", True),
        ("1", False),
        ("2", False),
    ]
    keyed = client.submit("m", [1], key="k")
    client.publish("m", version="2")
    assert (keyed.record.version, client.submit("m", [1]).record.version) == ("3", "2")
    assert client.submit("m", [1], key="k").id == keyed.id
    assert client.submit("m", [1], any_version=True).record.version is None
    assert client.ledger.read(publications.queued_versions, "m") == ["", "2", "3"]


def test_replaced_files_of_one_version_can_be_had_back_by_their_digest(client):
    first = publish(client, "1", "first")
    publish(client, "1", "second")
    assert [each.is_replaced for each in client.published()] == [False, True]
    client.publish("m", version=first.digest[:10])
    assert [each.digest for each in client.ledger.read(publications.runnable, ["m"])] == [
        first.digest
    ]


def test_an_unknown_name_or_version_is_named(client):
    publish(client, "1")
    with pytest.raises(NotFound, match="no published model is named 'mm': did you mean 'm'"):
        client.publish("mm", version="1")
    with pytest.raises(NotFound, match="version 2 of m is not published"):
        client.unpublish("m", "2")


def test_a_version_that_an_unfinished_batch_needs_cannot_be_deleted(client):
    publish(client, "1")
    batch = client.submit("m", [1])
    publish(client, "2")
    for version in ("1", None):
        with pytest.raises(UsageError, match=f"batch {batch.id} still needs version 1"):
            client.unpublish("m", version)
    assert (client.unpublish("m", "2"), versions(client), stored(client)) == (1, ["1"], 1)
    batch.cancel()
    assert (client.unpublish("m", None), versions(client), stored(client)) == (1, [], 0)


def test_pruning_keeps_the_current_version_the_recent_ones_and_those_of_batches(client):
    from overnight.client.maintenance import prune

    publish(client, "1")
    publish(client, "2")
    batch = client.submit("m", [1])
    publish(client, "3")
    prune(client, 3600)
    assert versions(client) == ["3", "2", "1"]
    prune(client, 0)
    assert (versions(client), stored(client)) == (["3", "2"], 2)
    batch.cancel()
    prune(client, 0)
    assert (versions(client), stored(client)) == (["3"], 1)


def archive(files, compression=zipfile.ZIP_STORED, **manifest):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as zipped:
        zipped.writestr("manifest.json", json.dumps(vars(MANIFEST) | manifest))
        for name, data in files.items():
            zipped.writestr(name, data)
    return Bundle(hashlib.sha256(body := buffer.getvalue()).hexdigest(), body)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda at: archive({"code/a.py": "", "code/../out.py": ""}), "cannot name"),
        (lambda at: archive({f"code/{at}/out.py": ""}), "cannot name"),
        (lambda at: archive({f"{at}/out.py": ""}), "cannot name"),
        (lambda at: archive({}, file="../out.py"), "cannot name"),
        (lambda at: archive({}, roots=[str(at)]), "cannot name"),
        (lambda at: archive({}, surprise=1), "cannot be unpacked"),
        (lambda at: archive({"code/a": "0"}, zipfile.ZIP_DEFLATED), "compressed"),
        (lambda at: archive({"code/a": bytes(bundles.MAX_BYTES + 1)}), "at most"),
        (lambda at: archive({f"code/{n}": "" for n in range(bundles.MAX_FILES + 1)}), "at most"),
        (lambda at: Bundle(archive({}).digest, archive({"code/a": ""}).body), "digest is wrong"),
        (lambda at: Bundle(hashlib.sha256(b"x").hexdigest(), b"x"), "cannot be unpacked"),
    ],
)
def test_nothing_is_written_from_an_archive_that_breaks_a_rule(tmp_path, make, cause):
    with pytest.raises(UsageError, match=cause):
        make(tmp_path).unpack(tmp_path / "code")
    assert list(tmp_path.iterdir()) == []


def test_an_unfinished_batch_keeps_the_files_of_its_version(client):
    first, second = publish(client, "1", "first"), publish(client, "1", "second")
    batch = client.submit("m", [1])
    for change in (
        lambda: publish(client, "1", "third"),
        lambda: client.publish("m", version=first.digest[:10]),
        lambda: client.unpublish("m", second.digest[:10]),
    ):
        with pytest.raises(UsageError, match=f"batch {batch.id} "):
            change()
    assert publish(client, "1", "second").digest == client.published()[0].digest == second.digest
    client.ledger.write(publications.note_failure, second.digest, "it cannot be imported")
    publish(client, "1", "mended")
    batch.cancel()
    publish(client, "1", "third")
