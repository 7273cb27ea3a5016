"""A slot's first process. It forks the one that runs the model, and sees that nothing outlives it.

A thread could not do this: native code may hold the GIL while the supervisor is being killed.
The lifeline is a socket to the supervisor. When that closes, for whatever reason, or when the
model's process ends, the guardian kills every descendant and tells how the model's process ended.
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
    lifeline, channel, documents, clock = map(int, sys.argv[1:])
    # Orphans come to us rather than to init, so a daemon that a model starts stays in sight.
    _ask_linux(_PR_SET_CHILD_SUBREAPER, 1)
    if (runner := os.fork()) == 0:
        _ask_linux(_PR_SET_PDEATHSIG, signal.SIGKILL)
        os.close(lifeline)
        from overnight.worker.slot.runner import serve

        serve(channel, documents, clock)
        return
    os.close(channel)
    os.close(documents)
    # A service manager may signal the whole tree. The guardian must be the last to go.
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_watch_supervisor, args=(lifeline, runner), daemon=True).start()
    while (ended := os.wait())[0] != runner:
        pass
    if sys.platform == "linux":
        _kill_descendants()
        shutil.rmtree(os.environ["OVERNIGHT_SLOT"], ignore_errors=True)
    else:
        sweep(os.environ["OVERNIGHT_SLOT"])
    with suppress(OSError):
        os.write(lifeline, str(os.waitstatus_to_exitcode(ended[1])).encode())
    os.killpg(0, signal.SIGKILL)


def sweep(scratch: str) -> None:
    """Clear up after a slot whose orphans no guardian adopted: their environment marks them."""
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and process.environ().get("OVERNIGHT_SLOT") == scratch:
                process.kill()
    shutil.rmtree(scratch, ignore_errors=True)


def _watch_supervisor(lifeline: int, runner: int) -> None:
    with suppress(OSError):
        os.read(lifeline, 1)
    with suppress(ProcessLookupError):
        os.kill(runner, signal.SIGKILL)


def _kill_descendants() -> None:
    with suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
        import psutil

        # Again and again, since one may fork between the listing and the kill.
        while True:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()
            os.wait()


def _ask_linux(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


if __name__ == "__main__":
    main()
