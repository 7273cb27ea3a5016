"""`overnight operator`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from overnight.cli.shared import services
from overnight.core.errors import BadInput, MissingExtra, UsageError
from overnight.core.units import seconds

app = typer.Typer()


@app.callback(invoke_without_command=True)
def operator(
    context: typer.Context,
    namespace: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A namespace to watch for Solvers. Repeatable. Default: all."
        ),
    ] = None,
    resync: Annotated[
        str,
        typer.Option(metavar="30s", help="How often to check every Solver, even if none changed."),
    ] = "30s",
    liveness: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Answer liveness probes at this URL, such as http://0.0.0.0:8081/healthz.",
        ),
    ] = None,
) -> None:
    """Run the Kubernetes operator.

    For each Solver resource it keeps a Deployment of workers, which KEDA scales.
    """
    if context.invoked_subcommand:
        return
    if (interval := seconds(resync)) < 1:
        raise UsageError("--resync must be at least 1s")
    if liveness and not liveness.startswith("http://"):
        raise UsageError("--liveness must be a URL such as http://0.0.0.0:8081/healthz")
    with _kubernetes_extra():
        from overnight.operator.controller import run_operator
    services.start_log()
    run_operator(namespace or [], interval, liveness)


@app.command()
def render(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Solvers in YAML, or - for standard input.")
    ],
) -> None:
    """Print the resources that the operator would make, to apply them without running it."""
    with _kubernetes_extra():
        from overnight.operator import rendering
    with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as stream:
        text = stream.read(rendering.LARGEST_BYTES + 1)
    try:
        print(rendering.render(text), end="")
    except BadInput as error:
        raise error.in_file(str(file)) from None


@contextmanager
def _kubernetes_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError:
        raise MissingExtra("kubernetes", "The operator") from None
