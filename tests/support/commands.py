"""The command line in the test's own process, which spares a Python's start for each command."""

import logging
import os
import signal
import sys
from contextlib import chdir
from dataclasses import dataclass
from unittest import mock

from typer.testing import CliRunner

from overnight import OvernightError
from overnight.cli.app import app
from tests.support.site import Site


@dataclass
class Ran:
    returncode: int
    stdout_bytes: bytes
    stderr: str

    @property
    def stdout(self):
        return self.stdout_bytes.decode(errors="replace")


class QuickSite(Site):
    """Only workers and other programs get a process of their own."""

    def run(self, *arguments, status=0, **options):
        if options or arguments[0] == "worker":
            return super().run(*arguments, status=status, **options)
        ran = run_here(self, *arguments)
        assert status in (None, ran.returncode), ran
        return ran


def run_here(site, *arguments):
    """Whatever the command sets up for a process of its own is undone."""
    logger = logging.getLogger("overnight")
    level = logger.level
    handlers = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    with (
        chdir(site.folder),
        mock.patch.dict(os.environ, site.environment),
        mock.patch.object(sys, "path", [*sys.path]),
        mock.patch.multiple(logger, handlers=[], propagate=True),
    ):
        try:
            result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        except OvernightError as error:
            return Ran(error.exit_status, b"", str(error))
        finally:
            logger.setLevel(level)
            for number, handler in handlers.items():
                signal.signal(number, handler)
    return Ran(result.exit_code, result.stdout_bytes, result.stderr)
