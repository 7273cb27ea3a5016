"""Connections, transactions and wake-ups, on SQLite and on PostgreSQL."""
