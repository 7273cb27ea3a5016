"""Celery on Redis, with late acknowledgement and no prefetch. It stores each result."""

import gc
import os

import celery

from benchmarks.peers import work

app = celery.Celery(broker=os.environ.get("PEERS_URL"), backend=os.environ.get("PEERS_URL"))
app.conf.update(
    task_acks_late=True,
    task_reject_on_worker_lost=True,
    worker_prefetch_multiplier=1,
    # By default a killed job comes back after an hour. Any less than a job's length runs it twice.
    broker_transport_options={"visibility_timeout": work.SEARCH_SECONDS + 10},
)
perform = app.task(work.perform, name="perform")


class Queue:
    pool = "prefork"

    def __init__(self, url):
        self.worker = ["celery", "-A", __name__, "worker", "--concurrency=1", f"--pool={self.pool}"]
        self.worker += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        self._app = celery.Celery(broker=url, backend=url, set_as_current=False)

    def fill(self, orders):
        with self._app.producer_or_acquire() as producer:
            for order in orders:
                # This keeps only the sender from listening for the result. The worker stores it.
                self._app.amqp.send_task_message(
                    producer,
                    "perform",
                    self._app.amqp.as_task_v2(celery.uuid(), "perform", [order]),
                )

    def done(self):
        return len(self._app.backend.client.keys("celery-task-meta-*"))

    def call(self, order):
        self._app.send_task("perform", [order]).get()

    def close(self):
        # A result that is collected after Redis has gone tries to reconnect.
        gc.collect()
        self._app.close()


class SoloQueue(Queue):
    """The job runs in the worker's own process, which is quicker and survives no crash."""

    pool = "solo"
