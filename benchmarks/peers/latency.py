"""From submit to result on a warm worker that has been idle, and what its idling costs.

python -m benchmarks.peers.latency [QUEUE ...] [--idle 60] [--trials 7]
"""

import argparse
import statistics
import time
from collections import defaultdict
from contextlib import ExitStack

from benchmarks.peers import work
from benchmarks.peers.arena import SERVICES, Arena, cpu_seconds


def measure(arenas, idle, trials):
    """The queues idle together, and are called one at a time."""
    waits, idling = defaultdict(list), defaultdict(list)
    for _ in range(trials):
        before = [sum(map(cpu_seconds, arena.workers)) for arena in arenas]
        time.sleep(idle)
        for arena, spent in zip(arenas, before, strict=True):
            spent = sum(map(cpu_seconds, arena.workers)) - spent
            idling[arena.name].append(spent / work.WORKERS / idle)
        for arena in arenas:
            began = time.perf_counter()
            arena.queue.call(work.EMPTY)
            waits[arena.name].append(1000 * (time.perf_counter() - began))
            time.sleep(0.5)
    for name, times in waits.items():
        print(
            f"{name:22} {statistics.median(times):5.1f} ms ({min(times):.0f} to {max(times):.0f}),"
            f" an idle worker {statistics.mean(idling[name]):.2%} of a core"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queues", nargs="*", default=SERVICES, help=", ".join(SERVICES))
    parser.add_argument("--idle", type=float, default=60)
    parser.add_argument("--trials", type=int, default=7)
    options = parser.parse_args()
    with ExitStack() as stack:
        arenas = [stack.enter_context(Arena(name)) for name in options.queues]
        for arena in arenas:
            arena.warm_up()
            for _ in range(20):
                arena.queue.call(work.EMPTY)
        measure(arenas, options.idle, options.trials)
