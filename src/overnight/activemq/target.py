"""The broker that is drained to, as Java is told of it and finds it. See java/Target.java."""

from __future__ import annotations

from overnight.activemq import jvm
from overnight.activemq.addresses import (
    OPENWIRE_PORT,
    PASSWORD_VARIABLE,
    USER_VARIABLE,
    Target,
    login,
)
from overnight.activemq.installation import Installation
from overnight.core.errors import UsageError


def try_target(installation: Installation, target: Target) -> str | None:
    """Logs in once, so that a mistake shows before there is an orphan. Gives why it is away."""
    with jvm.running(installation, "Target", target_settings(target)) as java:
        for event in java.events():
            raise_if_unusable(event)
            if event["event"] == "waiting":
                return event["reason"]
    return None


def target_settings(target: Target) -> dict[str, object]:
    return {"url": target.urls, **login(target.account)}


def raise_if_unusable(event: jvm.Event) -> None:
    """Faults of the target that waiting would not mend."""
    if event["event"] == "denied":
        raise UsageError(
            f"{event['url']} refused the user name or password. "
            f"Set {USER_VARIABLE} and {PASSWORD_VARIABLE}"
        )
    if event["event"] == "foreign":
        raise UsageError(
            f"{event['url']} does not speak OpenWire, the one protocol that keeps a message as it "
            f"is. Give --to the broker's OpenWire port, usually tcp://host:{OPENWIRE_PORT}"
        )
    if event["event"] == "volatile":
        raise UsageError(
            f"{event['url']} runs with --mode memory, and would lose these messages when it "
            "stops. Drain to a broker that has a store"
        )
