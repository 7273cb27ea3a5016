"""Sending a ledger's messages, to a broker or to a URL: what workers and clients both need."""
