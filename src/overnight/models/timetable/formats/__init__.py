"""The files that the timetable model reads and writes. `registry` lists them."""
