"""Telling Kubernetes how busy this pod is, so that scaling in removes idle pods first."""

from __future__ import annotations

import http.client
import json
import ssl
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from overnight.core.logs import EventLog

log = EventLog("overnight.worker")

ANNOTATION = "controller.kubernetes.io/pod-deletion-cost"
COST_PER_SLOT = 100
# Each change is a write to the cluster's store, so a run of short jobs must not make one each.
PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60.0
TIMEOUT_SECONDS = 10.0


@dataclass(frozen=True)
class Pod:
    """This pod, as the API server knows it. It needs no Kubernetes library."""

    name: str
    host: str
    port: int
    # A service account's `token`, `ca.crt` and `namespace`.
    account: Path

    def annotate(self, key: str, value: str) -> None:
        # The token is read each time, because the kubelet replaces it before it expires.
        token, namespace = ((self.account / n).read_text().strip() for n in ("token", "namespace"))
        trust = ssl.create_default_context(cafile=self.account / "ca.crt")
        # Since Python 3.13 this is on, and it refuses the authorities of many older clusters.
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        connection = http.client.HTTPSConnection(
            self.host, self.port, timeout=TIMEOUT_SECONDS, context=trust
        )
        try:
            connection.request(
                "PATCH",
                f"/api/v1/namespaces/{namespace}/pods/{self.name}",
                json.dumps({"metadata": {"annotations": {key: value}}}),
                {
                    "Authorization": f"Bearer {token}",
                    "Content-Type": "application/merge-patch+json",
                },
            )
            response = connection.getresponse()
            if response.status != http.client.OK:
                raise OSError(f"the API server answered {response.status} {response.reason}")
        finally:
            connection.close()


class DeletionCost:
    """An observer of the supervisor. It writes from its own thread, and never holds a job up."""

    def __init__(self, pod: Pod) -> None:
        self._pod = pod
        self._busy = 0
        self._changed = threading.Event()
        threading.Thread(target=self._write_changes, name="deletion cost", daemon=True).start()

    def __call__(self, busy: int) -> None:
        if busy != self._busy:
            self._busy = busy
            self._changed.set()

    def _write_changes(self) -> None:
        # Unknown at first: a restarted container finds what its predecessor wrote.
        written, pause = None, PAUSE_SECONDS
        while True:
            self._changed.clear()
            if (busy := self._busy) == written:
                self._changed.wait()
                continue
            try:
                self._pod.annotate(ANNOTATION, str(busy * COST_PER_SLOT))
            except (OSError, http.client.HTTPException) as error:
                if pause == PAUSE_SECONDS:
                    message = "cannot set the pod's deletion cost, so it may be removed while busy"
                    log.warning("pod.unmarked", f"{message}: {error}")
                written, pause = None, min(2 * pause, LONGEST_PAUSE_SECONDS)
            else:
                written, pause = busy, PAUSE_SECONDS
            time.sleep(pause)
