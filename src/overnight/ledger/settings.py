"""Settings that hold for a whole ledger, whichever process reads them."""

from __future__ import annotations

from typing import Any

from sqlalchemy import bindparam, delete, select

from overnight.ledger.db.prepared import Prepared, insert_if_new, upsert
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.schema import settings

_NAMED = settings.c.name == bindparam("name")
_GET = Prepared(select(settings.c.value).where(_NAMED), tuple[Any])
_LOCK = Prepared(select(settings.c.value).where(_NAMED).with_for_update(), tuple[Any])
_PUT, _PUT_IF_NEW = upsert(settings), insert_if_new(settings)


def get(tx: Transaction, name: str, *, lock: bool = False) -> Any:
    return tx.value(_LOCK if lock else _GET, name=name)


def put(tx: Transaction, name: str, value: object) -> None:
    """None removes it."""
    if value is None:
        tx.run(delete(settings).where(_NAMED), name=name)
    else:
        tx.defer(_PUT, name=name, value=value)


def get_or_put(tx: Transaction, name: str, value: object) -> Any:
    tx.defer(_PUT_IF_NEW, name=name, value=value)
    return get(tx, name)
