"""Inside a slot: load one model, then run the jobs that the supervisor sends, one at a time."""

from __future__ import annotations

import ctypes
import faulthandler
import os
import resource
import sys
import threading
from contextlib import suppress
from typing import Any

from overnight import catalog
from overnight.core.composites import Composite
from overnight.core.errors import JobError, UsageError
from overnight.core.execution import Execution
from overnight.core.limits import memory_error
from overnight.core.model import Model
from overnight.core.outcomes import Failed, Outcome
from overnight.worker import wire
from overnight.worker.channel import Channel
from overnight.worker.clock import AwakeClock
from overnight.worker.inbox import Assignment, Inbox

_LIBC = ctypes.CDLL(None)


def serve(descriptor: int, clock_descriptor: int) -> None:
    # What is printed is the job's log, and that includes where a segfault happened.
    faulthandler.enable()
    sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
    del sys.argv[1:]
    channel, clock = Channel(descriptor), AwakeClock(clock_descriptor)
    load: wire.Load = channel.receive()
    sys.path[:] = dict.fromkeys([*load.import_path, *sys.path])
    try:
        models = catalog.with_parts(catalog.load(load.location))
    except UsageError as error:
        channel.send(wire.NotLoaded(str(error)))
        threading.Event().wait()
    channel.send(wire.Loaded({name: _origin(model) for name, model in models.items()}))
    inbox = Inbox(channel)
    # Models run in the main thread, where libraries expect to be able to set signal handlers.
    while True:
        _run(inbox.next_assignment(), models, clock)


def _run(assignment: Assignment, models: dict[str, Model[Any, Any]], clock: AwakeClock) -> None:
    task, spoilt = assignment.task, False
    peak_before = _peak_memory() if task.limits.memory else 0
    outcome: Outcome
    try:
        if (model := models.get(task.model)) is None:
            raise UsageError(f"model {task.model} was renamed after its worker started")
        execution = Execution(model, task, assignment.send)
        control = execution.start(clock.now)
        limited = not isinstance(model, Composite)
        assignment.send(wire.Started(control.origin, execution.time_limit, limited))
        assignment.control = control
        outcome = execution.finish(on_return=assignment.hold_reports)
    except BaseException as error:
        outcome, spoilt = Failed(JobError.of(error)), isinstance(error, MemoryError)
    # The supervisor samples memory, and may have missed a short peak.
    if task.limits.memory and (peak := _peak_memory()) > max(task.limits.memory, peak_before):
        outcome, spoilt = Failed(memory_error(peak, task.limits.memory)), True
    with suppress(Exception):
        sys.stdout.flush()
        sys.stderr.flush()
    _LIBC.fflush(None)
    assignment.end(outcome, spoilt=spoilt)


def _peak_memory() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def _origin(model: Model[Any, Any]) -> str:
    code = getattr(model.function, "__code__", None)
    return f"{os.path.realpath(code.co_filename)}, line {code.co_firstlineno}" if code else "?"
