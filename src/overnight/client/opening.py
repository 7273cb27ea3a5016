"""The ledger that a client works on and, with a broker, how its jobs get there."""

from __future__ import annotations

import os
import shutil
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from overnight.ledger import Ledger, open_ledger

if TYPE_CHECKING:
    from overnight.client.dispatch import Dispatch


def open_route(
    db: str | os.PathLike[str] | None, url: str | None, mirror: Path | None = None
) -> tuple[Ledger, Dispatch | None]:
    """With a broker alone, `mirror` is a folder where an unfinished batch outlasts the client."""
    db, url = db or os.environ.get("OVERNIGHT_DB"), url or os.environ.get("OVERNIGHT_BROKER")
    if not url:
        return open_ledger(db), None
    from overnight.brokers import open_broker
    from overnight.client.dispatch import Dispatch
    from overnight.client.inline_dispatch import InlineDispatch
    from overnight.relay.temporary_ledger import temporary_ledger

    with ExitStack() as on_failure:
        broker = on_failure.enter_context(open_broker(url))
        if db:
            ledger = open_ledger(db)
            dispatch = Dispatch(ledger, broker)
        elif mirror:
            ledger = open_ledger(mirror / "ledger.db")
            dispatch = InlineDispatch(ledger, broker, url, partial(shutil.rmtree, mirror, True))
        else:
            folder = on_failure.enter_context(ExitStack())
            ledger = open_ledger(folder.enter_context(temporary_ledger()))
            dispatch = InlineDispatch(ledger, broker, url, folder.close)
        on_failure.pop_all()
    return ledger, dispatch
