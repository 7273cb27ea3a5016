"""The CPU that an empty job costs one worker and its database, beside another checkout's.

python -m benchmarks.platform.job_cost [--beside OTHER/src] [--rounds 7] [--jobs 2000]

The contenders take turns, each on a new ledger, so that they meet the same load on the machine.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.platform.harness import MODELS, OVERNIGHT
from tests.support.postgres import Postgres

OURS = Path(__file__).parents[2] / "src"
# Says when the worker is warm and when the jobs are done, and waits each time to be measured.
SUBMITTER = """
import sys, overnight
db, model, count, *projects = sys.argv[1:]
with overnight.connect(db) as client:
    for size in (50, int(count)):
        batches = [
            client.submit(model, range(size // len(projects)), **({"project": p} if p else {}))
            for p in projects
        ]
        for batch in batches:
            batch.jobs[-1].result()
        print(flush=True)
        input()
"""


def cpu_seconds(pids):
    total = 0.0
    for pid in pids:
        for process in (parent := psutil.Process(pid), *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
    return total


def milliseconds_a_job(source, server, count, projects):
    with tempfile.TemporaryDirectory() as folder:
        db = server.emptied() if server else f"{folder}/ledger.db"
        model, terms = f"{MODELS}:empty", {"env": os.environ | {"PYTHONPATH": str(source)}}
        command = [*OVERNIGHT, "worker", "--slots=1", f"--model={model}", f"--db={db}"]
        worker = subprocess.Popen(command, stderr=subprocess.DEVNULL, **terms)
        command = [sys.executable, "-P", "-c", SUBMITTER, db, model, str(count), *projects]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        readings = []
        with subprocess.Popen(command, **pipes, **terms) as submitter:
            while submitter.stdout.readline():
                time.sleep(0.2)
                readings.append(cpu_seconds([worker.pid, *([server.pid] if server else [])]))
                submitter.stdin.write(b"\n")
        worker.terminate()
        worker.wait()
    return 1000 * (readings[1] - readings[0]) / count


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument("--only", choices=["SQLite", "PostgreSQL"])
    parser.add_argument("--projects", action="store_true", help="Also with two projects at once")
    options = parser.parse_args()
    contenders = {"this": (OURS, [""])}
    contenders |= {"the other": (options.beside.resolve(), [""])} if options.beside else {}
    contenders |= {"two projects": (OURS, ["a", "b"])} if options.projects else {}
    with Postgres() as postgres:
        for database, server in {"SQLite": None, "PostgreSQL": postgres}.items():
            if options.only not in (None, database):
                continue
            costs = {name: [] for name in contenders}
            for _ in range(options.rounds):
                for name, (source, projects) in contenders.items():
                    costs[name].append(milliseconds_a_job(source, server, options.jobs, projects))
            for name, found in costs.items():
                spread = f"{min(found):.2f} to {max(found):.2f}"
                print(f"{database}, {name}: {statistics.median(found):.2f} ms a job ({spread})")


if __name__ == "__main__":
    main()
