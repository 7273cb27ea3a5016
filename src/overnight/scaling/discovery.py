"""Learning the names of models and their parts, without importing them into this process."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from overnight import catalog
from overnight.catalog import Location
from overnight.worker.clock import AwakeClock
from overnight.worker.protocol import Code
from overnight.worker.supervisor.model_loader import Models
from overnight.worker.supervisor.slot_pool import Slots


def discover(locations: Sequence[Location] | None, import_path: Sequence[str]) -> list[Code]:
    """Done once, so that a new worker need not import every model before it takes a job."""

    async def ask_slots() -> list[Code]:
        slots = Slots(0, import_path, AwakeClock.create())
        models = Models(slots, lambda: None)
        try:
            wanted = list(catalog.installed().values()) if locations is None else locations
            await models.discover(wanted, required=locations is not None)
        finally:
            await slots.close()
        return list(models.code.values())

    return asyncio.run(ask_slots())
