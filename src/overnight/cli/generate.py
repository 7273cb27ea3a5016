"""`overnight generate`."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from overnight.cli.shared.terminal import is_terminal
from overnight.core.errors import UsageError


def generate(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="The model, such as timetable.")],
    size: Annotated[
        int, typer.Option(metavar="N", min=1, help="How large: lessons, stops and so on.")
    ] = 100,
    seed: Annotated[int, typer.Option(metavar="S", min=0, help="The random seed.")] = 0,
    format: Annotated[
        str, typer.Option("--format", metavar="FORMAT", help="The file format, such as xlsx.")
    ] = "json",
) -> None:
    """Print a demo problem of a model, to save as a file and solve."""
    from overnight import catalog
    from overnight.client.files.formats import demo_format, problem_written_as

    with redirect_stdout(sys.stderr):
        loaded = catalog.load(catalog.locate(model))
        if (generator := loaded.options.get("generate")) is None:
            raise UsageError(f"model {loaded.name} has no demo data")
        format = demo_format(loaded, format)
        content = problem_written_as(loaded, loaded.problems.dump(generator(size, seed)), format)
    data = content.encode() if isinstance(content, str) else content
    if is_terminal() and b"\0" in data:
        raise UsageError(f"{format} is not text: send it to a file, as in > demo.{format}")
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
