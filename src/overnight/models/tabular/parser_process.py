"""Parses workbooks in a child process that has limits on its memory and its time.

Calamine allocates each sheet's whole rectangle, and copies a shared text into every cell that uses
it, so a file of a few kilobytes can ask for gigabytes. When an allocation fails, Rust aborts.

The child answers with a line of JSON, so a file that takes it over can run no code in its parent.
"""

from __future__ import annotations

import atexit
import datetime as dt
import json
import os
import pickle
import resource
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import overnight
from overnight.models.tabular.looks.marks import Looks
from overnight.models.tabular.workbooks import TOO_MANY_CELLS, Parsed, fill_down, parse

MAX_MEMORY_BYTES = 768 * 2**20
MAX_CPU_SECONDS = 30
# A process that has sent more than this is not kept, since Python seldom gives memory back.
_SMALL_REPLY_BYTES = 2**20
_TIMES = {kind.__name__: kind.fromisoformat for kind in (dt.date, dt.time, dt.datetime)}

# Starting a process takes longer than parsing a small workbook, so one serves many. They are kept
# by their parent's id, because a fork of the parent must not share their pipes.
_idle: defaultdict[int, list[subprocess.Popen[bytes]]] = defaultdict(list)


def parse_in_child(data: bytes, skip: Collection[str], *, with_looks: bool = False) -> list[Parsed]:
    process, keep = _take(), False
    assert process.stdin
    assert process.stdout
    try:
        pickle.dump((data, skip, with_looks, MAX_CPU_SECONDS), process.stdin)
        process.stdin.flush()
        if not (reply := process.stdout.readline()).endswith(b"\n"):
            raise EOFError
        keep = len(reply) < _SMALL_REPLY_BYTES
    except (BrokenPipeError, EOFError):
        raise _cause_of_death(process.wait()) from None
    finally:
        if keep:
            _idle[os.getpid()].append(process)
        else:
            _stop(process)
    found = json.loads(reply, object_hook=_read_time)
    if isinstance(found, str):
        raise overnight.BadInput(found)
    return [
        (name, rows, hidden, fill_down(rows, merges), Looks(*looks))
        for (name, rows, hidden, merges), looks in found
    ]


def _write_time(cell: dt.date | dt.time | dt.timedelta) -> dict[str, object]:
    if isinstance(cell, dt.timedelta):
        return {"timedelta": [cell.days, cell.seconds, cell.microseconds]}
    return {type(cell).__name__: cell.isoformat()}


def _read_time(written: dict[str, Any]) -> object:
    [(kind, value)] = written.items()
    return dt.timedelta(*value) if kind == "timedelta" else _TIMES[kind](value)


def _take() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        while (process := _idle[os.getpid()].pop()).poll() is not None:
            _stop(process)
        return process
    # Not a fork, which is unsafe beside threads and on macOS.
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env)


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


@atexit.register
def _stop_idle() -> None:
    for process in _idle.pop(os.getpid(), ()):
        _stop(process)


def _cause_of_death(status: int) -> Exception:
    if status == -signal.SIGPROF:
        return overnight.BadInput(f"takes longer to read than the limit of {MAX_CPU_SECONDS} s")
    if status == -signal.SIGABRT:
        memory = f"needs more memory to read than the limit of {MAX_MEMORY_BYTES >> 20} MB"
        return overnight.BadInput(f"{memory}. It has too much text, or {TOO_MANY_CELLS}")
    return overnight.OvernightError(f"the process that reads workbooks ended with status {status}")


def _serve() -> None:
    """The child's side. It ends when its input closes, however the parent ends."""
    import psutil

    # On top of what is mapped already, which on macOS is hundreds of gigabytes.
    limit = psutil.Process().memory_info().vms + MAX_MEMORY_BYTES
    inherited, hard = resource.getrlimit(resource.RLIMIT_AS)
    if inherited == resource.RLIM_INFINITY or limit < inherited:
        resource.setrlimit(resource.RLIMIT_AS, (limit, hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        while True:
            data, skip, with_looks, seconds = pickle.load(sys.stdin.buffer)
            # This signal ends the process even while native code runs.
            signal.setitimer(signal.ITIMER_PROF, seconds)
            try:
                sheets = parse(data, skip, with_looks)
                found = [(sheet, list(vars(looks).values())) for sheet, looks in sheets]
                reply = json.dumps(found, default=_write_time, ensure_ascii=False)
            except overnight.BadInput as error:
                reply = json.dumps(str(error))
            sys.stdout.buffer.writelines([reply.encode(), b"\n"])
            sys.stdout.buffer.flush()
    except MemoryError:
        os.abort()
    except EOFError:
        pass


if __name__ == "__main__":
    _serve()
