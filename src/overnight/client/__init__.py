"""Submitting work, following it and reporting on it: the only way to the ledger for web and cli."""
