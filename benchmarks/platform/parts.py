"""What a partition of 10,000 empty parts costs, beside one of 1,000, on two workers.

python -m benchmarks.platform.parts [LEDGER_URL]
"""

import sys
import time

from benchmarks.platform.harness import MODELS, running_workers, scratch_client

if __name__ == "__main__":
    with (
        scratch_client(*sys.argv[1:]) as (client, _),
        running_workers(client, f"{MODELS}:fan", 2),
    ):
        took = {}
        # The first round only warms the slots.
        for size in (200, 1000, 10_000):
            began = time.perf_counter()
            assert client.submit("fan", [size]).results() == [sum(range(size))]
            took[size] = time.perf_counter() - began
    for size in (1000, 10_000):
        print(f"{size:,} parts: {took[size]:.1f} s, {size / took[size]:.0f} a second")
    print(f"ratio: {took[10_000] / took[1000]:.1f}")
