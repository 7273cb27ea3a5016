"""How long `overnight status` takes for 500 jobs, beside Python only importing its libraries.

python -m benchmarks.platform.status
"""

import statistics
import subprocess
import sys
import time

from benchmarks.platform.harness import OVERNIGHT, scratch_client


def median_seconds(command):
    times = []
    for _ in range(9):
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


if __name__ == "__main__":
    with scratch_client() as (client, _):
        batch = client.submit("bench_models.empty", range(500))
        status = [*OVERNIGHT, "status", "--db", client.ledger.url]
        for label, command in {
            "import sqlalchemy, typer": [sys.executable, "-c", "import sqlalchemy, typer"],
            "status": status,
            "status BATCH": [*status, batch.id],
            "status BATCH --json": [*status, batch.id, "--json"],
        }.items():
            print(f"{label}: {median_seconds(command):.2f} s")
