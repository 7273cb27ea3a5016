"""Overnight, with its defaults."""

import overnight
from benchmarks.peers import work
from overnight.ledger.reads import statistics


@overnight.model(name="perform")
def perform(order: str, run: overnight.Run) -> str | int:
    if order != work.SEARCH:
        return work.perform(order)
    for steps, _ in enumerate(work.search(), run.resume_from or 0):
        run.report(steps)
        if run.should_stop():
            break
    return steps


class Queue:
    def __init__(self, url):
        self.worker = ["overnight", "worker", "--model", f"{__name__}:perform", "--slots", "1"]
        self._client = overnight.connect(url)

    def fill(self, orders):
        self._batch = self._client.submit("perform", orders)

    def done(self):
        return self._client.ledger.read(statistics.batch_counts, self._batch.record).states.get(
            "done", 0
        )

    def call(self, order):
        self._client.submit("perform", [order], time=work.SEARCH_SECONDS).results()

    def close(self):
        self._client.close()
