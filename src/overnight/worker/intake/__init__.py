"""Taking work from a broker, with a shared ledger or without one."""
