"""What the ledger has still to send: replies and tickets for a broker, and notifications."""
