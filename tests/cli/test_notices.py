"""What someone who waits is told."""

import overnight
from overnight.cli.shared.terminal import say_on_stderr
from overnight.client.notices import PREPARING, delay_notices
from tests.support.basics import wait_until

SLOW_TO_PREPARE = """
import pathlib, time, overnight

def prepare(problem):
    while not pathlib.Path("go").exists():
        time.sleep(0.05)

@overnight.model(prepare=prepare)
def slow(problem: int) -> int:
    return problem
"""


def test_a_model_that_is_long_in_preparing_is_mentioned_once(site, capsys):
    (site.folder / "slow.py").write_text(SLOW_TO_PREPARE)
    with overnight.connect(site.db) as client:
        batch = client.submit("slow.slow", [1])
        site.start("worker", "--model", "slow.py", "--slots", 1)
        wait_until(lambda: batch.jobs[0].state == "running")
        notices, said = delay_notices(client, batch.id, say_on_stderr), []
        for _ in range(3):
            notices.check(give_up=0)
            said.append(capsys.readouterr().err.strip())
    assert said == ["", PREPARING, ""]
