"""The kinds of resource that the operator reads and writes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

Resource = dict[str, Any]

GROUP = "overnight.planning"
# On everything that belongs to a Solver, with that Solver's name as its value.
SOLVER_LABEL = f"{GROUP}/solver"


@dataclass(frozen=True)
class Kind:
    name: str
    api_version: str
    plural: str
    # What must be installed for the cluster to know this kind.
    provider: str = ""

    def path(self, namespace: str | None, name: str = "") -> str:
        """No namespace stands for all of them."""
        scope = f"namespaces/{namespace}/" if namespace else ""
        return f"/apis/{self.api_version}/{scope}{self.plural}/{name}".rstrip("/")


SOLVER = Kind("Solver", f"{GROUP}/v1alpha1", "solvers", "The Solver CRD")
DEPLOYMENT = Kind("Deployment", "apps/v1", "deployments")
SCALED_OBJECT = Kind("ScaledObject", "keda.sh/v1alpha1", "scaledobjects", "KEDA")
AUTHENTICATION = Kind("TriggerAuthentication", "keda.sh/v1alpha1", "triggerauthentications", "KEDA")
ADDRESS = Kind(
    "ActiveMQArtemisAddress",
    "broker.amq.io/v1beta1",
    "activemqartemisaddresses",
    "The Artemis operator",
)
OWNED = {kind.name: kind for kind in (SCALED_OBJECT, AUTHENTICATION, ADDRESS, DEPLOYMENT)}
