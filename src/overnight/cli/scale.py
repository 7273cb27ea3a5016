"""`scale` and `operator`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from overnight.cli.shared import options as o
from overnight.cli.shared import services
from overnight.core.errors import BadInput, MissingExtra, UsageError
from overnight.core.limits import Limits
from overnight.core.units import seconds

operator_app = typer.Typer()


def scale(
    most: Annotated[
        int, typer.Option("--max", metavar="N", min=1, help="The most workers to run at once.")
    ],
    cooldown: Annotated[
        str, typer.Option(metavar="30s", help="How long a worker stays once it is not needed.")
    ] = "30s",
    model: o.ModelNames = None,
    slots: Annotated[
        int, typer.Option(metavar="N", min=1, help="Jobs that each worker runs at once.")
    ] = 1,
    db: o.Db = None,
    broker: o.BrokerUrl = None,
    time: o.Time = None,
    unimproved: o.Unimproved = None,
    target: o.Target = None,
    memory: o.Memory = None,
) -> None:
    """Start workers as work arrives, and retire them when it is done.

    With --broker and no --db they are stateless. Limits are for inline requests that carry none.
    """
    from overnight.ledger import open_ledger
    from overnight.scaling.autoscaler import Autoscaler
    from overnight.worker import hosting
    from overnight.worker.main import LEAVING_SIGNALS
    from overnight.worker.settings import Settings

    patience = seconds(cooldown)
    locations = services.locations(model)
    limits = services.default_limits(Limits.read(time, unimproved, target, memory), broker)
    broker = hosting.with_login(broker)
    template = Settings(models=locations, slots=slots, broker=broker, default_limits=limits)
    services.start_log()
    with ExitStack() as stack:
        stateless = broker and not db
        ledger = None if stateless else stack.enter_context(open_ledger(db, connections=1))
        scaler = Autoscaler(ledger, template, most, cooldown=patience)
        with services.until_stopped(*LEAVING_SIGNALS):
            scaler.run()


@operator_app.callback(invoke_without_command=True)
def operator(
    context: typer.Context,
    namespace: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Where to look for Solvers. Repeatable. Default: all."),
    ] = None,
    resync: Annotated[
        str, typer.Option(metavar="30s", help="How often to check every Solver, events or none.")
    ] = "30s",
    liveness: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Answer probes, as at http://0.0.0.0:8081/healthz."),
    ] = None,
) -> None:
    """Keep a Deployment of workers, and KEDA's scaling of it, for each Kubernetes Solver."""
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


@operator_app.command()
def render(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Solvers, in YAML. - is standard input.")
    ],
) -> None:
    """Print what the operator would make, to apply it without one."""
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
