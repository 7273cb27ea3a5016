"""Models that cost next to nothing, so that what is measured is the platform."""

import random
import threading
import time
from pathlib import Path

import overnight


@overnight.model
def empty(number: int) -> int:
    return number


@overnight.model(maximize=lambda trace, seconds: seconds)
def searcher(trace: str, run: overnight.Run) -> float:
    """Its solution is the seconds of search behind it, so repeated search can be read off."""
    searched = run.resume_from or 0.0
    with Path(trace).open("a", buffering=1) as file:
        while not run.should_stop():
            print(run.attempt, time.time(), searched, file=file)
            time.sleep(0.02)
            searched += 0.02
            if run.report_due():
                run.report(searched)
    return searched


@overnight.model(maximize=lambda number, seconds: seconds)
def sleeper(number: int, run: overnight.Run) -> float:
    """Sleeps through its share of a deadline, with a better solution every five seconds."""
    stopped = threading.Event()
    run.on_stop(stopped.set)
    run.report(run.time_spent)
    while not stopped.wait(5):
        run.report(run.time_spent)
    return run.time_spent


def count_up(size: int) -> range:
    return range(size)


def add_up(size: int, numbers: list[int]) -> int:
    return sum(numbers)


fan = overnight.partitioned("fan", split=count_up, solve=empty, merge=add_up)


@overnight.model
def mirror(text: str) -> str:
    return text[::-1]


def make_bulk(parts: int) -> list[str]:
    return [random.randbytes(250_000).hex() for _ in range(parts)]


def weigh(parts: int, texts: list[str]) -> int:
    return sum(map(len, texts))


bulky = overnight.partitioned("bulky", split=make_bulk, solve=mirror, merge=weigh)
