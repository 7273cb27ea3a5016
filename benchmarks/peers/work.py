"""What a job does, whichever queue runs it. It leaves its traces in the folder `PEERS_FOLDER`."""

import asyncio
import os
import time
from pathlib import Path

EMPTY, GATE, MARK, SEARCH = "empty", "gate", "mark", "search"
WORKERS = 2
SEARCH_SECONDS = 60


def perform(order):
    if order == GATE:
        _wait_for_the_other_worker()
    elif order == MARK:
        _note("marks", time.time())
    elif order == SEARCH:
        end = time.monotonic() + SEARCH_SECONDS
        for _ in search():
            if time.monotonic() >= end:
                break
    return order


async def perform_async(order):
    """Only a long job pays for a thread, which it needs so that heartbeats go on."""
    return await asyncio.to_thread(perform, order) if order == SEARCH else perform(order)


def search():
    """Keeps a core busy for ever. Ten times a second it notes who it is and its CPU time."""
    began = time.process_time()
    while True:
        _note("search", os.getpid(), time.time(), time.process_time() - began)
        until = time.monotonic() + 0.1
        while time.monotonic() < until:
            sum(range(1000))
        yield


def notes(folder, name):
    path = Path(folder, name)
    lines = path.read_text().splitlines() if path.exists() else []
    return [[float(word) for word in line.split()] for line in lines]


def _wait_for_the_other_worker():
    _note("gates", os.getpid())
    while len({pid for (pid,) in notes(os.environ["PEERS_FOLDER"], "gates")}) < WORKERS:
        time.sleep(0.01)


def _note(name, *numbers):
    with Path(os.environ["PEERS_FOLDER"], name).open("a") as file:
        print(*numbers, file=file)
