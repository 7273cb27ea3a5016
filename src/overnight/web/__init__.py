"""`overnight serve`: the HTTP API and the page. It keeps no state but the ledger's."""
