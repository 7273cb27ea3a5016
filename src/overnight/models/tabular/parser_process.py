"""Parses workbooks in a child process that has limits on its memory and its time.

Calamine allocates each sheet's whole rectangle, and copies a shared text into every cell that uses
it, so a file of a few kilobytes can ask for gigabytes. When an allocation fails, Rust aborts.
"""

from __future__ import annotations

import atexit
import os
import pickle
import resource
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

import overnight
from overnight.models.tabular.workbooks import TOO_MANY_CELLS, Parsed, parse

MAX_MEMORY_BYTES = 768 * 2**20
MAX_CPU_SECONDS = 30
# A process that has sent more than this is not kept, since Python seldom gives memory back.
_SMALL_REPLY_BYTES = 2**20

# Starting a process takes longer than parsing a small workbook, so one serves many. They are kept
# by their parent's id, because a fork of the parent must not share their pipes.
_idle: defaultdict[int, list[subprocess.Popen[bytes]]] = defaultdict(list)


def parse_in_child(data: bytes, skip: Collection[str]) -> list[Parsed]:
    process, keep = _take(), False
    assert process.stdin
    assert process.stdout
    try:
        pickle.dump((data, skip, MAX_CPU_SECONDS), process.stdin)
        process.stdin.flush()
        reply: bytes = pickle.load(process.stdout)
        keep = len(reply) < _SMALL_REPLY_BYTES
    except (BrokenPipeError, EOFError, pickle.UnpicklingError):
        raise _cause_of_death(process.wait()) from None
    finally:
        if keep:
            _idle[os.getpid()].append(process)
        else:
            _stop(process)
    found: list[Parsed] | str = pickle.loads(reply)
    if isinstance(found, str):
        raise overnight.BadInput(found)
    return found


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
            data, skip, seconds = pickle.load(sys.stdin.buffer)
            # This signal ends the process even while native code runs.
            signal.setitimer(signal.ITIMER_PROF, seconds)
            try:
                reply = pickle.dumps(parse(data, skip))
            except overnight.BadInput as error:
                reply = pickle.dumps(str(error))
            pickle.dump(reply, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    except MemoryError:
        os.abort()
    except EOFError:
        pass


if __name__ == "__main__":
    _serve()
