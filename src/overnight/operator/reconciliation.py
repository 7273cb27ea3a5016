"""Making the cluster agree with one Solver. It needs no memory of earlier passes."""

from __future__ import annotations

import logging
from contextlib import suppress
from datetime import UTC, datetime

from overnight.core.errors import UsageError
from overnight.core.logs import EventLog
from overnight.operator import conditions, kinds
from overnight.operator.cluster import MANAGER, Cluster, Refused
from overnight.operator.conditions import Condition, not_reconciled
from overnight.operator.kinds import OWNED, Kind, Resource
from overnight.operator.resources import build
from overnight.operator.spec import Solver, queues

log = EventLog("overnight.operator")

_ABSENT = {kinds.ADDRESS: "ArtemisOperatorNotInstalled"}


def reconcile(cluster: Cluster, namespace: str, name: str) -> None:
    """Deleting needs no work here: Kubernetes collects whatever names the Solver as its owner."""
    document = cluster.get(kinds.SOLVER, namespace, name)
    if document and not document["metadata"].get("deletionTimestamp"):
        _Pass(cluster, document).run()


class _Pass:
    def __init__(self, cluster: Cluster, document: Resource) -> None:
        self._cluster, self._document = cluster, document
        self._namespace, self._name = (document["metadata"][k] for k in ("namespace", "name"))
        self._faults: list[Condition] = []
        self._known_kinds: set[Kind] = set()
        self._live: dict[tuple[Kind, str], Resource] = {}

    def run(self) -> None:
        addresses: list[Resource] = []
        try:
            self._list_owned()
            solver = Solver.read(self._document)
            wanted = {(OWNED[r["kind"]], r["metadata"]["name"]): r for r in build(solver)}
            addresses = [{"model": m, **pair._asdict()} for m, pair in queues(solver.spec).items()]
            # First, so that KEDA has let go before a fixed count is set.
            for kind, name in [key for key in self._live if key not in wanted]:
                self._remove(kind, name)
            for (kind, name), resource in wanted.items():
                self._apply(kind, name, resource)
        except UsageError as error:
            self._faults.append(not_reconciled("InvalidSpec", "; ".join(str(error).splitlines())))
        except Refused as error:
            self._faults.append(not_reconciled("Refused", str(error)))
        self._report(addresses)

    def _list_owned(self) -> None:
        for kind in OWNED.values():
            if (found := self._cluster.list(kind, self._namespace, self._name)) is not None:
                self._known_kinds.add(kind)
                self._live |= {(kind, item["metadata"]["name"]): item for item in found}

    def _remove(self, kind: Kind, name: str) -> None:
        metadata, uid = self._live.pop((kind, name))["metadata"], self._document["metadata"]["uid"]
        # The label alone is not enough: it comes along when somebody copies a resource.
        is_ours = any(owner["uid"] == uid for owner in metadata.get("ownerReferences", []))
        if is_ours and not metadata.get("deletionTimestamp"):
            self._cluster.delete(kind, self._namespace, name)
            self._log("resource.removed", f"removed {kind.name} {name}")

    def _apply(self, kind: Kind, name: str, resource: Resource) -> None:
        if kind not in self._known_kinds:
            message = f"{kind.provider} is not installed: the cluster knows no {kind.name}"
            self._faults.append(not_reconciled(_ABSENT.get(kind, "KedaNotInstalled"), message))
            return
        before = self._live.get((kind, name)) or self._cluster.get(kind, self._namespace, name)
        if before and not self._may_write(before):
            message = f"a {kind.name} named {name} exists, and is not this Solver's"
            self._faults.append(not_reconciled("NameTaken", message))
            return
        if kind is kinds.SCALED_OBJECT and (kinds.DEPLOYMENT, name) not in self._live:
            return  # It would scale somebody else's Deployment.
        if before and kind is kinds.DEPLOYMENT and "replicas" not in resource["spec"]:
            self._hand_over_replicas(before)
        try:
            after = self._live[kind, name] = self._cluster.apply(resource)
        except Refused as error:
            self._faults.append(not_reconciled("Refused", f"{kind.name} {name}: {error}"))
            return
        if not before or before["metadata"]["generation"] != after["metadata"]["generation"]:
            self._log("resource.applied", f"{'updated' if before else 'made'} {kind.name} {name}")

    def _may_write(self, resource: Resource) -> bool:
        """The label alone will do, so that what `operator render` printed is taken over."""
        metadata, uid = resource["metadata"], self._document["metadata"]["uid"]
        return metadata.get("labels", {}).get(kinds.SOLVER_LABEL) == self._name or any(
            owner["uid"] == uid for owner in metadata.get("ownerReferences", [])
        )

    def _hand_over_replicas(self, deployment: Resource) -> None:
        """A field that its only manager drops is reset, and busy workers would go down to one."""
        metadata = deployment["metadata"]
        ours = [m for m in metadata.get("managedFields", []) if m["manager"] == MANAGER]
        if any("f:replicas" in entry["fieldsV1"].get("f:spec", {}) for entry in ours):
            count = {
                "apiVersion": kinds.DEPLOYMENT.api_version,
                "kind": kinds.DEPLOYMENT.name,
                "metadata": {"name": metadata["name"], "namespace": self._namespace},
                "spec": {"replicas": deployment["spec"]["replicas"]},
            }
            # A conflict means that somebody has just set the count, and so manages it.
            with suppress(Refused):
                self._cluster.apply(count, f"{MANAGER}-handover", force=False)

    def _report(self, addresses: list[Resource]) -> None:
        deployment = self._live.get((kinds.DEPLOYMENT, self._name))
        parts = [self._faults[0] if self._faults else conditions.RECONCILED]
        if self._document["spec"].get("scaling", {}).get("dynamic"):
            parts.append(conditions.autoscaling(self._live.get((kinds.SCALED_OBJECT, self._name))))
        parts.append(conditions.workers(deployment))
        counts = (deployment or {}).get("status", {})
        now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
        status = {
            "observedGeneration": self._document["metadata"]["generation"],
            "replicas": counts.get("replicas", 0),
            "readyReplicas": counts.get("readyReplicas", 0),
            "queues": addresses,
            "conditions": conditions.summarise(parts, self._document, now),
        }
        if status != self._document.get("status"):
            self._cluster.set_status(self._namespace, self._name, status)
            if self._faults:
                self._log("solver.stuck", self._faults[0].message, logging.WARNING)

    def _log(self, event: str, message: str, level: int = logging.INFO) -> None:
        log.log(level, event, f"{self._namespace}/{self._name}: {message}")
