"""What a job can change in its process, and the next job would inherit.

Nothing but the folder is put back: a library that made a change as it was imported may rely on it.
A slot that differs after a job is replaced instead.
"""

from __future__ import annotations

import decimal
import gc
import locale
import os
import resource
import signal
import sys
import threading
import time
import warnings

_SIGNALS = (
    *(signal.SIGALRM, signal.SIGCHLD, signal.SIGINT, signal.SIGPIPE, signal.SIGTERM),
    *(signal.SIGUSR1, signal.SIGUSR2),
)
_LIMITS = resource.RLIMIT_AS, resource.RLIMIT_CPU, resource.RLIMIT_DATA, resource.RLIMIT_FSIZE
_NUMPY_DEFAULTS = {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"}


def process_state() -> dict[str, object]:
    """Every job pays for this, so it holds only what takes about a microsecond to read."""
    os.umask(mask := os.umask(0o077))
    decimals, numpy = decimal.getcontext(), sys.modules.get("numpy")
    return {
        # Copying `os.environ` itself would decode every entry.
        "environment": getattr(os.environ, "_data", os.environ).copy(),
        "import path": sys.path.copy(),
        "arguments": sys.argv.copy(),
        "standard streams": (sys.stdin, sys.stdout, sys.stderr, sys.stdout.closed, _output_files()),
        "signal handlers": list(map(signal.getsignal, _SIGNALS)),
        "alarm": any(signal.getitimer(signal.ITIMER_REAL)),
        "resource limits": list(map(resource.getrlimit, _LIMITS)),
        "priority": os.getpriority(os.PRIO_PROCESS, 0),
        "cores": os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None,
        "umask": mask,
        "locale": (locale.setlocale(locale.LC_ALL), time.tzname),
        "interpreter's settings": (sys.getrecursionlimit(), gc.isenabled(), sys.gettrace()),
        "warning filters": [each for each in warnings.filters if each[0] == "error"],
        "decimal context": (decimals.prec, decimals.rounding),
        "error handling of NumPy": getattr(numpy, "geterr", _NUMPY_DEFAULTS.copy)(),
        "threads": threading.active_count(),
        "child processes": _has_children(),
    }


def _output_files() -> object:
    try:
        return os.fstat(1).st_ino, os.fstat(2).st_ino
    except OSError:
        return None


def _has_children() -> bool:
    try:
        if sys.platform == "linux":
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        else:
            os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True
