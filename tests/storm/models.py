"""The storm's models. A solution says who made it and from what, so that a stale write shows."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import overnight

STEP_SECONDS = 0.05
POINTS_PER_STEP = 1000


def points(problem, walk):
    return POINTS_PER_STEP * walk["steps"] + walk["attempt"]


@overnight.model(maximize=points, time="1h")
def walk(problem: dict, run) -> dict:
    """Takes `steps` steps. With `gate`, it then waits for a file of that name."""
    if problem.get("fate") == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if problem.get("fate") == "raise":
        raise ValueError("this job always raises")
    start = run.resume_from["steps"] if run.resume_from else 0
    best = {"name": problem["name"], "attempt": run.attempt, "start": start, "steps": start}
    gate = Path(problem.get("gate", ".").format(attempt=run.attempt))
    with _in_hand(problem):
        while not (run.should_stop() or (best["steps"] == problem["steps"] and gate.exists())):
            time.sleep(STEP_SECONDS)
            if best["steps"] < problem["steps"]:
                run.report(best := best | {"steps": best["steps"] + 1})
    return best


@contextmanager
def _in_hand(problem):
    """Tell the storm which job this slot has, and start a process that only a kill will end."""
    mark = Path(f"{os.getpid()}.slot")
    with subprocess.Popen(["sleep", "3600"], start_new_session=True) as helper:
        mark.write_text(problem["name"])
        if "gate" in problem:
            Path(f"{problem['name']}.begun").touch()
        try:
            yield
        finally:
            mark.unlink()
            helper.kill()


def split(problem: dict) -> list[dict]:
    return problem["parts"]


def merge(problem: dict, walks: list[dict]) -> dict:
    return {"name": problem["name"], "parts": walks}


hike = overnight.partitioned("hike", split=split, solve=walk, merge=merge)
