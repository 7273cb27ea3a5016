"""A solve of 60 s whose worker is killed at 50 s: when the answer comes, and the CPU it took.

python -m benchmarks.peers.killed [QUEUE ...]
"""

import sys
import threading
import time

from benchmarks.peers import work
from benchmarks.peers.arena import SERVICES, Arena, family, kill
from tests.support.basics import wait_until

KILL_AT_SECONDS = 50


def kill_the_holder(arena):
    pid, began, _ = wait_until(lambda: arena.notes("search"))[0]
    time.sleep(began + KILL_AT_SECONDS - time.time())
    (holder,) = [w for w in arena.workers if pid in [process.pid for process in family(w)]]
    kill(holder)


def trial(name):
    with Arena(name) as arena:
        arena.warm_up(PEERS_RESCUE="yes")
        threading.Thread(target=kill_the_holder, args=[arena]).start()
        began = time.monotonic()
        arena.queue.call(work.SEARCH)
        took = time.monotonic() - began
        spent = {pid: seconds for pid, _, seconds in arena.notes("search")}
    assert len(spent) == 2, "the job did not move to the other worker"
    return took, sum(spent.values())


if __name__ == "__main__":
    for name in sys.argv[1:] or SERVICES:
        took, spent = trial(name)
        print(f"{name:22} answer after {took:.0f} s, {spent:.0f} s of CPU", flush=True)
