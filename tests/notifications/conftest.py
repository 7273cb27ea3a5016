import os
from unittest import mock

import pytest

from tests.ledger.conftest import desk  # noqa: F401
from tests.support.receiver import Receiver


@pytest.fixture(autouse=True, scope="module")
def no_proxy():
    with mock.patch.dict(os.environ, no_proxy="*"):
        yield


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started
