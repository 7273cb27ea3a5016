"""One job and its process: what it leaves behind, its children, and its large documents."""

import pytest

import overnight
from overnight.ledger.reads import queries
from tests.support.basics import wait_until
from tests.support.models import attempts

LEAKS = """\
import decimal, os, signal, subprocess, sys, tempfile, threading, time, warnings
import numpy, overnight

@overnight.model
def job(change: str) -> list:
    seen = [
        os.getcwd(), os.environ.get("LEAK"), "leak" in sys.path, decimal.getcontext().prec,
        signal.getsignal(signal.SIGALRM), signal.alarm(0), threading.active_count(),
        numpy.geterr()["divide"], sys.stdout.closed, warnings.filters[0][0] == "error",
    ]
    exec(change)
    return [os.getpid(), seen]
"""
CHANGES = [
    "os.environ['LEAK'] = '1'",
    "sys.path.append('leak')",
    "decimal.getcontext().prec = 3",
    "signal.signal(signal.SIGALRM, signal.SIG_IGN)",
    "signal.alarm(600)",
    "threading.Thread(target=time.sleep, args=[600]).start()",
    "subprocess.Popen(['sleep', '600'])",
    "numpy.seterr(divide='raise')",
    "sys.stdout.close()",
    "warnings.simplefilter('error')",
]
ISLANDS = """\
import multiprocessing, os, sys, time, overnight

def search(run, cost, size):
    run.report([cost] * size)
    while not run.should_stop():
        time.sleep(0.01)

@overnight.model(minimize=lambda problem, plan: plan[0])
def islands(problem: dict, run) -> list[int]:
    if problem.get("bare"):
        if not (child := os.fork()):
            run.report([30])
            sys.exit()
        os.waitpid(child, 0)
        return [999]
    context = multiprocessing.get_context(problem.get("method", "fork"))
    size = problem["size"]
    children = [context.Process(target=search, args=(run, cost, size)) for cost in (80, 30, 50)]
    for child in children:
        child.start()
    for child in children:
        child.join()
"""
LARGE = """\
import overnight

@overnight.model(maximize=lambda text, longer: len(longer))
def lengthen(text: str, run) -> str:
    if run.attempt == 1 and text.startswith("0"):
        run.report(text + "?")
        __import__("os")._exit(1)
    return (run.resume_from or text) + "!"

def split(text: str) -> list[str]:
    return [f"{n}{text}" for n in range(3)]

def merge(text: str, parts: list[str]) -> list:
    return [[part[0], part[-2:], len(part)] for part in parts]

whole = overnight.partitioned("large", split=split, solve=lengthen, merge=merge)
"""


def work(site, code, function):
    (site.folder / "plan.py").write_text(code)
    site.start("worker", "--model", f"plan.py:{function}", "--slots", 1)


def test_nothing_that_a_job_changes_in_its_process_reaches_the_next(site, client):
    gone = "with tempfile.TemporaryDirectory() as folder: os.chdir(folder)"
    batch = client.submit("plan.job", ["pass", gone, *CHANGES, "pass"])
    work(site, LEAKS, "job")
    processes, seen = zip(*batch.results(), strict=True)
    assert seen[0][0] == str(site.folder)
    assert list(seen) == [seen[0]] * len(seen)
    # A change of folder is undone. Any other costs the slot.
    assert (len(set(processes[:3])), len(set(processes))) == (1, len(CHANGES) + 1)


def test_forked_children_report_to_their_job_and_hear_it_stop(site, client):
    work(site, ISLANDS, "islands")
    for size in (1, 100_000):
        (job,) = client.submit("plan.islands", [{"size": size}], target=30, time="10m")
        assert (job.result(), job.stopped_by, job.attempts) == ([30] * size, "target", 1)
    (job,) = client.submit("plan.islands", [{"size": 1}], time="10m")
    wait_until(lambda: job.score == 30)
    job.stop()
    assert (job.result(), job.stopped_by) == ([30], "stop")
    assert client.submit("plan.islands", [{"bare": True}] * 2).results() == [[30], [30]]


def test_a_run_that_is_sent_to_another_process_fails_with_advice(site, client):
    work(site, ISLANDS, "islands")
    with pytest.raises(overnight.JobFailed, match="a run cannot be sent to another process"):
        client.submit("plan.islands", [{"size": 1, "method": "spawn"}]).results()


def test_what_is_returned_wins_a_tie_with_what_was_reported(site, client):
    code = (
        "import time, overnight\n"
        "@overnight.model(minimize=lambda seconds, plan: plan['cost'])\n"
        "def prove(seconds, run):\n"
        "    run.report({'cost': 10, 'status': 'FEASIBLE'})\n"
        "    time.sleep(seconds)\n"
        "    return {'cost': 10, 'status': 'OPTIMAL'}\n"
    )
    work(site, code, "prove")
    # The second lasts until its report has been saved.
    results = client.submit("plan.prove", [0, 1]).results()
    assert [result["status"] for result in results] == ["OPTIMAL"] * 2


def test_large_problems_parts_and_bests_come_through_whole(any_site):
    size = 3_000_000
    with overnight.connect(any_site.db) as client:
        batch = client.submit("large", ["x" * size] * 2)
        work(any_site, LARGE, "whole")
        merged = [["0", "?!", size + 3], ["1", "x!", size + 2], ["2", "x!", size + 2]]
        assert batch.results() == [merged, merged]


@pytest.mark.parametrize("urgency", [{"by": "10m"}, {"priority": 1}], ids=str)
def test_a_nights_job_gives_way_to_an_urgent_one_and_then_goes_on(any_site, urgency):
    with overnight.connect(any_site.db) as client:
        (night,) = client.submit("models.climb", [{"name": "night", "top": 3}], by="8h")
        any_site.worker("climb")
        wait_until(lambda: night.score == 3)
        (any_site.folder / "urgent.go").touch()
        assert client.submit("models.climb", [{"name": "urgent"}], **urgency).results() == [0]
        wait_until(lambda: len(attempts(any_site.folder, "night")) == 2)
        assert attempts(any_site.folder, "night")[1]["resume_from"] == 3
        reasons = [event.reason for event in client.ledger.read(queries.history, night.id)]
        assert reasons == ["submitted", "claimed", "parked", "claimed"]


def test_a_slot_that_sends_a_pickle_is_killed_and_the_worker_goes_on(site, client):
    code = """\
import gc, pickle, time, overnight
from overnight.worker.slot.channel import Channel

class Writes:
    def __reduce__(self):
        return open, ("ran", "w")

@overnight.model
def job(garble: bool) -> int:
    if garble:
        [channel] = [each for each in gc.get_objects() if type(each) is Channel]
        data = pickle.dumps(Writes())
        channel._socket.sendall(len(data).to_bytes(8) + data)
        time.sleep(60)
    return 1
"""
    bad, good = client.submit("plan.job", [True, False])
    work(site, code, "job")
    assert good.result() == 1
    with pytest.raises(overnight.JobFailed, match="a message that cannot be read"):
        bad.result()
    assert not (site.folder / "ran").exists()
