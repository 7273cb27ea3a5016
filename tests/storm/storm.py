"""Jobs on real workers and servers, through random faults."""

import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from sqlalchemy import func, select

import overnight
from overnight.brokers import open_broker
from overnight.core.job import UNFINISHED
from overnight.ledger import schema
from tests.storm import checker, plan
from tests.storm.application import Application
from tests.storm.crew import Crew
from tests.storm.faults import Faults, Service
from tests.storm.history import stories_in
from tests.support.artemis import Artemis
from tests.support.postgres import Postgres
from tests.support.proxy import Proxy
from tests.support.site import Site
from tests.support.sqs import Sqs

# The ledger and the broker of each.
SET_UPS = {
    "sqlite": ("sqlite", None),
    "postgresql": ("postgresql", None),
    "postgresql-artemis": ("postgresql", Artemis),
    "postgresql-sqs": ("postgresql", Sqs),
    "stateless-artemis": (None, Artemis),
}
# With a broker: the share of jobs that another application sends, and of waves with a bad message.
INLINE_SHARE, WAVES_PER_UNREADABLE = 0.4, 5
# When nothing has moved for this long, what is left counts as stuck.
PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Report:
    wrong: list[str]
    states: Counter
    faults: Counter
    # Of the ledger's events.
    reasons: Counter
    replies: int
    dead_letters: int


