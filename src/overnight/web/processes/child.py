"""Inside a model process: load the models, then run the server's tasks, one at a time."""

from __future__ import annotations

import faulthandler
import logging
import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from overnight import catalog
from overnight.client.client import Client, open_client
from overnight.client.dispatch import Dispatch
from overnight.client.records import JobRecord
from overnight.core.checks import check_model_name
from overnight.core.errors import OvernightError, UsageError
from overnight.core.model import AnyModel
from overnight.core.units import show_size
from overnight.versions import Sources, pinned, version_of
from overnight.web.http.errors import INTERNAL_ERROR, HttpError
from overnight.web.processes import protocol
from overnight.web.processes.protocol import (
    Call,
    Declare,
    Elsewhere,
    Logged,
    Progress,
    Refused,
    Returned,
    Stale,
)
from overnight.web.processes.served_models import ModelInfo, ServedModels

T = TypeVar("T")

log = logging.getLogger("overnight.web")

MAX_RESULT_BYTES = 256 * 2**20
# Storing a batch gets this much more time for each job.
SECONDS_TO_STORE_A_JOB = 0.002


class TaskContext:
    """What a task has to work with."""

    def __init__(self, connection: socket.socket, load: protocol.Load, sources: Sources) -> None:
        self._connection, self._sending = connection, threading.Lock()
        self._loaded: dict[str, AnyModel] = {}
        # What this task has logged for whoever asked for it.
        self.warnings: list[str] = []
        self._call: Call
        self._route: tuple[str, bool] | None = None
        models: dict[str, ModelInfo | None] = {}
        names, failures = {}, {}
        for reference, earlier_name in load.references.items():
            if file := catalog.file_in(reference):
                # It may be missing for a moment, as while a branch is checked out.
                sources.watch(str(Path(file).absolute()))
            try:
                name, info = self._load(reference)
                models[name], names[reference] = info, name
            except UsageError as error:
                failures[earlier_name or reference] = str(error)
                if earlier_name:
                    models[earlier_name] = None
        for name in load.followed:
            if models.setdefault(name, None):
                failures[name] = f"model {name} is given to both --model and --follow: choose one"
        if load.bundle:
            try:
                model, _ = catalog.load_published(load.bundle, Path(load.folder), sources)
                models[model.name] = self._add(model)
            except UsageError as error:
                failures[load.bundle.digest] = str(error)
        # This has `sources` watch the files that a model imports only later, too.
        for model in self._loaded.values():
            version_of(model, sources)
        known = {name: ModelInfo.of(model) for name, model in self._loaded.items()}
        self.served = ServedModels(models, known, names, failures, sources)

    @cached_property
    def client(self) -> Client:
        address, tickets = (
            self._call.address,
            _TicketsViaServer(self) if self._call.ticketed else None,
        )
        client = open_client(
            address.url, connections=1, retry_seconds=address.retry_seconds, broker=tickets
        )
        for model in self.loaded:
            client.learn(model)
        return client

    @property
    def loaded(self) -> list[AnyModel]:
        return [self._loaded[model.name] for model in self.served.loaded]

    def served_model(self, name: str, status: int = 422) -> AnyModel | None:
        """Look up a request's model only here: `Client.learn` would import any path given."""
        info = self.served.get(name, status)
        self._leave_to_others(name, None)
        return self._loaded[name] if info else None

    def model_of(self, job: JobRecord) -> AnyModel | None:
        """A task that is about a job must call this first."""
        self._leave_to_others(job.model, job.version)
        return self.client.known_model(job.model)

    def runnable(self, name: str, status: int = 422) -> AnyModel:
        if (model := self.served_model(name, status)) is None:
            raise HttpError.of_field("model", f"only workers have the model {name}", status)
        return model

    def one_by_one(
        self, items: Iterable[T], file_of: Callable[[T], str | None] = lambda item: None
    ) -> Iterator[T]:
        """Each problem gets the whole time limit, and so does storing them all."""
        count, told_at = 0, 0.0
        for item in items:
            count += 1
            if (file := file_of(item)) or time.monotonic() - told_at > 0.1:
                self.tell(Progress(file))
                told_at = time.monotonic()
            yield item
        self.tell(Progress(None, count * SECONDS_TO_STORE_A_JOB))

    def tell(self, message: object) -> None:
        self._send(protocol.encode_report(message))

    def ask(self, question: Declare) -> None:
        self.tell(question)
        if refused := _next_order(self._connection):
            raise refused.as_error()

    def serve_one(self) -> None:
        call: Call = _next_order(self._connection)
        if call.check_code and not self.served.is_current():
            return self.tell(Stale())
        if "client" in vars(self) and (call.address.url, call.ticketed) != self._route:
            vars(self).pop("client").close()
        self._call, self._route = call, (call.address.url, call.ticketed)
        self.warnings = []
        try:
            # A reader that changes folder must not change it for the next.
            with chdir(os.curdir):
                result = call.task(self, *call.arguments, **call.keywords)
            if len(data := protocol.results_of(call.task).pack(result)) > MAX_RESULT_BYTES:
                raise HttpError(
                    413, f"the answer is over the limit of {show_size(MAX_RESULT_BYTES)}"
                )
            report = protocol.encode_report(Returned(data))
        except Elsewhere as elsewhere:
            return self.tell(elsewhere)
        except OvernightError as error:
            return self.tell(Refused.of(HttpError.of(error)))
        except MemoryError:
            return self.tell(Refused.of(HttpError(413, "it needs too much memory")))
        except Exception:
            log.exception("%s failed", call.task.__name__)
            return self.tell(Refused.of(HttpError(500, INTERNAL_ERROR)))
        return self._send(report)

    def _send(self, data: bytes) -> None:
        # Any thread may log.
        with self._sending:
            protocol.send(self._connection, data)

    def _load(self, reference: str) -> tuple[str, ModelInfo | None]:
        if catalog.is_name(reference) and reference not in catalog.installed():
            return check_model_name(reference), None
        model = catalog.load(catalog.locate(reference))
        return model.name, self._add(model)

    def _add(self, model: AnyModel) -> ModelInfo:
        self._loaded |= catalog.with_parts(model, self._loaded)
        return ModelInfo.of(model)

    def _leave_to_others(self, model: str, version: str | None) -> None:
        if model in self._call.elsewhere and model not in self._loaded:
            raise Elsewhere(model, version)


