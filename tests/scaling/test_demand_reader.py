from types import SimpleNamespace

from overnight.brokers.url import BrokerUrl
from overnight.core.limits import Limits
from overnight.scaling.demand_reader import DemandReader


def test_inline_requests_add_to_the_demand_and_tickets_do_not(desk):
    depths = {"m_request": 0, "part_request": 0}
    broker = SimpleNamespace(url=BrokerUrl.read("amqp://broker.test"), depth=depths.get)
    reader = DemandReader(desk.ledger, broker, ["m", "part"])
    desk.submit(10, limits=Limits(time=10), seconds_to_deadline=52, ticketed=True)
    assert reader.read([]) == 2
    depths["m_request"] = 10
    assert reader.read([]) == 2
    depths["part_request"] = 3
    assert reader.read([]) == 5
    assert DemandReader(None, broker, ["m", "part"]).read([]) == 13
