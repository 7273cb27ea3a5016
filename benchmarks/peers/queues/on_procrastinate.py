"""Procrastinate. It stores no results, so a caller polls the job's status."""

import asyncio
import os
import time

import procrastinate
from procrastinate.jobs import Status

from benchmarks.peers import work

RESCUE_SECONDS = 1


class Queue:
    def __init__(self, url):
        self.worker = [__name__]
        connector = procrastinate.SyncPsycopgConnector(conninfo=url, min_size=1)
        self._app = procrastinate.App(connector=connector).open()
        self._app.schema_manager.apply_schema()

    def fill(self, orders):
        self._app.configure_task("perform").batch_defer(*({"order": order} for order in orders))

    def done(self):
        return sum(queue["succeeded"] for queue in self._app.job_manager.list_queues())

    def call(self, order):
        job = self._app.configure_task("perform").defer(order=order)
        while self._app.job_manager.get_job_status(job) is not Status.SUCCEEDED:
            time.sleep(0.1 if order == work.SEARCH else 0.001)

    def close(self):
        self._app.close()


async def serve():
    connector = procrastinate.PsycopgConnector(conninfo=os.environ["PEERS_URL"])
    app = procrastinate.App(connector=connector)

    @app.task(name="perform")
    async def perform(order):
        return await work.perform_async(order)

    async def rescue():
        """Procrastinate leaves this to its users. Without it, a killed job never comes back."""
        while os.environ.get("PEERS_RESCUE"):
            for job in await app.job_manager.get_stalled_jobs():
                await app.job_manager.retry_job(job)
            await asyncio.sleep(RESCUE_SECONDS)

    async with app.open_async():
        await asyncio.gather(app.run_worker_async(concurrency=1), rescue())


if __name__ == "__main__":
    asyncio.run(serve())
