"""FET's four modes, and the files of the programs that came before them."""

from __future__ import annotations

import re

import overnight

OFFICIAL, HALF_DAYS, BLOCKS, TERMS = "Official", "Mornings_Afternoons", "Block_Planning", "Terms"
MODES = (OFFICIAL, HALF_DAYS, BLOCKS, TERMS)

# Before FET 6 each of the other modes was a program of its own, known by its version's suffix.
_PROGRAMS = {
    "bp": BLOCKS,
    "mathmake": TERMS,
    "ma": HALF_DAYS,
    "algeria": HALF_DAYS,
    "morocco": HALF_DAYS,
}
# To those for mornings and afternoons, the "day" in these kinds was a real day.
_RENAMED = {
    "MaxDaysPerWeek": "MaxRealDaysPerWeek",
    "MinDaysPerWeek": "MinRealDaysPerWeek",
    "MaxHoursDaily": "MaxHoursDailyRealDays",
    "MaxHoursDailyHalfDays": "MaxHoursDaily",
    "ActivityTagMaxHoursDaily": "ActivityTagMaxHoursDailyRealDays",
    "MaxSpanPerDay": "MaxSpanPerRealDay",
    "MaxRoomChangesPerDay": "MaxRoomChangesPerRealDay",
}
OLD_NAMES = {
    who + old: who + new
    for who in ("Teacher", "Teachers", "StudentsSet", "Students")
    for old, new in _RENAMED.items()
}


def program_of(version: str) -> str:
    """Such as "morocco", or nothing for FET itself."""
    if not (found := re.match(r"[567]\.[\d.]*(?:-([a-z]+))?", version)):
        raise overnight.BadInput(f"FET's version '{version:.40}' is not supported, only 5 to 7")
    return found[1] if found[1] in _PROGRAMS else ""


def mode_of(program: str) -> str:
    return _PROGRAMS.get(program, OFFICIAL)
