"""After kill -9 of a worker: how soon another is solving its job, and how much search is repeated.

python -m benchmarks.platform.recovery [TRIALS]
"""

import sys
import time

import psutil

from benchmarks.platform.harness import MODELS, running_workers, scratch_client


def trial(kill_after):
    with (
        scratch_client() as (client, folder),
        running_workers(client, f"{MODELS}:searcher", 2) as processes,
    ):
        trace = folder / "trace"
        (job,) = client.submit("bench_models.searcher", [str(trace)], time="1h")
        while not trace.exists():
            time.sleep(0.05)
        time.sleep(kill_after)
        for process in processes:
            slots = psutil.Process(process.pid).children(recursive=True)
            if any(file.path == str(trace) for slot in slots for file in slot.open_files()):
                process.kill()
        killed_at = time.time()
        while "\n2 " not in trace.read_text():
            time.sleep(0.2)
        job.cancel()
        steps = [[float(word) for word in line.split()] for line in trace.read_text().splitlines()]
    reached = max(searched for attempt, _, searched in steps if attempt == 1)
    _, resumed_at, resumed_from = next(step for step in steps if step[0] == 2)
    return resumed_at - killed_at, reached - resumed_from


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 6
    # The kills fall evenly across the two seconds between heartbeats.
    results = [trial(2 + 2 * number / trials) for number in range(trials)]
    for label, values in zip(
        ("resumed after", "search repeated"), zip(*results, strict=True), strict=True
    ):
        print(f"{label}: {min(values):.1f} to {max(values):.1f} s")
