"""Models that take cores, memory and licences. They are steered like those in `models.py`."""

import fcntl
import os
import time
from pathlib import Path

import overnight

SEATS = 2
_seat = None


def _work(problem, run):
    Path(f"{problem['name']}.began").write_text(str(run.cores))
    while not any(Path(f"{name}.go").exists() for name in (problem["name"], "all")):
        time.sleep(0.02)
    return {"cores": run.cores} | {k: v for k, v in os.environ.items() if k.endswith("_THREADS")}


@overnight.model
def plain(problem: dict, run) -> dict:
    return _work(problem, run)


@overnight.model(cores=3)
def wide(problem: dict, run) -> dict:
    return _work(problem, run)


@overnight.model(cores="any")
def threaded(problem: dict, run) -> list:
    import numba

    _work(problem, run)
    return [run.cores, numba.get_num_threads()]


@overnight.model(memory="200M")
def hungry(megabytes: int) -> int:
    return len(b"x" * megabytes * 2**20)


@overnight.model(needs={"Gurobi": 1}, maximize=lambda problem, solution: solution)
def licensed(seconds: float, run) -> int:
    """Plays a licence server too: a seat is a lock on a file, held until its process ends."""
    global _seat
    for number in range(SEATS if _seat is None else 0):
        descriptor = os.open(f"seat-{number}", os.O_CREAT | os.O_WRONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
        else:
            _seat = descriptor
            Path(f"seat-{number}").write_text(str(os.getpid()))
            break
    if _seat is None:
        Path("refused").touch()
    # Always better, so that no number of crashes makes the job dead.
    run.report(time.time_ns() // 10**6)
    until = time.monotonic() + seconds
    while time.monotonic() < until and not Path("all.go").exists():
        time.sleep(0.02)
    return time.time_ns() // 10**6
