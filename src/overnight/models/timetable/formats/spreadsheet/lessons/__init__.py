"""Reads the Lessons sheet."""
