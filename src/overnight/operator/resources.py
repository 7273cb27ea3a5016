"""Everything that a Solver should own, as a pure function of it."""

from __future__ import annotations

import hashlib
import re

from overnight.operator import keda, kinds
from overnight.operator.deployment import deployment_spec
from overnight.operator.kinds import Kind, Resource
from overnight.operator.queues import queues
from overnight.operator.spec import Solver


def build(solver: Solver) -> list[Resource]:
    """In the order in which to apply them: each comes after those that it names."""
    spec, name = solver.spec, solver.metadata.name
    wanted: list[tuple[Kind, str, Resource]] = []
    named = dict.fromkeys(queue for pair in queues(spec).values() for queue in pair)
    if spec.amq_broker and spec.amq_broker.create_addresses:
        wanted += [(kinds.ADDRESS, f"{name}-{_slug(queue)}", _address(queue)) for queue in named]
    wanted.append((kinds.DEPLOYMENT, name, deployment_spec(solver)))
    if spec.scaling.dynamic:
        logins = keda.authentication_specs(solver)
        wanted += [(kinds.AUTHENTICATION, login, body) for login, body in logins.items()]
        wanted.append((kinds.SCALED_OBJECT, name, keda.scaled_object_spec(solver)))
    return [_resource(solver, *each) for each in wanted]


def _address(queue: str) -> Resource:
    # Deleting the resource must not delete the requests that wait in its queue.
    return {
        "addressName": queue,
        "queueName": queue,
        "routingType": "anycast",
        "removeFromBrokerOnDelete": False,
    }


def _slug(queue: str) -> str:
    """Queues have names that Kubernetes does not allow. The digest keeps look-alikes apart."""
    words = re.findall(r"[a-z0-9]+", queue.lower()[:100])
    return "-".join([*words, hashlib.sha256(queue.encode()).hexdigest()[:6]])


def _resource(solver: Solver, kind: Kind, name: str, spec: Resource) -> Resource:
    owner = solver.metadata
    metadata: Resource = {"name": name}
    if owner.namespace:
        metadata["namespace"] = owner.namespace
    metadata["labels"] = {kinds.SOLVER_LABEL: owner.name}
    if owner.uid:
        reference = {"apiVersion": kinds.SOLVER.api_version, "kind": kinds.SOLVER.name}
        metadata["ownerReferences"] = [
            reference | {"name": owner.name, "uid": owner.uid, "controller": True}
        ]
    return {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, "spec": spec}
