"""Pruning that workers take turns at, once the ledger is set to it."""

from __future__ import annotations

import time

from overnight.ledger import settings
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs import pruning
from overnight.ledger.ledger import Ledger

# A turn ends well before the next may begin.
EVERY_SECONDS, TURN_SECONDS = 60.0, 45.0
_SETTING = "automatic pruning"


def age(tx: Transaction) -> float | None:
    """How many seconds a batch is kept after its end. None if it is kept for ever."""
    setting = settings.get(tx, _SETTING)
    return float(setting["age"]) if setting else None


def set_age(tx: Transaction, seconds: float | None) -> None:
    settings.put(tx, _SETTING, None if seconds is None else {"age": seconds, "next_turn": 0})


def is_due(tx: Transaction) -> bool:
    return bool((setting := settings.get(tx, _SETTING)) and setting["next_turn"] <= tx.now)


def take_turn(ledger: Ledger) -> tuple[int, int]:
    """Counts the batches and the jobs that went. It stops as soon as the setting is changed."""
    if (seconds := ledger.write(_claim_turn)) is None:
        return 0, 0
    end = time.monotonic() + TURN_SECONDS
    return pruning.prune_gently(
        ledger, seconds, lambda: time.monotonic() < end and ledger.read(age) == seconds
    )


def _claim_turn(tx: Transaction) -> float | None:
    setting = settings.get(tx, _SETTING, lock=True)
    if not setting or setting["next_turn"] > tx.now:
        return None
    settings.put(tx, _SETTING, setting | {"next_turn": tx.now + EVERY_SECONDS})
    return float(setting["age"])
