"""PgQueuer on asyncpg and uvloop, with durable tables. A caller polls, as it stores no results."""

import asyncio
import os

import asyncpg
import uvloop
from pgqueuer import AsyncpgDriver, Queries, QueueManager

from benchmarks.peers import work


class Queue:
    def __init__(self, url):
        self.worker = [__name__]
        self._run = asyncio.Runner().run
        self._connection = self._run(asyncpg.connect(url))
        self._queries = Queries(AsyncpgDriver(self._connection))
        self._run(self._queries.install())

    def fill(self, orders):
        payloads = [order.encode() for order in orders]
        self._run(self._queries.enqueue(["perform"] * len(orders), payloads, [0] * len(orders)))

    def done(self):
        return self._value("SELECT count(*) FROM pgqueuer_log WHERE status = 'successful'")

    def call(self, order):
        (job,) = self._run(self._queries.enqueue("perform", order.encode()))
        while self._value("SELECT 1 FROM pgqueuer WHERE id = $1", job):
            self._run(asyncio.sleep(0.1 if order == work.SEARCH else 0.001))

    def close(self):
        self._run(self._connection.close())

    def _value(self, query, *values):
        return self._run(self._connection.fetchval(query, *values))


async def serve():
    manager = QueueManager(Queries(AsyncpgDriver(await asyncpg.connect(os.environ["PEERS_URL"]))))

    @manager.entrypoint("perform")
    async def perform(job):
        await work.perform_async(job.payload.decode())

    # It refuses to hold fewer than two jobs.
    await manager.run(batch_size=1, max_concurrent_tasks=2)


if __name__ == "__main__":
    uvloop.run(serve())
