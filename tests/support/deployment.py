"""A site whose processes use a broker, with a shared ledger or without one."""

import json

import overnight
from overnight.brokers import open_broker
from overnight.brokers.contract import BrokerAway, Message
from tests.support.basics import wait_until
from tests.support.site import Site


class Deployment(Site):
    """`ask` and `reply` play an application that knows only the queues and the message format."""

    def __init__(self, folder, url, db=None):
        super().__init__(folder, db)
        self.url, self.db = url, db
        self.environment |= {"OVERNIGHT_BROKER": url, "TMPDIR": str(folder)}
        if db is None:
            del self.environment["OVERNIGHT_DB"]
        self.broker = open_broker(url)

    def __exit__(self, *exception):
        super().__exit__(*exception)
        self.broker.close()

    def connect(self, **options):
        return overnight.connect(self.db, broker=self.url, **options)

    def queues(self, function):
        return self.broker.url.queues_of(f"models.{function}")

    def ask(self, function, problem, headers=None, **fields):
        queue = self.queues(function).requests
        body = json.dumps({"problem": problem, **fields}).encode()
        self.broker.declare(queue)
        self.broker.send(message := Message(queue, body, **headers or {}))
        return message

    def reply_message(self, function, queue=None):
        def receive():
            try:
                return self.broker.receive([queue or self.queues(function).replies], 1)
            except BrokerAway:
                return None

        delivery = wait_until(receive, timeout=120, what="a reply")
        self.broker.settle(delivery)
        return delivery.message

    def reply(self, function, queue=None):
        return json.loads(self.reply_message(function, queue).body)

    def assert_nothing_more(self, function, *workers):
        """Once the request is gone and the workers have left, no second reply can come."""
        requests, replies = self.queues(function)
        wait_until(lambda: self.broker.depth(requests) == 0, what="the request to be settled")
        for worker in workers:
            worker.terminate()
            assert worker.wait() == 0, worker.output()
        assert self.broker.receive([replies], 0) is None

    def go(self, name="all"):
        (self.folder / f"{name}.go").touch()