class _TicketsViaServer(Dispatch):
    """Marks a batch as needing tickets. Only the server has the broker, so it sends them."""

    def __init__(self, context: TaskContext) -> None:
        self._context = context

    def declare_for(self, model: str) -> None:
        self._context.ask(Declare(model))

    def send(self, batch_id: str) -> None:
        pass

    def close(self) -> None:
        pass


class _LogForwarder(logging.Handler):
    def __init__(self, context: TaskContext) -> None:
        super().__init__()
        self._context = context

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == "overnight.client":
            self._context.warnings.append(record.getMessage())
        self._context.tell(Logged(record.name, record.levelno, self.format(record)))


def _next_order(connection: socket.socket) -> Any:
    return protocol.decode_order(protocol.receive(connection))


def main() -> None:
    connection = socket.socket(fileno=int(sys.argv.pop()))
    connection.set_inheritable(False)
    faulthandler.enable()
    # If the machine runs out of memory, Linux then ends this process and not the server.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(EOFError, ConnectionError), pinned() as sources:
        load: protocol.Load = _next_order(connection)
        sys.path[:] = dict.fromkeys([*load.import_path, *sys.path])
        context = TaskContext(connection, load, sources)
        context.tell(context.served)
        logging.getLogger("overnight").addHandler(_LogForwarder(context))
        logging.getLogger("overnight").propagate = False
        while True:
            context.serve_one()
