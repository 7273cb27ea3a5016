import pytest

from tests.activemq.harness import Overnight, Stock
from tests.support.basics import need_amqp


@pytest.fixture(scope="module")
def _stock_process(tmp_path_factory):
    stock = Stock(tmp_path_factory.mktemp("stock") / "stock.log")
    yield stock
    stock.close()


@pytest.fixture
def stock(_stock_process):
    yield _stock_process
    for url in list(_stock_process.running):
        _stock_process.stop(url)


@pytest.fixture
def overnight(tmp_path):
    need_amqp()
    commands = Overnight(tmp_path)
    yield commands
    commands.close()
    assert not (tmp_path / "activemq-data").exists(), "ActiveMQ fell back on its default directory"


@pytest.fixture
def volume(overnight):
    return overnight.volume


@pytest.fixture
def target(stock, tmp_path):
    """A live broker with ActiveMQ's default settings."""
    return stock.start(tmp_path / "target")
