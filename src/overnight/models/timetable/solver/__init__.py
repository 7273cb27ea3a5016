"""Finds timetables: `layout` fills the tables that `kernel` works on, and `search` steers it."""