class Storm:
    def __init__(self, set_up, folder, seed, *, break_tokens=False):
        self._ledger_kind, self._broker_kind = SET_UPS[set_up]
        self._folder, self._break_tokens = folder, break_tokens
        # One for each thread.
        self._dice, self._feeders_dice = random.Random(seed), random.Random(seed)
        self._services, self._application, self._accepted = {}, None, []

    def run(self, jobs, faults):
        with ExitStack() as stack:
            self._build(stack)
            waves = plan.waves(jobs, faults, self._faults.kinds, self._dice)
            wrong = self._rage(waves)
            for wave in waves:
                (self._folder / wave.anchor["gate"]).touch()
            self._wait_for_calm()
            wrong += [f"{count} {what} at the end" for what, count in self._left().items() if count]
            return self._judge(wrong + self._crew.stop())

    def _build(self, stack):
        site = stack.enter_context(Site(self._folder))
        db, broker, file = None, None, None
        if self._ledger_kind == "sqlite":
            db, file = site.db, self._folder / "ledger.db"
        elif self._ledger_kind:
            server = self._serve(stack, "database", Postgres())
            db = server.url(port=self._services["database"].proxy.port)
        if self._broker_kind:
            server = self._serve(stack, "broker", self._broker_kind(self._folder / "broker"))
            service = self._services["broker"]
            url = server.url + ("&visibility=4s" if self._broker_kind is Sqs else "")
            broker = url.replace(f":{server.port}", f":{service.proxy.port}")
            self._application = Application(stack.enter_context(open_broker(url)), service)
            if self._broker_kind is Sqs:
                service.before_restart = self._application.collect_before_wipe
                service.after_restart = self._application.repeat_unanswered
        del site.environment["OVERNIGHT_DB"]
        settings = {"OVERNIGHT_DB": db, "OVERNIGHT_BROKER": broker, "TMPDIR": str(self._folder)}
        site.environment |= {name: value for name, value in settings.items() if value}
        self._client = stack.enter_context(overnight.connect(db, broker=broker))
        self._crew = Crew(site, self._break_tokens)
        self._faults = Faults(self._crew, self._services, file, self._dice)
        stack.callback(self._faults.wait)

    def _serve(self, stack, name, server):
        stack.enter_context(server)
        self._services[name] = Service(server, stack.enter_context(Proxy(server.port)))
        return server

    def _rage(self, waves):
        """Each fault waits for its own wave, while the next is on its way or in the queue."""
        self._feed(0, waves[0])
        with ThreadPoolExecutor(1) as feeder:
            feeding = []
            for number, wave in enumerate(waves, 1):
                feeding += [
                    feeder.submit(self._feed, number, w) for w in waves[number : number + 1]
                ]
                if not self._meet(wave):
                    break
        for submission in feeding:
            submission.result()
        self._faults.wait()
        struck = self._faults.struck.total()
        return [] if struck == len(waves) else [f"work came to a halt after {struck} faults"]

    def _feed(self, number, wave):
        own = {plan.PLAIN: {}, plan.PARTITIONED: {}}
        for problem in wave.problems:
            if self._application and self._feeders_dice.random() < INLINE_SHARE:
                self._application.ask(problem)
            else:
                own[plan.model_of(problem)][problem["name"]] = problem
        for model, problems in own.items():
            self._client.submit(model, problems)
            self._accepted += problems
        if self._application and number % WAVES_PER_UNREADABLE == 0:
            self._application.send_unreadable()

    def _meet(self, wave):
        begun = self._folder / f"{wave.anchor['name']}.begun"
        give_up = time.monotonic() + PATIENCE_SECONDS
        self._tend(self._dice.uniform(0, 0.8))
        while not (begun.exists() and self._faults.strike(wave.fault)):
            if time.monotonic() > give_up:
                return False
            self._tend(0.1)
        (self._folder / wave.anchor["gate"]).touch()
        return True

    def _tend(self, seconds):
        # A worker that starts during an outage would only say so, and exit.
        if self._faults.servers_are_up:
            self._crew.replace()
        time.sleep(seconds)

    def _wait_for_calm(self):
        before, moved_at = None, time.monotonic()
        while any((left := self._left()).values()):
            if left != before:
                before, moved_at = left, time.monotonic()
            elif time.monotonic() > moved_at + PATIENCE_SECONDS:
                return
            self._tend(0.5)

    def _left(self):
        """Counted in the order in which work passes, so that nothing slips between the counts."""
        requests = self._application.waiting_requests() if self._application else 0
        unfinished = select(func.count()).where(schema.in_state(*UNFINISHED))
        unsent = select(func.count()).select_from(schema.outbox)
        return {
            "requests were in the queues": requests,
            "jobs were unfinished": self._client.ledger.read(lambda tx: tx.value(unfinished)),
            "messages were in the outbox": self._client.ledger.read(lambda tx: tx.value(unsent)),
            "requests had come since": self._application and self._application.waiting_requests(),
        }

    def _judge(self, wrong):
        stories, crashes = self._client.ledger.read(stories_in), self._faults.crashes
        endings = {story.name: story.events[-1].state for story in stories if not story.is_part}
        application, is_shared = self._application, self._ledger_kind is not None
        if is_shared:
            asked = application.requests if application else ()
            wrong += checker.check_ledger(stories, [*self._accepted, *asked], crashes)
        else:
            wrong += checker.check_mirror(stories, self._accepted, crashes)
        if application:
            application.collect()
            wrong += self._judge_messages(stories if is_shared else None, endings)
        return Report(
            wrong,
            Counter(endings.values()),
            self._faults.struck,
            Counter(event.reason for story in stories for event in story.events if is_shared),
            len(application.replies) if application else 0,
            len(application.dead_letters) if application else 0,
        )

    def _judge_messages(self, stories, endings):
        """Adds to `endings` the jobs that only their replies tell of."""
        sender = self._application
        yield from checker.check_replies(
            sender.requests, sender.replies, self._faults.crashes, stories
        )
        expected, tolerated = list(sender.unreadable.values()), []
        if stories is None:
            # A client repeats requests whose confirmation it missed, so theirs are not counted.
            tolerated = [name for name, state in endings.items() if state == "dead"]
            endings |= {r.correlation_id: json.loads(r.body)["state"] for r in sender.replies}
            expected += [m for name, m in sender.requests.items() if endings.get(name) == "dead"]
        yield from checker.check_dead_letters(
            sender.dead_letters, expected, tolerated, exactly_once=self._broker_kind is Artemis
        )
