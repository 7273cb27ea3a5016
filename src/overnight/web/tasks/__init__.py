"""What model processes do for the server. None of it imports FastAPI, which is slow to load."""

from __future__ import annotations

from overnight.client.files.formats import Formats
from overnight.web.processes.host import Host


def nothing(host: Host) -> None:
    """Running any task has the models loaded afresh, if they have changed."""


def formats_of(host: Host, model: str) -> Formats:
    return Formats.of(host.client.known_model(model))
