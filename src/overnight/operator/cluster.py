"""The few calls that the operator makes to the API server."""

from __future__ import annotations

import json
from http import HTTPStatus
from typing import Any

import kubernetes
import urllib3

from overnight.core.errors import OvernightError, UsageError
from overnight.operator.kinds import OWNED, SOLVER, SOLVER_LABEL, Kind, Resource

MANAGER = "overnight-operator"
TIMEOUT_SECONDS = 30


class ClusterAway(OvernightError):
    """The API server cannot be reached, or cannot serve just now."""


class Refused(OvernightError):
    def __init__(self, status: int, message: str) -> None:
        self.status = status
        super().__init__(message)


class Cluster:
    def __init__(self) -> None:
        """The pod's own cluster, or else that of the current kubeconfig, as kopf chooses."""
        library: Any = kubernetes  # Its annotations differ from one version to the next.
        config = library.config
        try:
            try:
                config.load_incluster_config()
            except config.ConfigException:
                config.load_kube_config()
        except config.ConfigException as error:
            raise UsageError(f"no cluster is configured: {error} Set KUBECONFIG") from None
        # Every path is known, so there is nothing to discover.
        self._client = library.dynamic.DynamicClient(
            library.client.ApiClient(), discoverer=lambda *_: None
        )

    def get(self, kind: Kind, namespace: str, name: str) -> Resource | None:
        return self._unless_missing("get", kind.path(namespace, name))

    def list(self, kind: Kind, namespace: str | None, solver: str = "") -> list[Resource] | None:
        """None if the cluster does not know the kind."""
        selector = f"{SOLVER_LABEL}={solver}" if solver else None
        found = self._unless_missing("get", kind.path(namespace), label_selector=selector)
        return None if found is None else list(found["items"])

    def apply(self, resource: Resource, manager: str = MANAGER, *, force: bool = True) -> Resource:
        """Server-side apply: it sets these fields, and drops those that it set last time."""
        metadata = resource["metadata"]
        return self._call(
            "patch",
            OWNED[resource["kind"]].path(metadata["namespace"], metadata["name"]),
            body=resource,
            content_type="application/apply-patch+yaml",
            field_manager=manager,
            force_conflicts=force,
            query_params=[("fieldValidation", "Strict")],
        )

    def delete(self, kind: Kind, namespace: str, name: str) -> None:
        self._unless_missing("delete", kind.path(namespace, name))

    def set_status(self, namespace: str, name: str, status: Resource) -> None:
        self._unless_missing(
            "patch",
            f"{SOLVER.path(namespace, name)}/status",
            body={"status": status},
            content_type="application/merge-patch+json",
        )

    def _unless_missing(self, method: str, path: str, **options: Any) -> Resource | None:
        try:
            return self._call(method, path, **options)
        except Refused as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            raise

    def _call(self, method: str, path: str, **options: Any) -> Resource:
        try:
            response = self._client.request(
                method, path, serialize=False, _request_timeout=TIMEOUT_SECONDS, **options
            )
            return dict(json.loads(response.data))
        except urllib3.exceptions.HTTPError as error:
            raise ClusterAway(f"cannot reach the API server: {error}") from None
        except kubernetes.dynamic.exceptions.DynamicApiError as error:
            try:
                message = json.loads(error.body or "")["message"]
            except (ValueError, KeyError):
                message = f"{error.status} {error.reason}"
            # A field that the schema lacks gets status 500, and that is no outage.
            if not error.status or error.status in (429, 502, 503, 504):
                raise ClusterAway(f"the API server cannot serve just now: {message}") from None
            raise Refused(error.status, message) from None
