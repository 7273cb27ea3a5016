"""Why a school has no timetable. See docs/design/timetable-search.md."""
