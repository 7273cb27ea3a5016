"""Writes a school and its timetable as a workbook or as CSV. `writer` is the way in."""
