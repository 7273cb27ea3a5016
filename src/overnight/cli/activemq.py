"""`overnight activemq`: brokers that share a volume, and the stores that they leave behind."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from overnight.cli.shared import options as o
from overnight.cli.shared.services import until_stopped
from overnight.cli.shared.terminal import print_json, say
from overnight.core.errors import OvernightError, UsageError, suggest

app = typer.Typer(
    help="Run ActiveMQ Classic brokers on a shared volume, and drain the stores they leave.",
    no_args_is_help=True,
)

_VOLUME_HELP = "The shared volume: the directory that holds the split-N stores."
Volume = Annotated[Path, typer.Argument(metavar="DIR", help=_VOLUME_HELP, show_default=False)]
Home = Annotated[
    Path | None,
    typer.Option(
        "--activemq",
        envvar="ACTIVEMQ_HOME",
        metavar="DIR",
        help="Where ActiveMQ Classic is unpacked. Default: wherever it is installed.",
    ),
]
User = Annotated[
    str | None,
    typer.Option(
        envvar="OVERNIGHT_ACTIVEMQ_USER",
        metavar="NAME",
        help="The brokers' account. Its password is read from OVERNIGHT_ACTIVEMQ_PASSWORD.",
    ),
]


@app.command()
def start(
    volume: Annotated[Path | None, typer.Argument(metavar="DIR", help=_VOLUME_HELP)] = None,
    mode: Annotated[
        str,
        typer.Option(
            metavar="split|single|memory",
            help="split: a mesh, each broker on the first free store. single: one broker, on "
            "split-1. memory: a mesh that stores nothing.",
        ),
    ] = "split",
    peer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HOST[:PORT]",
            help="A broker to mesh with, or a name that resolves to many. Repeatable.",
        ),
    ] = None,
    listen: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="The address to listen on. Any but loopback needs --user."
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int,
        typer.Option(
            min=0,
            max=65535,
            metavar="N",
            help="The OpenWire port, for peers, drainers and JMS clients.",
        ),
    ] = 61616,
    amqp_port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The AMQP 1.0 port, for workers.")
    ] = 5672,
    no_amqp: Annotated[bool, typer.Option("--no-amqp", help="Serve OpenWire alone.")] = False,
    user: User = None,
    home: Home = None,
) -> None:
    """Run a broker on the first free store, meshed with its peers."""
    from overnight.activemq.addresses import PASSWORD_VARIABLE, Account, read_peers
    from overnight.activemq.installation import Installation
    from overnight.activemq.start import Broker, Mode

    if mode not in list(Mode):
        raise UsageError(f"'{mode}' is not a mode: {suggest(mode, Mode)}")
    broker = Broker(
        mode=Mode(mode),
        volume=volume,
        listen=listen,
        port=port,
        amqp_port=None if no_amqp else amqp_port,
        peers=read_peers(peer or [], port),
        account=Account.of(user, os.environ.get(PASSWORD_VARIABLE)),
        say=say,
    )
    with _volume_errors(), until_stopped():
        broker.run(Installation.find(home))


@app.command()
def drain(
    volume: Volume,
    to: Annotated[
        str,
        typer.Option(
            metavar="URL",
            help="A live broker's OpenWire address: tcp://host:61616. Commas separate several.",
        ),
    ],
    once: Annotated[
        bool,
        typer.Option(
            "--once",
            help="Drain the stores that are free now, and exit: 1 if one is not fully drained.",
        ),
    ] = False,
    grace: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="How long a store must be unused first. Default: 60s, or 0s with --once.",
        ),
    ] = None,
    user: User = None,
    home: Home = None,
) -> None:
    """Move every queue of each orphaned store to a live broker. Nothing is deleted."""
    from overnight.activemq.addresses import PASSWORD_VARIABLE, Target
    from overnight.activemq.drain import Drainer
    from overnight.activemq.installation import Installation
    from overnight.core.units import seconds

    target = Target.read(to, user, os.environ.get(PASSWORD_VARIABLE))
    wait = seconds(grace or ("0s" if once else "60s"))
    with _volume_errors():
        drainer = Drainer(volume, target, Installation.find(home), wait, say)
        if not once:
            with until_stopped():
                drainer.watch()
            return
        with until_stopped():
            raise typer.Exit(1 if drainer.once() else 0)
        raise OvernightError("stopped before the end. The same command continues the drain")


@app.command()
def status(volume: Volume, as_json: o.AsJson = False) -> None:
    """List each store as live, orphaned, draining or drained. It changes nothing."""
    from dataclasses import asdict

    from overnight.activemq.status import status

    with _volume_errors():
        stores = status(volume)
    if as_json:
        print_json({"stores": [asdict(store) for store in stores]})
    elif not stores:
        say(f"{volume} has no split-N stores")
    else:
        width = max(len(store.name) for store in stores)
        for store in stores:
            say(f"{store.name:{width}}  {store.state:8}  {store.detail}".rstrip())


@contextmanager
def _volume_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OvernightError(f"{error.filename or 'the volume'}: {error.strerror}") from None
