"""What model processes do for the server. None of it imports FastAPI, which is slow to load."""

from __future__ import annotations

from overnight.client.files.formats import Formats
from overnight.web.processes.child import TaskContext


def nothing(context: TaskContext) -> None:
    """Running any task has the models loaded afresh, if they have changed."""


def formats_of(context: TaskContext, model: str) -> Formats:
    return Formats.of(context.client.known_model(model))
