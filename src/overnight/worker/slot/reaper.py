"""A slot's first process. It forks the one that runs the model, and sees that nothing outlives it.

A thread could not do this: native code may hold the GIL while the supervisor is being killed.
When its socket to the supervisor closes, for whatever reason, or when the model's process ends,
the reaper kills every descendant and reports how the model's process ended.
"""

from __future__ import annotations

import ctypes
import os
import shutil
import signal
import sys
import threading
from contextlib import suppress

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def main() -> None:
    supervisor, channel, documents, clock = map(int, sys.argv[1:])
    # Orphans come to us rather than to init, so a daemon that a model starts can be found.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    if (runner := os.fork()) == 0:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        os.close(supervisor)
        from overnight.worker.slot.runner import serve

        serve(channel, documents, clock)
        return
    os.close(channel)
    os.close(documents)
    # A service manager may signal the whole tree. The reaper must be the last to go.
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_watch_supervisor, args=(supervisor, runner), daemon=True).start()
    while (ended := os.wait())[0] != runner:
        pass
    _clean_up(os.environ["OVERNIGHT_SLOT"])
    with suppress(OSError):
        os.write(supervisor, str(os.waitstatus_to_exitcode(ended[1])).encode())
    os.killpg(0, signal.SIGKILL)


def _clean_up(folder: str) -> None:
    # Imported late, since psutil would slow the start and the end of every slot.
    if sys.platform != "linux":
        from overnight.processes import clear_slot

        return clear_slot(folder)
    with suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
        from overnight.processes import kill_descendants

        kill_descendants()
    return shutil.rmtree(folder, ignore_errors=True)


def _watch_supervisor(supervisor: int, runner: int) -> None:
    with suppress(OSError):
        os.read(supervisor, 1)
    with suppress(ProcessLookupError):
        os.kill(runner, signal.SIGKILL)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


if __name__ == "__main__":
    main()
