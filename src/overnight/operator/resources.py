"""Everything that a Solver should own, as a pure function of it."""

from __future__ import annotations

import hashlib
import re
from typing import Any

from overnight.operator import keda, kinds
from overnight.operator.kinds import SOLVER_LABEL, Kind, Resource
from overnight.operator.spec import SecretRef, Solver, Spec, broker_url, queues
from overnight.worker import hosting
from overnight.worker.hosting import liveness

WORKER_ACCOUNT = "overnight-worker"
PROBE_PORT = 8081
_POD_IP = "OVERNIGHT_POD_IP"


def build(solver: Solver) -> list[Resource]:
    """In the order in which to apply them: each comes after those that it names."""
    spec, name = solver.spec, solver.metadata.name
    wanted: list[tuple[Kind, str, Resource]] = []
    named = dict.fromkeys(queue for pair in queues(spec).values() for queue in pair)
    if spec.amq_broker and spec.amq_broker.create_addresses:
        wanted += [(kinds.ADDRESS, f"{name}-{_slug(queue)}", _address(queue)) for queue in named]
    wanted.append((kinds.DEPLOYMENT, name, _deployment_spec(solver)))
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


def _deployment_spec(solver: Solver) -> Resource:
    """The Solver's pod template, with its first container made a worker."""
    spec, selector = solver.spec, {SOLVER_LABEL: solver.metadata.name}
    template = spec.template.model_dump(exclude_unset=True)
    metadata = template.setdefault("metadata", {})
    metadata["labels"] = metadata.get("labels", {}) | selector
    # A Service named overnight-db, say, would otherwise set variables that look like ours.
    pod = {"serviceAccountName": WORKER_ACCOUNT, "enableServiceLinks": False} | template["spec"]
    pod["containers"] = [_worker(spec, pod["containers"][0]), *pod["containers"][1:]]
    # With dynamic scaling the count is KEDA's.
    count = {} if spec.scaling.dynamic else {"replicas": spec.scaling.replicas}
    return count | {
        "selector": {"matchLabels": selector},
        "template": {"metadata": metadata, "spec": pod},
    }


def _worker(spec: Spec, given: Resource) -> Resource:
    """What the template sets wins. Its `args` are further options of `overnight worker`."""
    probe = {"httpGet": {"path": liveness.PATH, "port": PROBE_PORT}, "timeoutSeconds": 5}
    defaults = {
        "command": ["overnight"],
        "startupProbe": probe | {"periodSeconds": 2, "failureThreshold": 90},
        "livenessProbe": probe | {"periodSeconds": 20, "failureThreshold": 3},
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }
    models = [
        # Kubernetes would take $(NAME) for a variable.
        f"--{'follow' if model.follow else 'model'}={model.source or model.name}".replace("$", "$$")
        for model in spec.models
    ]
    fresh = ["--fresh-slots"] if spec.fresh_slots else []
    room = [f"--room={spec.room}"] if spec.room else []
    # The template's keep their order, since $(NAME) stands only for a variable that came earlier.
    theirs = given.get("env", [])
    ours = [v for v in _environment(spec) if all(v["name"] != t["name"] for t in theirs)]
    return {
        **given,
        **{key: value for key, value in defaults.items() if key not in given},
        "args": ["worker", *models, f"--slots={spec.slots}", *room, *fresh, *given.get("args", [])],
        "env": ours + theirs,
    }


def _environment(spec: Spec) -> list[Resource]:
    ledger, broker, sqs = spec.ledger, spec.amq_broker, spec.sqs
    values: dict[str, Any] = {
        "OVERNIGHT_DB": ledger and ledger.url_secret_ref,
        "OVERNIGHT_BROKER": broker_url(spec),
        hosting.BROKER_USER: broker and broker.username_secret_ref,
        hosting.BROKER_PASSWORD: broker and broker.password_secret_ref,
        "AWS_ACCESS_KEY_ID": sqs and sqs.access_key_id_secret_ref,
        "AWS_SECRET_ACCESS_KEY": sqs and sqs.secret_access_key_secret_ref,
        hosting.LOG_FORMAT: "json",
        hosting.POD: {"fieldRef": {"fieldPath": "metadata.name"}},
        _POD_IP: {"fieldRef": {"fieldPath": "status.podIP"}},
        hosting.LIVENESS: f"[$({_POD_IP})]:{PROBE_PORT}",
    }
    return [_variable(name, value) for name, value in values.items() if value]


def _variable(name: str, value: str | SecretRef | Resource) -> Resource:
    if isinstance(value, SecretRef):
        value = {"secretKeyRef": value.model_dump()}
    return {"name": name, "value" if isinstance(value, str) else "valueFrom": value}
