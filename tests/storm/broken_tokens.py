"""The command line, but every claim gets the same token, so that no write is ever stale."""

import runpy
import types

from overnight.ledger.jobs import claims

claims.secrets = types.SimpleNamespace(token_hex=lambda size: "same")
runpy.run_module("overnight", run_name="__main__")
