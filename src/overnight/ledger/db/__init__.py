"""Connections, transactions and notifications, on SQLite and on PostgreSQL."""
