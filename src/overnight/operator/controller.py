"""The running operator. kopf watches, and one thread reconciles whichever Solvers were touched.

Only kopf's event handlers are used. Its others add a finalizer, with which a Solver could not be
deleted while the operator is down.
"""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import kopf

from overnight.core.errors import OvernightError, UsageError
from overnight.operator import kinds
from overnight.operator.cluster import MANAGER, Cluster, Refused
from overnight.operator.reconciliation import reconcile

log = logging.getLogger("overnight.operator")

# Between passes, so that the events of one change are answered once.
PAUSE_SECONDS = 0.2


class Controller:
    def __init__(self, cluster: Cluster, namespaces: Sequence[str], resync: float) -> None:
        self._cluster, self._resync = cluster, resync
        self._namespaces: Sequence[str | None] = namespaces or [None]
        self._touched: set[tuple[str, str]] = set()
        self._changed = threading.Condition()

    def touch(self, namespace: str, name: str) -> None:
        with self._changed:
            self._touched.add((namespace, name))
            self._changed.notify()

    def touch_all(self) -> None:
        """This retries failures, and finds what no event tells of, such as KEDA's arrival."""
        for namespace in self._namespaces:
            if (solvers := self._cluster.list(kinds.SOLVER, namespace)) is None:
                raise UsageError("the cluster has no Solver CRD: apply deploy/operator first")
            for solver in solvers:
                self.touch(solver["metadata"]["namespace"], solver["metadata"]["name"])

    def work(self) -> None:
        next_resync = time.monotonic() + self._resync
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._touched, next_resync - time.monotonic())
                touched, self._touched = self._touched, set()
            for namespace, name in sorted(touched):
                with _logging_errors(f"{namespace}/{name}"):
                    reconcile(self._cluster, namespace, name)
            if time.monotonic() >= next_resync:
                next_resync = time.monotonic() + self._resync
                with _logging_errors("listing the Solvers"):
                    self.touch_all()
            time.sleep(PAUSE_SECONDS)


def run_operator(namespaces: Sequence[str], resync: float, liveness: str | None) -> None:
    """Return on SIGTERM or Ctrl-C. No namespaces stands for all of them."""
    controller = Controller(Cluster(), namespaces, resync)
    try:
        controller.touch_all()
    except Refused as error:
        raise UsageError(f"{error}. Name the operator's own with --namespace") from None
    registry = kopf.OperatorRegistry()

    async def on_solver(namespace: str | None, name: str | None, **_: Any) -> None:
        controller.touch(str(namespace), str(name))

    async def on_owned(namespace: str | None, labels: kopf.Labels, **_: Any) -> None:
        controller.touch(str(namespace), labels[kinds.SOLVER_LABEL])

    kopf.on.login(registry=registry)(kopf.login_via_client)
    kopf.on.event(kinds.SOLVER.api_version, kinds.SOLVER.plural, registry=registry)(on_solver)
    ours = {kinds.SOLVER_LABEL: kopf.PRESENT}
    for kind in kinds.OWNED.values():
        kopf.on.event(kind.api_version, kind.plural, labels=ours, registry=registry)(on_owned)
    settings = kopf.OperatorSettings()
    # Each of these would need rights beyond the operator's own resources.
    settings.scanning.disabled, settings.posting.enabled = True, False
    # A watch whose connection was dropped in silence would otherwise never end.
    settings.watching.server_timeout, settings.watching.client_timeout = 300, 330
    threading.Thread(target=controller.work, name="reconciler", daemon=True).start()
    where = ", ".join(namespaces) or "every namespace"
    log.info("watching the Solvers of %s", where, extra={"event": "operator.started"})
    kopf.run(
        registry=registry,
        settings=settings,
        standalone=True,
        # kopf would ask for the user's name, and in a container there may be none.
        identity=cast(Any, MANAGER),
        clusterwide=not namespaces,
        namespaces=namespaces,
        liveness_endpoint=liveness,
    )


@contextmanager
def _logging_errors(what: str) -> Iterator[None]:
    """One Solver's trouble must not stop the others. The next resync tries again."""
    try:
        yield
    except Exception as error:
        unexpected = not isinstance(error, OvernightError)
        log.warning("%s: %s", what, error, exc_info=unexpected, extra={"event": "pass.failed"})
