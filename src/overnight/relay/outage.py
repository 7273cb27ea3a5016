"""Telling of a broker's outages."""

from __future__ import annotations

from overnight.brokers import BrokerError
from overnight.brokers.log import warn


class Outage:
    """Tells of each outage once, and of its end."""

    def __init__(self) -> None:
        self.is_on = False

    def began(self, error: BrokerError) -> None:
        if not self.is_on:
            self.is_on = True
            warn("broker.away", f"{error}. Waiting for it; solving goes on meanwhile.")

    def ended(self) -> None:
        if self.is_on:
            self.is_on = False
            warn("broker.back", "the broker is back")
