"""Printing. Users' text is never read as markup or as an escape sequence."""

from __future__ import annotations

import json
import logging
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from overnight.core.errors import BadInput, printable

if TYPE_CHECKING:
    from rich.table import Table

T = TypeVar("T")

# Text, with a style that only a terminal shows.
Cell = str | tuple[str, str]

# More files or jobs than this, with the same thing to be said of each, share one line.
REPEATS_SHOWN = 20
NAMES_SHOWN = 3

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def is_terminal() -> bool:
    return sys.stdout.isatty()


def without_controls(text: str) -> str:
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", printable(text))


def say(text: str = "", style: str = "") -> None:
    if style and is_terminal():
        from rich.console import Console
        from rich.text import Text

        Console(soft_wrap=True).print(Text(without_controls(text), style))
    else:
        print(without_controls(text), flush=True)


def say_on_stderr(text: str) -> None:
    """For the person, not for a program that reads the output."""
    print(without_controls(text), file=sys.stderr, flush=True)


def print_error(error: Exception) -> None:
    if isinstance(error, BadInput):
        faults = grouped((fault.file, replace(fault, file="")) for fault in error.faults)
        error = BadInput(faults=[replace(fault, file=files) for files, fault in faults])
    lines = str(error).splitlines()
    say_on_stderr("\n  ".join(["error:", *lines]) if len(lines) > 1 else f"error: {error}")


def grouped(said: Iterable[tuple[str, T]]) -> Iterator[tuple[str, T]]:
    """Pairs of a name and a message, in order. A message for many names comes once, with a few."""
    pairs, names = list(said), defaultdict[T, dict[str, None]](dict)
    for name, fact in pairs:
        names[fact][name] = None
    told = set()
    for name, fact in pairs:
        if (count := len(names[fact])) <= REPEATS_SHOWN:
            yield name, fact
        elif fact not in told:
            told.add(fact)
            first = ", ".join(islice(names[fact], NAMES_SHOWN))
            yield f"{first} and {count - NAMES_SHOWN:,} more", fact


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[Cell]], right: Collection[str] = ()
) -> None:
    """Columns named in `right` are aligned right. Those with nothing in them are left out."""
    cells = [[_styled(cell) for cell in row] for row in rows]
    widths = [max((len(row[i][0]) for row in cells), default=0) for i in range(len(headers))]
    cells.insert(0, [(header, "bold") for header in headers])
    lines = []
    for row in cells:
        line = []
        for header, width, (text, style) in zip(headers, widths, row, strict=True):
            if width:
                pad = str.rjust if header in right else str.ljust
                line += [(pad(text, max(width, len(header))), style), ("  ", "")]
        lines.append(line[:-1])
    if not is_terminal():
        print("\n".join("".join(text for text, _ in line).rstrip() for line in lines), flush=True)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    for line in lines:
        styled = Text.assemble(*line)
        styled.rstrip()
        console.print(styled)


def live_table(headers: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Table:
    """For a display that is redrawn, where a line must never wrap."""
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="dim")
    for header in headers:
        table.add_column(header, no_wrap=True, max_width=40)
    for row in rows:
        table.add_row(*(Text(*_styled(cell)) for cell in row))
    return table


def _styled(cell: Cell) -> tuple[str, str]:
    text, style = (cell, "") if isinstance(cell, str) else cell
    return " ".join(without_controls(text).splitlines()), style


class _StderrHandler(logging.Handler):
    """Looks up `sys.stderr` each time, since a live display redirects it while it runs."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            say_on_stderr(self.format(record))
        except OSError:
            self.handleError(record)


def show_log(level: int, format: str = "%(message)s") -> logging.Handler:
    handler = _StderrHandler()
    handler.setFormatter(logging.Formatter(format, "%Y-%m-%d %H:%M:%S"))
    logger = logging.getLogger("overnight")
    logger.setLevel(level)
    logger.addHandler(handler)
    logger.propagate = False
    return handler
