"""The room that a row's lessons have, those that they may have, and whether they need one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from overnight.models.tabular.cells import Cell, folded, is_nothing, keyword, yes
from overnight.models.tabular.table import Row
from overnight.models.timetable.sheets.entries import Entries
from overnight.models.timetable.sheets.forms import ANY_ROOM, PREFERRED_ROOM_WEIGHT
from overnight.models.timetable.sheets.roster import Register

_COLUMNS = ("Room", "Allowed rooms", "Preferred rooms")


class LessonRooms:
    def __init__(self, rooms: Register, rules: Entries, rows: Sequence[Row]) -> None:
        self._rooms, self._rules = rooms, rules
        self._rooms_are_special = _rooms_are_special(rows)
        rooms.survey([row.cell(heading) for row in rows for heading in _COLUMNS])

    def read(self, row: Row, ids: list[str]) -> dict[str, Any]:
        listing = self._rooms
        given, allowed, preferred = (
            row.read_list(heading, listing.names.several)
            if listing.rows
            else listing.named_in(row, heading)
            for heading in _COLUMNS
        )
        # A room beside a timed lesson is only where it is now, provided that it has others.
        roams = keyword(row.cell("Needs room")) in (ANY_ROOM, "optional")
        has_others = listing.rows or allowed or preferred or roams
        if row.has("Per week") or len(given) > 1 or not has_others:
            allowed = allowed or given
        for rooms, weight in ((allowed, "hard"), (preferred, PREFERRED_ROOM_WEIGHT)):
            if rooms:
                rule = {"rule": "Allowed rooms", "weight": weight, "rooms": rooms}
                self._rules.add_for_lessons(row, rule, ids)
        declined = row.has("Room") and is_nothing(row.cell("Room")) and not given
        any_room = bool(listing.rows) and not (declined or self._rooms_are_special)
        usual: bool | str = bool(given or allowed) or any_room
        usual = "optional" if preferred and not usual else usual
        found = {"needsRoom": row.read("Needs room", _needs_room, usual)}
        if found["needsRoom"] is False and given:
            row.fault("Room", "there is a room, but 'Needs room' says no: clear one of them")
        if len(given) == 1 and (row.has("Start") or row.has("Period")):
            return found | {"room": given[0]}
        return found


def _rooms_are_special(rows: Sequence[Row]) -> bool:
    """As in the workbook of a school with only a gym, where a new row must not be sent there."""
    needs = [(folded(row.cell("Needs room")), row.has("Allowed rooms")) for row in rows]
    limited = [has_rooms for need, has_rooms in needs if need == "yes"]
    return bool(limited) and all(limited) and any(need == "no" for need, _ in needs)


def _needs_room(cell: Cell) -> bool | str:
    word = keyword(cell)
    return word if word == "optional" else word == ANY_ROOM or yes(cell)
