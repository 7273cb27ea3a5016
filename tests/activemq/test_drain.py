"""What a drain moves, and what it survives."""

import shutil
import signal

import pytest

from overnight.activemq.status import status
from overnight.activemq.stores import Store
from overnight.brokers import open_broker
from tests.activemq.harness import ids_of, states
from tests.support.basics import free_port, wait_until

pytestmark = pytest.mark.activemq


@pytest.mark.parametrize("layout", ["split-1", "split-1/serverData"])
def test_every_queue_moves_exactly_as_it_was(overnight, stock, volume, target, layout):
    old = stock.start(volume / layout)
    headers = {"correlation": "c-7", "type": "plan", "reply_to": "answers", "life_millis": 10**9}
    properties = {"text": "Zoë", "small": 7, "large": 2**40, "real": 0.5, "flag": True}
    stock.send(old, "jobs", ["Größe ✓", {"k": 1}, [0, 1, -1], ""], properties=properties, **headers)
    stock.send(old, "jobs", ["urgent"], priority=9)
    stock.send(old, "odd name/ü", ["x" * 3_000_000, "after the large one"], priority=0)
    stock.send(old, "expiring", ["dead"], life_millis=1)
    wait_until(lambda: not stock.browse(old, "expiring") and stock.browse(old, "ActiveMQ.DLQ"))
    before = {queue: stock.browse(old, queue) for queue in ("jobs", "odd name/ü", "ActiveMQ.DLQ")}
    stock.stop(old)
    files = {path.relative_to(volume / "split-1") for path in volume.rglob("db-*.log")}
    # In the C locale Java once drained a new, empty "st?res", and the full store was set aside.
    volume = overnight.volume = volume.rename(volume.with_name("störes"))

    assert "8 messages moved" in overnight.drain(target, "--once", LC_ALL="C").ends(0)

    assert {queue: stock.browse(target, queue) for queue in before} == before
    [aside] = volume.glob("drained-split-1-*")
    assert states(volume) == {aside.name: "drained"}
    assert files <= {path.relative_to(aside) for path in aside.rglob("*")}


def test_a_message_can_go_back_to_the_broker_that_forwarded_it(overnight, stock, volume, tmp_path):
    # A broker remembers the ids that it has seen, and by default discards one that comes again.
    old = stock.start(volume / "split-1")
    first = stock.start(tmp_path / "first", forward_to=old, queue="jobs")
    sent = stock.send(first, "jobs", "abc")
    wait_until(lambda: stock.depth(old, "jobs") == 3 and stock.depth(first, "jobs") == 0)
    stock.stop(old)

    overnight.drain(first, "--once").ends(0)

    assert ids_of(stock.browse(first, "jobs")) == sent


def test_5000_messages_survive_three_kills(overnight, stock, volume, tmp_path):
    sent = stock.orphan(volume / "split-1", 5000)
    # The target holds about 900, so each kill finds the drain under way, however fast it is.
    target = stock.start(tmp_path / "target", queue_bytes=1 << 20)
    arrived = []
    for victim in ("python", "java", "python"):
        drainer = overnight.drain(target, "--once")
        drainer.says("draining")
        arrived += stock.take(target, "jobs", 1100)
        if victim == "java":
            drainer.java()[0].kill()
            assert "killed by signal 9" in drainer.ends(1)
        drainer.kill()
        assert states(volume) == {"split-1": "orphaned"}

    drainer = overnight.drain(target, "--once")
    while drainer.process.poll() is None or stock.depth(target, "jobs"):
        arrived += stock.take(target, "jobs", min(stock.depth(target, "jobs"), 200))
    drainer.ends(0)

    assert {(each["id"], each["body"]) for each in arrived} == {
        (id_, str(number)) for number, id_ in enumerate(sent)
    }


def test_two_drainers_move_each_message_once(overnight, stock, volume, target):
    sent = [id_ for n in (1, 2, 3) for id_ in stock.orphan(volume / f"split-{n}", 600)]

    drainers = [overnight.drain(target, "--once", grace="1s") for _ in range(2)]

    assert sum(drainer.ends(0).count("600 messages moved; renamed") for drainer in drainers) == 3
    assert stock.depth(target, "jobs") == len(sent)
    assert sorted(ids_of(stock.take(target, "jobs", len(sent)))) == sorted(sent)
    assert list(states(volume).values()) == ["drained"] * 3


def test_it_waits_for_a_target_that_is_away_and_keeps_brokers_off(
    overnight, stock, volume, tmp_path
):
    sent = stock.orphan(volume / "split-1", 10)
    nowhere, later = (f"tcp://127.0.0.1:{free_port()}" for _ in range(2))
    drainer = overnight.drain(f"failover:({nowhere},{later})", "--once")
    drainer.says("waiting: .* is away")
    [store] = status(volume)
    assert (store.state, store.moved) == ("draining", 0)
    assert "0 of 10 messages moved; waiting" in store.detail

    assert overnight.start().ready().store == "split-2"
    assert "another drainer has it" in overnight.drain(later, "--once").ends(0)

    stock.start(tmp_path / "target", later)
    drainer.ends(0)
    assert ids_of(stock.browse(later, "jobs")) == sent


@pytest.mark.parametrize("fail_when_full", [False, True])
def test_it_waits_for_a_target_that_is_full(overnight, stock, volume, tmp_path, fail_when_full):
    sent = stock.orphan(volume / "split-1", 300)
    # Smaller than one batch, which could then never commit.
    target = stock.start(tmp_path / "target", queue_bytes=100_000, fail_when_full=fail_when_full)
    drainer = overnight.drain(target, "--once")
    drainer.says("waiting: .* is full")

    assert ids_of(stock.take(target, "jobs", 300)) == sent
    drainer.ends(0)


def test_a_target_killed_mid_drain_loses_nothing(overnight, stock, volume):
    live = overnight.start(port=(port := free_port())).ready()
    sent = stock.orphan(volume / "split-2", 3000)
    drainer = overnight.drain(live.url, "--once")
    wait_until(lambda: Store(volume / "split-2").note().moved or not (volume / "split-2").exists())
    live.kill()

    assert overnight.start(port=port).ready().store == "split-1"
    drainer.ends(0)
    assert set(ids_of(stock.take(live.url, "jobs", 3000))) == set(sent)


def test_our_brokers_drop_a_repeat(overnight, stock, volume):
    live = overnight.start().ready()
    sent = stock.orphan(volume / "split-2", 300)
    shutil.copytree(volume / "split-2", volume / "split-3")

    overnight.drain(live.url, "--once").ends(0)

    assert ids_of(stock.take(live.url, "jobs", 300)) == sent
    with open_broker(live.amqp) as broker:
        wait_until(lambda: broker.depth("jobs") == 0, what="the depth to show no repeat")
        assert broker.dead_letters() == []


def test_sigterm_leaves_the_store_for_the_next_run(overnight, stock, volume):
    stock.orphan(volume / "split-1", 1)
    drainer = overnight.drain(f"tcp://127.0.0.1:{free_port()}", "--once")
    drainer.says("waiting")
    drainer.process.send_signal(signal.SIGTERM)
    assert "The same command continues" in drainer.ends(1)
    assert states(volume) == {"split-1": "orphaned"}
