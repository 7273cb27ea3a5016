"""The least that a queue in SQL can do: one synced statement to claim a job, and one to finish."""

import os
import sqlite3
import time

import psycopg

from benchmarks.peers import work


def connect(url):
    """Gives the connection, its mark for a parameter, and its way to pass over a locked row."""
    if url.startswith("postgresql"):
        return psycopg.connect(url, autocommit=True), "%s", "FOR UPDATE SKIP LOCKED"
    connection = sqlite3.connect(url.removeprefix("sqlite:///"), timeout=600, isolation_level=None)
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
    return connection, "?", ""


class Queue:
    def __init__(self, url):
        self.worker = [__name__]
        self._db, self._mark, _ = connect(url)
        self._db.execute("CREATE TABLE jobs (id INTEGER PRIMARY KEY, state TEXT, body TEXT)")
        self._db.execute("CREATE INDEX queued ON jobs (id) WHERE state = 'queued'")

    def fill(self, orders):
        self._db.execute("BEGIN")
        insert = f"INSERT INTO jobs VALUES ({self._mark}, 'queued', {self._mark})"
        self._db.cursor().executemany(insert, list(enumerate(orders)))
        self._db.execute("COMMIT")

    def done(self):
        return self._db.execute("SELECT count(*) FROM jobs WHERE state = 'done'").fetchone()[0]

    def close(self):
        self._db.close()


def serve():
    db, mark, skip_locked = connect(os.environ["PEERS_URL"])
    first = f"SELECT id FROM jobs WHERE state = 'queued' ORDER BY id LIMIT 1 {skip_locked}"
    claim = f"UPDATE jobs SET state = 'running' WHERE id = ({first}) RETURNING id, body"
    finish = f"UPDATE jobs SET state = 'done', body = {mark} WHERE id = {mark}"
    while True:
        for job, order in (claimed := db.execute(claim).fetchall()):
            db.execute(finish, (work.perform(order), job))
        if not claimed:
            time.sleep(0.1)


if __name__ == "__main__":
    serve()
