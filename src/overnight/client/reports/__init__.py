"""What pages and commands show. Each function reads the ledger and gives plain records."""
