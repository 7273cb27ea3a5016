"""What a route has to work with: the client, the model processes, and the feed of events."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Concatenate, ParamSpec, TypeVar

from fastapi import Depends, Request

from overnight import catalog
from overnight.client.client import Client
from overnight.client.files.formats import Formats
from overnight.core.errors import OvernightError
from overnight.web import tasks
from overnight.web.feed import Feed
from overnight.web.http.access import Access
from overnight.web.http.bodies import (
    MAX_BODY_BYTES,
    SMALL_BODY_BYTES,
    Body,
    RawBody,
    held_body,
    receive_body,
)
from overnight.web.http.errors import Refusal
from overnight.web.processes.host import Host
from overnight.web.processes.pool import Pool, Turn
from overnight.web.processes.protocol import Call, Result
from overnight.web.processes.served_models import Offer

if TYPE_CHECKING:
    from overnight.brokers import Broker
    from overnight.scaling.autoscaler import Autoscaler

A = ParamSpec("A")
T = TypeVar("T")

FILES = Turn("files")
# For what a page would like to have, and can do without.
PROMPTLY = Turn("views", wait=0.25, seconds=5)


@dataclass(eq=False)
class Service:
    client: Client
    processes: Pool
    access: Access = field(default_factory=Access)
    max_body: int = MAX_BODY_BYTES
    # The most jobs that the server's own workers run at once.
    local_slots: int = 0
    autoscaler: Autoscaler | None = None

    def __post_init__(self) -> None:
        # The local workers have these for as long as the server runs.
        self._first_names = {*self.offer.models, *self.offer.known}
        self._other_formats: dict[str, Formats] = {}

    @property
    def broker(self) -> Broker | None:
        return self.client.dispatch.broker if self.client.dispatch else None

    @cached_property
    def feed(self) -> Feed:
        return Feed(self.client)

    @property
    def offer(self) -> Offer:
        """As last loaded."""
        return self.processes.offer

    @property
    def names_with_parts(self) -> set[str]:
        return {*self._first_names, *self.offer.models, *self.offer.known}

    def starts_workers_for(self, model: str) -> bool:
        working = self.autoscaler is not None and not self.autoscaler.failure
        return working and model in self._first_names and model not in self.offer.broken

    async def run(
        self,
        turn: Turn,
        task: Callable[Concatenate[Host, A], T],
        *arguments: A.args,
        **keywords: A.kwargs,
    ) -> T:
        """The only way to a model's code. Whatever goes wrong there is a `Refusal`."""
        call = Call(task, arguments, keywords, self.client.address, self.broker is not None)
        result: T = await self.processes.run(call, turn, self._declare)
        return result

    async def current_offer(self, turn: Turn = PROMPTLY) -> Offer:
        """Of the code that is on disk now, unless no process is free to load it."""
        if not self.offer.is_current():
            with suppress(Refusal):
                await self.run(turn, tasks.nothing)
        return self.offer

    async def formats_of(self, model: str, turn: Turn = PROMPTLY) -> Formats:
        """Of any job's model, which may be installed though not on offer."""
        if known := (await self.current_offer(turn)).known.get(model):
            return known.formats
        if model in catalog.installed() and model not in self._other_formats:
            with suppress(Refusal):
                self._other_formats[model] = await self.run(turn, tasks.formats_of, model)
        return self._other_formats.get(model, Formats())

    def _declare(self, model: str) -> Result:
        try:
            assert self.client.dispatch
            self.client.dispatch.declare_for(model)
        except OvernightError as error:
            return Result(refusal=Refusal.of(error))
        return Result()


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]


async def _large_body(request: Request, service: Served) -> AsyncIterator[RawBody]:
    async with held_body(request, service.max_body) as body:
        yield body


async def _small_body(request: Request) -> Body:
    return await receive_body(request, SMALL_BODY_BYTES)


LargeBody = Annotated[RawBody, Depends(_large_body)]
SmallBody = Annotated[Body, Depends(_small_body)]
