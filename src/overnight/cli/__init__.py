"""The command line. Commands import what they need when they run, so that each starts quickly."""

import gc
import os
import sys

from overnight.core.errors import OvernightError


def main() -> None:
    # Importing makes many objects and no garbage. At Python's default, collecting costs 0.1 s.
    gc.set_threshold(100_000)
    from overnight.cli.app import app
    from overnight.cli.shared.terminal import print_error

    try:
        app()
    except OvernightError as error:
        print_error(error)
        sys.exit(error.exit_status)
    except OSError as error:
        # Such as a full disk under a redirected output, which must not be flushed again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        print_error(error)
        sys.exit(2)
    finally:
        # Nor is there any point in a last collection on the way out.
        gc.freeze()
