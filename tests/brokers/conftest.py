import contextlib
import uuid

import pytest

from overnight.brokers import open_broker
from tests.support.artemis import Artemis
from tests.support.classic import Classic
from tests.support.deployment import Deployment
from tests.support.proxy import Proxy
from tests.support.sqs import Sqs

SERVERS = {"artemis": Artemis, "classic": Classic, "sqs": Sqs, "fifo": Sqs}


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """A server of each kind, started when first asked for. Whoever kills one starts it again."""
    running = {}
    with contextlib.ExitStack() as stack:

        def server(kind):
            build = SERVERS[kind]
            if build not in running:
                running[build] = stack.enter_context(build(tmp_path_factory.mktemp(build.name)))
            return running[build]

        yield server


@pytest.fixture(params=list(SERVERS))
def kind(request):
    return request.param


@pytest.fixture
def server(servers, kind):
    return servers(kind)


@pytest.fixture
def queue():
    """A queue name, or the start of several, that no other test uses."""
    return f"q{uuid.uuid4().hex[:8]}"


@pytest.fixture
def url(server, kind, queue):
    """The server's URL, with request, reply and dead-letter queues for this test alone."""
    options = f"requests={queue}.{{model}}.in&replies={queue}.{{model}}.out"
    options += f"&dead_letters={queue}.dead"
    if kind in ("artemis", "classic"):
        return f"{server.url}?{options}"
    return f"{server.url}&{options}&visibility=4s&fifo={kind == 'fifo'}"


@pytest.fixture
def proxy(server, url):
    with Proxy(server.port) as proxy:
        proxy.url = url.replace(f":{server.port}", f":{proxy.port}")
        yield proxy


@pytest.fixture
def connect(url):
    with contextlib.ExitStack() as stack:
        yield lambda url=url: stack.enter_context(open_broker(url))


@pytest.fixture
def broker(connect):
    return connect()


@pytest.fixture(params=["shared", "stateless"])
def mode(request):
    return request.param


@pytest.fixture
def deployment(request, tmp_path, url, mode):
    db = request.getfixturevalue("postgres").emptied() if mode == "shared" else None
    with Deployment(tmp_path, url, db) as place:
        yield place
