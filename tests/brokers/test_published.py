"""A worker that follows a published model, and takes its work from a broker."""

import pytest

import overnight
from tests.support.deployment import Deployment

pytestmark = [pytest.mark.broker, pytest.mark.parametrize("kind", ["sqs"])]

CODE = "import overnight\n@overnight.model(name='models.job')\ndef job(n): return {}\n"


def test_tickets_and_inline_requests_get_their_versions(tmp_path, url):
    def publish(expression):
        (tmp_path / "plan.py").write_text(CODE.format(expression))
        site.run("publish", "plan.py")

    with Deployment(tmp_path, url, f"sqlite:///{tmp_path}/l.db") as site, site.connect() as client:
        publish("n + 1")
        old = client.submit("models.job", [1, 2])
        publish("n + 10")
        worker = site.start("worker", "--follow", "models.job", "--slots", 1)
        assert old.results(120) == [2, 3]
        site.ask("job", 1)
        assert site.reply("job")["solution"] == 11
        publish("n + 100")
        site.ask("job", 1)
        assert site.reply("job")["solution"] == 101
        assert worker.poll() is None


def test_a_broker_alone_carries_no_code(tmp_path, url):
    (tmp_path / "plan.py").write_text(CODE.format("n"))
    with Deployment(tmp_path, url) as site, site.connect() as client:
        for command in (["publish", "plan.py"], ["worker", "--follow", "models.job"]):
            assert "a broker never carries code" in site.run(*command, status=2).stderr
        with pytest.raises(overnight.OvernightError, match="a broker never carries code"):
            client.publish(f"{tmp_path}/plan.py")
