"""How busy the placement policy keeps a large cluster, in a simulation with no database.

python -m benchmarks.platform.placement [--workers 1000] [--jobs 100000] [--seed 0]

Three projects queue all their jobs at once. A job ends at a random moment in the last two thirds
of its time limit, and one in five has no limit that the policy could plan with.
"""

import argparse
import math
import random
import time

from overnight.core.sizes import ANY_CORES, Room, Size
from tests.support.simulated_cluster import Machine, SimulatedCluster, Work

GB = 2**30
ROOMS = [Room(8, 32 * GB), Room(8, 32 * GB), Room(16, 64 * GB), Room(32, 256 * GB)]
# Each size, with how common it is.
SIZES = [
    (Size(), 50),
    (Size(1, 4 * GB), 12),
    (Size(2, 8 * GB), 12),
    (Size(4, 8 * GB), 10),
    (Size(8, 24 * GB), 7),
    (Size(16, 60 * GB), 2),
    (Size(1, 24 * GB), 2),
    (Size(ANY_CORES), 4),
    (Size(4, 8 * GB, {"gurobi": 1}), 1),
]
POLL_SECONDS = 20.0


def mixed_work(count: int, seed: int) -> list[Work]:
    rng, work = random.Random(seed), []
    sizes, weights = zip(*SIZES, strict=True)
    for size in rng.choices(sizes, weights, k=count):
        limit = rng.choice([60, 300, 900, 1800])
        told = limit if rng.random() < 0.8 else math.inf
        work.append(Work(size, limit * rng.uniform(1 / 3, 1), told, rng.choice("abc")))
    return work


def busy_share(work: list[Work], cores: int, until: float) -> float:
    used = sum(w.given.cores * max(min(w.takes, until - w.began), 0) for w in work)
    return used / (cores * until)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workers", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    machines = [Machine(ROOMS[number % len(ROOMS)]) for number in range(options.workers)]
    cores, work = sum(each.whole.cores for each in machines), mixed_work(options.jobs, options.seed)
    began = time.process_time()
    licences = {"gurobi": max(options.workers // 10, 1)}
    SimulatedCluster(machines, work, licences, poll=POLL_SECONDS).run()
    print(f"{len(work):,} jobs on {len(machines):,} workers with {cores:,} cores", end=" ")
    print(f"({time.process_time() - began:.0f} s to simulate)")
    # From then on, the queue cannot fill the cluster whatever the policy.
    runs_dry = max(each.began for each in work if each.size == Size())
    last_start = max(each.began for each in work)
    last_end = max(each.began + each.takes for each in work)
    for name, until in (
        ("until the last one-core job starts", runs_dry),
        ("until the last job starts", last_start),
        ("until the last job ends", last_end),
    ):
        print(f"cores busy {name}, at {until / 60:.0f} min: {busy_share(work, cores, until):.1%}")
    for size, _ in SIZES:
        waits = [each.began for each in work if each.size == size]
        what = (
            "any cores" if size.cores == ANY_CORES else f"{size}{', a licence' * bool(size.needs)}"
        )
        print(f"mean wait with {what}: {sum(waits) / len(waits) / 60:.0f} min")


if __name__ == "__main__":
    main()
