"""Empty jobs a second, from a full queue.

python -m benchmarks.peers.throughput [QUEUE ...] [--jobs 3000] [--rounds 5]
"""

import argparse
import statistics

from benchmarks.peers import work
from benchmarks.peers.arena import GATES, QUEUES, Arena
from tests.support.basics import wait_until

WARMING_JOBS = 200


def rate(name, jobs):
    """Two jobs note the time, so that no queue is watched while it is timed."""
    orders = [*GATES, *[work.EMPTY] * WARMING_JOBS, work.MARK, *[work.EMPTY] * jobs, work.MARK]
    with Arena(name) as arena:
        arena.queue.fill(orders)
        arena.start_workers()
        wait_until(lambda: len(arena.notes("marks")) == 2, timeout=3600)
        wait_until(lambda: arena.queue.done() == len(orders))
        (first,), (last,) = arena.notes("marks")
    return (jobs + 1) / (last - first)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queues", nargs="*", default=QUEUES, help=", ".join(QUEUES))
    parser.add_argument("--jobs", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    # The queues take turns, so that a slow minute of the machine's falls on all of them.
    rounds = [[rate(name, options.jobs) for name in options.queues] for _ in range(options.rounds)]
    for name, *rates in zip(options.queues, *rounds, strict=True):
        print(f"{name:22} {statistics.median(rates):6.0f}  ({min(rates):.0f} to {max(rates):.0f})")
