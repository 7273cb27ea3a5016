"""What a worker does for its host. tests/kubernetes has the deletion cost on a real API server."""

import json
import os
import time

import httpx
import pytest

from overnight.brokers.url import BrokerUrl
from overnight.worker import hosting
from overnight.worker.hosting.liveness import STALL_SECONDS, Liveness
from tests.support.basics import free_port, wait_until
from tests.support.models import attempts
from tests.support.site import Site, model


def probe(port, path="/healthz"):
    return httpx.get(f"http://127.0.0.1:{port}{path}", trust_env=False, timeout=60).status_code


def test_a_hosted_worker_answers_probes_logs_json_and_works_without_its_api_server(site):
    port = free_port()
    site.environment |= {
        "OVERNIGHT_LOG_FORMAT": "json",
        "OVERNIGHT_LIVENESS": f"[127.0.0.1]:{port}",
        "OVERNIGHT_POD": "pod-1",
        "OVERNIGHT_SERVICE_ACCOUNT_DIR": str(site.folder),
        "KUBERNETES_SERVICE_HOST": "127.0.0.1",
        "KUBERNETES_SERVICE_PORT": str(free_port()),
    }
    batch = site.submit("double", job=2)
    worker = site.worker("double", lease="30s")
    wait_until(lambda: "job.solved" in worker.output())
    assert probe(port) == 200
    worker.terminate()
    assert worker.wait() == 0
    entries = [json.loads(line) for line in worker.output().splitlines()]
    assert [e["job"] for e in entries if e["event"] == "job.solved"] == [f"{batch}-1"]
    assert [e["level"] for e in entries if e["event"] == "pod.unmarked"] == ["warning"]


def test_the_probe_stays_green_while_postgresql_is_frozen(tmp_path, postgres):
    program = (
        "from overnight.worker.hosting import liveness; liveness.STALL_SECONDS = 2;"
        "from overnight.cli import main; main()"
    )
    with Site(tmp_path, postgres.emptied()) as site:
        site.environment["OVERNIGHT_LIVENESS"] = str(port := free_port())
        batch = site.submit("gated", job={})
        site.start("worker", "--model", model("gated"), program=("-c", program))
        wait_until(lambda: attempts(tmp_path))
        with postgres.frozen():
            time.sleep(3)
            assert probe(port) == 200
        (tmp_path / "all.go").touch()
        site.run("wait", batch)
        assert len(attempts(tmp_path)) == 1


def test_the_probe_fails_only_once_a_loop_that_has_turned_stalls():
    now, port = 0, free_port()
    liveness = Liveness(lambda: now)
    with liveness.serve("127.0.0.1", port) as server:
        now = 10 * STALL_SECONDS
        assert (probe(port), probe(port, "/other")) == (200, 404)
        liveness(0)
        now += STALL_SECONDS + 1
        assert probe(port) == 503
        liveness(1)
        assert probe(port) == 200
        server.shutdown()


def test_a_raw_login_reaches_the_url_and_leaves_the_environment(monkeypatch):
    monkeypatch.setenv(hosting.BROKER_USER, "a:b")
    monkeypatch.setenv(hosting.BROKER_PASSWORD, "p%41@/?#é")
    url = BrokerUrl.read(hosting.with_login("amqp://mq?requests=q"))
    assert (url.user, url.password, url.options) == ("a:b", "p%41@/?#é", {"requests": "q"})
    assert hosting.BROKER_PASSWORD not in os.environ


@pytest.mark.parametrize(
    ("variable", "value"), [("OVERNIGHT_LOG_FORMAT", "xml"), ("OVERNIGHT_LIVENESS", "99999")]
)
def test_a_bad_setting_is_named(site, variable, value):
    site.environment[variable] = value
    assert f"error: {variable} must be" in site.run("worker", status=2).stderr
