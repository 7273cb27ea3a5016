"""What tests in every area need: waiting, free ports, outside data and missing programs."""

import importlib.util
import os
import shutil
import socket
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# Servers fetched for the tests stay here, shared by every checkout.
DOWNLOADS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "overnight-tests"


def wait_until(condition, timeout=60, what=None):
    """The first true value of `condition()`. The timeout only catches a hang."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition}"
        time.sleep(0.05)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def shared_data(*parts):
    """A path among the public benchmark files beside the checkout. Skips where they are absent."""
    path = ROOT.parent.joinpath("shared", "data", *parts)
    if not path.exists():
        pytest.skip(f"no benchmark data at ../shared/data/{'/'.join(parts)}")
    return path


def missing(what, install):
    """Skip a test whose server or tool is not installed. Under CI that is a failure."""
    message = f"{what} is not installed: {install}"
    if os.environ.get("CI") == "true":
        pytest.fail(message)
    pytest.skip(message, allow_module_level=True)


def program(name, package=None):
    """The path of a program that a test cannot do without."""
    return shutil.which(name) or missing(name, f"apt-get install {package or name}")


def need_amqp():
    if not importlib.util.find_spec("proton"):
        install = "apt-get install gcc libc6-dev pkg-config libssl-dev python3-dev; make install"
        missing("python-qpid-proton, which is built from source,", install)
