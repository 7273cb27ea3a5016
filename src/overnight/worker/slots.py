"""A worker's slots: started when needed, and kept warm between jobs."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Mapping, Sequence

from overnight.catalog import Location
from overnight.core.errors import UsageError
from overnight.worker import wire
from overnight.worker.announcements import tell
from overnight.worker.clock import AwakeClock
from overnight.worker.slot_process import Exited, SlotProcess


class Slots:
    def __init__(self, count: int, import_path: Sequence[str], clock: AwakeClock) -> None:
        self.locations: dict[str, Location] = {}
        # One more than may be busy, so that a composite's steps do not evict its parts' slots.
        self._most = count + 1
        self._import_path, self._clock = import_path, clock
        self._all: set[SlotProcess] = set()
        self._idle: list[SlotProcess] = []

    async def discover(self, locations: Sequence[Location], *, required: bool) -> None:
        """Learn the names of models and their parts, by having a slot import each."""
        found = await asyncio.gather(*map(self._inspect, locations))
        origins: dict[str, str] = {}
        for location, result in zip(locations, found, strict=True):
            if isinstance(result, str):
                if required:
                    raise UsageError(result)
                tell(
                    "model.left_out",
                    f"model {location} is left out: {result}",
                    level=logging.WARNING,
                )
                continue
            for name, origin in result.items():
                if origins.setdefault(name, origin) != origin:
                    raise UsageError(
                        f"two models are named {name} ({origins[name]}; {origin}): "
                        "give one of them name="
                    )
                self.locations.setdefault(name, location)

    def take(self, model: str, memory: int | None) -> SlotProcess:
        for slot in reversed(self._idle):
            if slot.model == model and slot.usable:
                self._idle.remove(slot)
                # What earlier jobs left behind must not count against this one's limit.
                if not (memory and slot.memory_over(memory // 2)):
                    return slot
                slot.kill()
                break
        return self._start(model, self.locations[model])

    def give_back(self, slot: SlotProcess) -> None:
        slot.detach()
        self._idle.append(slot)
        self._trim()

    async def close(self) -> None:
        for slot in self._all:
            slot.kill()
        await asyncio.gather(*(slot.gone for slot in self._all))

    def _start(self, model: str, location: Location) -> SlotProcess:
        slot = SlotProcess(model, wire.Load(location, self._import_path), self._clock)
        self._all.add(slot)
        slot.gone.add_done_callback(lambda _: self._all.discard(slot))
        self._trim()
        return slot

    def _trim(self) -> None:
        self._idle = [slot for slot in self._idle if slot.usable]
        while self._idle and sum(slot.usable for slot in self._all) > self._most:
            self._idle.pop(0).kill()

    async def _inspect(self, location: Location) -> Mapping[str, str] | str:
        """Each model's origin by name, or else what went wrong."""
        slot = self._start("", location)
        messages: asyncio.Queue[object] = asyncio.Queue()
        slot.on_message = messages.put_nowait
        match await messages.get():
            case wire.Loaded(origins):
                slot.model = next(iter(origins))
                self.give_back(slot)
                return origins
            case wire.NotLoaded(cause):
                slot.kill()
                return cause
            case other:
                assert isinstance(other, Exited)
                return f"cannot import {location}: {other}"
