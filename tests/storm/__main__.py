"""python -m tests.storm [SET_UP ...] [--jobs 1000] [--faults 100] [--seed 0] [--break-tokens]"""

import argparse
import logging
import shutil
import sys
import tempfile
import time
from pathlib import Path

import tests.conftest  # noqa: F401  It gives boto3 dummy credentials and a loopback endpoint.
from tests.storm.storm import SET_UPS, Storm

HEADINGS = (
    "Set-up",
    "Jobs done, failed, dead",
    "Workers killed, terminated, paused",
    "Slots killed, terminated, paused",
    "Database restarts, cuts, locks",
    "Broker restarts, cuts",
    "Leases lapsed",
    "Replies, dead letters",
    "Wrong",
    "Seconds",
)


def cells(report):
    def faults(victim, *acts):
        return [report.faults[f"{act} {victim}"] for act in acts]

    groups = (
        [report.states[state] for state in ("done", "failed", "dead")],
        faults("worker", "kill", "terminate", "pause"),
        faults("slot", "kill", "terminate", "pause"),
        faults("database", "restart", "cut", "lock"),
        faults("broker", "restart", "cut"),
        [report.reasons["lapsed"]],
        [report.replies, report.dead_letters],
    )
    return [", ".join(map(str, group)) if any(group) else "" for group in groups]


def show_row(*row):
    print("|", " | ".join(map(str, row)), "|", flush=True)


parser = argparse.ArgumentParser(
    "make storm", description="Run jobs through random faults, and check their history."
)
parser.add_argument("set_ups", nargs="*", metavar="SET_UP", help=", ".join(SET_UPS))
for option, default in {"--jobs": 1000, "--faults": 100, "--seed": 0}.items():
    parser.add_argument(option, type=int, default=default, help=f"default {default}")
parser.add_argument(
    "--break-tokens", action="store_true", help="accept stale writes, to see the checker fail"
)
options = parser.parse_args()
if unknown := set(options.set_ups) - set(SET_UPS):
    parser.error(f"there is no set-up '{unknown.pop()}': choose among {', '.join(SET_UPS)}")
if not 0 < options.faults <= options.jobs:
    parser.error("there must be a fault, and a job for each fault")

# The client tells of every outage.
logging.disable(logging.WARNING)
show_row(*HEADINGS)
show_row(*["---"] * len(HEADINGS))
failed = False
for set_up in options.set_ups or SET_UPS:
    began, folder = time.monotonic(), Path(tempfile.mkdtemp(prefix=f"storm-{set_up}-"))
    storm = Storm(set_up, folder, options.seed, break_tokens=options.break_tokens)
    report = storm.run(options.jobs, options.faults)
    show_row(set_up, *cells(report), len(report.wrong), round(time.monotonic() - began))
    if report.wrong:
        print(*report.wrong[:20], f"The workers' logs are in {folder}", sep="\n", file=sys.stderr)
        failed = True
    else:
        shutil.rmtree(folder)
sys.exit(failed)
