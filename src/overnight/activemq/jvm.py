"""A Java process that runs one of our classes, and dies with this process. See java/Pipe.java."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO
from urllib.parse import parse_qsl, urlencode

from overnight.activemq.installation import Installation, java_environment
from overnight.processes import describe_exit

STOP_SECONDS = 20

Event = dict[str, str]


class Jvm:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def events(self) -> Iterator[Event]:
        """Each event as it happens, until the process ends."""
        assert self._process.stdout
        for line in self._process.stdout:
            if line.startswith("event=") and line.endswith("\n"):
                yield dict(parse_qsl(line.strip(), keep_blank_values=True))

    def describe_exit(self) -> str:
        return f"Java {describe_exit(self._process.wait())}"


@contextmanager
def running(
    installation: Installation,
    main_class: str,
    settings: Mapping[str, object],
    *,
    stop_seconds: float = STOP_SECONDS,
) -> Iterator[Jvm]:
    """On leaving, the process is asked to stop, and is killed if it takes too long."""
    given = {name: value for name, value in settings.items() if value is not None}
    with subprocess.Popen(
        installation.command(main_class),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=java_environment(),
        start_new_session=True,  # Ctrl-C reaches Python alone, which then stops Java in order.
    ) as process:
        assert process.stdin
        try:
            _write_line(process.stdin, urlencode(given, doseq=True, errors="replace"))
            yield Jvm(process)
        finally:
            try:
                _write_line(process.stdin, "stop")
                with suppress(subprocess.TimeoutExpired):
                    process.wait(stop_seconds)
            finally:
                process.kill()
                with suppress(BrokenPipeError):
                    process.stdin.close()


def _write_line(pipe: IO[str], line: str) -> None:
    with suppress(BrokenPipeError):  # It has ended, which its events will show.
        print(line, file=pipe, flush=True)
