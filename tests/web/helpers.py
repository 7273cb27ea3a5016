"""A server in this process, on a real port, with a worker that is only a name."""

import atexit
import json
import threading
from contextlib import contextmanager
from functools import cache

import httpx

from overnight.client.client import Client
from overnight.core.errors import JobError
from overnight.core.outcomes import Crashed, Solved
from overnight.core.run import Best, StoppedBy
from overnight.core.score import Grade
from overnight.ledger import open_ledger
from overnight.ledger.jobs import exchanges
from overnight.ledger.jobs.leases import Progress
from overnight.ledger.reads import listings
from overnight.ledger.scheduling.workers import Worker
from overnight.web.processes.pool import Pool
from overnight.web.server import Server, address_of, listen
from overnight.web.service import Service
from tests.support import models
from tests.support.basics import wait_until
from tests.web.models import SCRIPT, weigh

ECHO = models.echo.name
TOKEN = "a-token-of-some-length"
CRASH = Crashed(JobError("SlotCrashed", f"its slot crashed {SCRIPT}"))


class Web(httpx.Client):
    """A client of the server, and the hand that moves its jobs."""

    def __init__(self, service, address):
        super().__init__(base_url=address, trust_env=False, timeout=60)
        self.service, self.ledger, self.address = service, service.client.ledger, address

    def submit(self, *names, model="pack", **options):
        problems = {name: {"weights": [3, 4, 5]} for name in names or ["job"]}
        response = self.post("/api/batches", json={"model": model, "problems": problems, **options})
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def exchange(self, worker, *progress, versions=None, **options):
        """Unless it is given `versions`, the worker has those of the batches."""
        if versions is None:
            batches = self.ledger.read(listings.batches_after, None, 1000)
            versions = {batch.model: [batch.version] for batch in batches if batch.version}
        models = tuple(self.service.names_with_parts)
        worker = Worker(worker, 1, models, lease=600, versions=versions)
        return self.ledger.write(exchanges.exchange, worker, progress, beat=True, **options)

    def claim(self, worker="ann"):
        return self.exchange(worker, free=1).claims[0]

    def save(self, claim, taken=None, outcome=None, worker="ann", spent=1.0, **facts):
        best = None
        if taken is not None:
            grade = Grade.of(weigh(None, taken), maximize=True)
            best = Best(json.dumps(taken).encode(), grade, spent)
        progress = Progress(claim.lease, spent, 30.0, best, outcome=outcome, **facts)
        assert not self.exchange(worker, progress).lost

    def solve(self, taken, claim=None, **facts):
        self.save(claim or self.claim(), taken, Solved(StoppedBy.TIME), **facts)

    def kill_next_job(self):
        for _ in range(3):
            self.save(self.claim(), outcome=CRASH)

    def states(self, batch):
        return [job["state"] for job in self.get(f"/api/batches/{batch}").json()["jobs"]]


def ours(name):
    return f"tests.web.models:{name}"


@cache
def shared_processes(*offered):
    """Starting them takes a second, and they serve any ledger."""
    usual = ours("pack"), "tests.support.models:echo", "tests.support.models:whole", "elsewhere"
    atexit.register((processes := Pool(offered or usual)).close)
    return processes


@contextmanager
def serving(db, *offered, processes=None, **settings):
    ledger = open_ledger(db)
    with Client(ledger) as client, listen("127.0.0.1", 0) as port:
        ledger.retry_seconds = 1
        service = Service(client, processes or shared_processes(*offered), **settings)
        server = Server(service)
        thread = threading.Thread(target=server.run, args=[[port]], daemon=True)
        with Web(service, address_of(port)) as web:
            thread.start()
            wait_until(lambda: server.started or not thread.is_alive())
            try:
                yield web
            finally:
                server.should_exit = True
                thread.join()


def faults(response, status=422):
    """Each fault's cause, by its field."""
    assert response.status_code == status, response.text
    return {fault["field"]: fault["cause"] for fault in response.json()["faults"]}


def start_server(site, *options, port=0):
    """A real `overnight serve`, once it answers. `.address` is where."""
    process = site.start("serve", "--port", port, *options)
    wait_until(lambda: "Ledger:" in process.output() or process.poll() is not None, timeout=120)
    assert process.poll() is None, process.output()
    process.address = process.output().partition("Overnight is at ")[2].split()[0]
    return process
