from types import SimpleNamespace

from overnight.brokers import BrokerUrl
from overnight.core.limits import Limits
from overnight.scaling.demand_reader import Gauge


def test_inline_requests_add_to_the_demand_and_tickets_do_not(desk):
    depths = {"m_request": 0, "part_request": 0}
    broker = SimpleNamespace(url=BrokerUrl.read("amqp://broker.test"), depth=depths.get)
    gauge = Gauge(desk.ledger, broker, ["m", "part"])
    desk.submit(10, limits=Limits(time=10), seconds_to_deadline=52, ticketed=True)
    assert gauge.read([]) == 2
    depths["m_request"] = 10
    assert gauge.read([]) == 2
    depths["part_request"] = 3
    assert gauge.read([]) == 5
    assert Gauge(None, broker, ["m", "part"]).read([]) == 13
