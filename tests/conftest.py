import os
import signal

import pytest
from hypothesis import HealthCheck, is_hypothesis_test, settings

from tests.support.site import Site

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Tests start hundreds of processes, and each would otherwise compile the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# Run in the background, the tests would pass an ignored SIGINT on to every process they start.
signal.signal(signal.SIGINT, signal.default_int_handler)

# No test may reach a developer's own ledger, broker or AWS account.
for variable in [name for name in os.environ if name.startswith(("OVERNIGHT_", "AWS_"))]:
    del os.environ[variable]
os.environ.update(
    AWS_ACCESS_KEY_ID="test",
    AWS_SECRET_ACCESS_KEY="test",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
)

# A test with one of these starts servers or several processes, and is marked slow for it.
SLOW_FIXTURES = {"site", "any_site", "postgres", "servers", "overnight", "stock", "chromium"}
SLOW_MARKS = {"broker", "activemq", "kubernetes", "browser"}
# These search through hundreds of schools, or build the manual.
SLOW_FILES = {"test_planted.py", "test_proofs.py", "test_why_not.py", "test_site.py"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        marks = {mark.name for mark in item.iter_markers()}
        starts_much = SLOW_FIXTURES.intersection(item.fixturenames) or SLOW_MARKS & marks
        if starts_much or item.path.name in SLOW_FILES or is_hypothesis_test(item.obj):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def postgres():
    """One server for the tests that do not crash it."""
    from tests.support.postgres import Postgres

    with Postgres("fsync=off", "max_connections=200") as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def db(request, tmp_path):
    """The URL of an empty ledger, on each database in turn."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/ledger.db"
    return request.getfixturevalue("postgres").emptied()


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as place:
        yield place


@pytest.fixture
def any_site(tmp_path, db):
    """A site on each database in turn."""
    with Site(tmp_path, db) as place:
        yield place
