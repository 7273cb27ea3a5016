"""The ledger's figures for Prometheus."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from overnight.client.notifications import undelivered
from overnight.client.records import ModelFigures
from overnight.client.reports import cluster
from overnight.core.job import State
from overnight.web.service import Service


def exposition(service: Service) -> bytes:
    return generate_latest(_LedgerCollector(service))


@dataclass
class _LedgerCollector(Collector):
    """All are gauges: `prune` lowers the totals, which Prometheus would take for a restart."""

    service: Service

    def collect(self) -> Iterator[GaugeMetricFamily]:
        client = self.service.client
        (found, needed), live = cluster.model_figures(client), cluster.live_workers(client)
        # A model with no job yet reads 0, so that alerts and graphs have a series from the start.
        models = {name: ModelFigures(name, {}, 0, 0, 0, 0) for name in self.service.served.models}
        models |= {figures.model: figures for figures in found}
        jobs = {(n, s.value): m.states.get(s, 0) for n, m in models.items() for s in State}
        yield _gauge("jobs", "Jobs in the ledger, children included.", jobs, "model", "state")
        waits = {(name,): m.oldest_wait for name, m in models.items()}
        yield _gauge(
            "oldest_wait_seconds", "How long the oldest queued job has waited.", waits, "model"
        )
        attempts = {(name,): m.attempts for name, m in models.items()}
        yield _gauge("attempts", "Attempts at the jobs in the ledger.", attempts, "model")
        crashes = {(name, "slot"): m.crashes for name, m in models.items()}
        crashes |= {(name, "worker"): m.lapses for name, m in models.items()}
        help = "Attempts that ended because the slot crashed or the worker vanished."
        yield _gauge("crashes", help, crashes, "model", "of")
        slots = {(name,): needed.get(name, 0) for name in models}
        yield _gauge("demand_slots", "Slots that the unfinished work needs.", slots, "model")
        yield _gauge("workers", "Live workers.", {(): len(live)})
        yield _gauge("slots", "Slots of the live workers.", {(): sum(w.slots for w in live)})
        licences = client.limits()
        used = {(each.name,): each.in_use for each in licences}
        yield _gauge("licences_in_use", "Licences that jobs hold.", used, "licence")
        limits = {(each.name,): each.total for each in licences if each.total is not None}
        yield _gauge("licence_limit", "How many there are of a licence.", limits, "licence")
        failing = sum(each.error is not None for each in undelivered(client))
        help = "Notifications that were tried, and are still undelivered."
        yield _gauge("undelivered_notifications", help, {(): failing})
        streams = self.service.feed.streams
        yield _gauge("event_streams", "Event streams open on this server.", {(): streams})


def _gauge(name: str, help: str, values: Mapping[Any, float], *labels: str) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"overnight_{name}", help, labels=labels)
    for label_values, value in values.items():
        gauge.add_metric(label_values, value)
    return gauge
