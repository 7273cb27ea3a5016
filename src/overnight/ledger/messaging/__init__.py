"""What the ledger keeps for work that travels through a broker."""
