"""What a route has to work with: the client, the models on offer, and the feed of events."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Request

from overnight import catalog
from overnight.client.client import Client
from overnight.core.errors import suggest
from overnight.core.model import AnyModel
from overnight.ledger import Ledger
from overnight.web.access import Access
from overnight.web.bodies import MAX_BODY_BYTES, SMALL_BODY_BYTES, Body, receive_body
from overnight.web.feed import Feed
from overnight.web.refusals import Refusal

if TYPE_CHECKING:
    from overnight.brokers import Broker
    from overnight.scaling.autoscaler import Autoscaler


@dataclass
class Service:
    client: Client
    # None for a model that only workers have. The first with demo data is the first page's.
    models: Mapping[str, AnyModel | None]
    access: Access = field(default_factory=Access)
    max_body: int = MAX_BODY_BYTES
    # The most jobs that the server's own workers run at once.
    local_slots: int = 0
    autoscaler: Autoscaler | None = None
    broker: Broker | None = None

    @property
    def ledger(self) -> Ledger:
        return self.client.ledger

    @cached_property
    def feed(self) -> Feed:
        return Feed(self.ledger)

    @cached_property
    def loaded(self) -> list[AnyModel]:
        return [model for model in self.models.values() if model]

    @cached_property
    def names_with_parts(self) -> set[str]:
        return {*self.models, *(part for m in self.loaded for part in catalog.with_parts(m))}

    def offered(self, name: str, status: int = 422) -> AnyModel | None:
        """The only way from a request's text to a model. A client would import a path."""
        if name not in self.models:
            raise self.no_such_model(name, status)
        return self.models[name]

    def runnable(self, name: str, status: int = 422) -> AnyModel:
        if (model := self.offered(name, status)) is None:
            raise Refusal.of_field("model", f"only workers have the model {name}", status)
        return model

    def no_such_model(self, name: str, status: int) -> Refusal:
        cause = f"this server has no model '{name:.200}': {suggest(name[:200], self.models)}"
        return Refusal.of_field("model", cause, status)

    def starts_workers_for(self, model: str) -> bool:
        working = self.autoscaler is not None and not self.autoscaler.failure
        return working and model in self.names_with_parts


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]


async def _large_body(request: Request, service: Served) -> Body:
    return await receive_body(request, service.max_body)


async def _small_body(request: Request) -> Body:
    return await receive_body(request, SMALL_BODY_BYTES)


LargeBody = Annotated[Body, Depends(_large_body)]
SmallBody = Annotated[Body, Depends(_small_body)]
