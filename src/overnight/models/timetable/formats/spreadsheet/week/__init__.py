"""Reads a school's days, timeslots and dates, and the cells that refer to them."""
