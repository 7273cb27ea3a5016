"""The room that a row's lessons have, those that they may have, and whether they need one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from overnight.models.tabular.cells import Cell, folded, is_nothing, keyword, yes
from overnight.models.tabular.table import Row
from overnight.models.timetable.formats.spreadsheet.entries import Entries, object_to
from overnight.models.timetable.formats.spreadsheet.resources.names import Names, joined
from overnight.models.timetable.formats.spreadsheet.resources.reader import Register
from overnight.models.timetable.formats.spreadsheet.schema import ANY_ROOM, PREFERRED_ROOM_WEIGHT

_COLUMNS = ("Room", "Allowed rooms", "Preferred rooms")


class LessonRooms:
    def __init__(
        self, rooms: Register, rules: Entries, rows: Sequence[Row], *, homes: bool
    ) -> None:
        """`homes` is whether any teacher or group has a home room."""
        self._rooms, self._rules = rooms, rules
        self._rooms_are_special = _rooms_are_special(rows)
        rooms.survey([row.cell(heading) for row in rows for heading in _COLUMNS])
        if not any(row.has("Type") for _, row in rooms.rows):
            _set_types_aside(rows)
        if rooms.rows and all(map(is_nothing, (row.cell("Room type") or "-" for row in rows))):
            rooms.rows[0][1].table.set_aside("Type")
        self._types = types = Names("room type")
        self._types_of = {
            name: set(map(types.adopt, row.read_list("Type", types.split)))
            for name, row in rooms.rows
        }
        asked = {types.find(t) for row in rows for t in types.split(row.cell("Room type"))}
        ordinary = [name for name, its in self._types_of.items() if not its or its - asked]
        # Labs are left to the lessons that ask for them, unless home rooms see to that.
        self._ordinary = [] if homes or len(ordinary) == len(rooms.rows) else ordinary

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
            if allowed and (others := [room for room in given if room not in allowed]):
                row.fault("Room", f"'{joined(others)}' is not among the row's Allowed rooms")
            allowed = given if row.has("Per week") and given else allowed or given
        types, typed = self._typed(row, allowed)
        declined = row.has("Room") and is_nothing(row.cell("Room")) and not given
        any_room = bool(listing.rows) and not (declined or self._rooms_are_special)
        usual: bool | str = bool(given or allowed or typed) or any_room
        usual = "optional" if preferred and not usual else usual
        found = {"needsRoom": row.read("Needs room", _needs_room, usual)}
        if found["needsRoom"] is False and given:
            row.fault("Room", "there is a room, but 'Needs room' says no: clear one of them")
        has_no_wish = found["needsRoom"] is True and not (allowed or typed or preferred)
        for rooms, weight, room_type in (
            ([room for room in allowed if room in typed or not typed], "hard", None),
            (typed, "hard", joined(types)),
            (preferred, PREFERRED_ROOM_WEIGHT, None),
            (self._ordinary * has_no_wish, PREFERRED_ROOM_WEIGHT, ""),
        ):
            if rooms:
                rule = {"rule": "Allowed rooms", "weight": weight, "rooms": rooms}
                rule |= {} if room_type is None else {"roomType": room_type}
                self._rules.add_for_lessons(row, rule, ids)
        if len(given) == 1 and (row.has("Start") or row.has("Period")):
            return found | {"room": given[0]}
        return found

    def _typed(self, row: Row, allowed: list[str]) -> tuple[list[str], list[str]]:
        """The row's room types, and the rooms that have one of them."""
        if not row.has("Room type") or is_nothing(row.cell("Room type")):
            return [], []
        types = row.read_list("Room type", self._types.several)
        typed = [name for name, its in self._types_of.items() if its.intersection(types)]
        if typed and allowed and not set(allowed) & set(typed):
            row.fault("Room type", f"none of the row's rooms is of the type '{joined(types)}'")
        return types, typed


def _set_types_aside(rows: Sequence[Row]) -> None:
    """No room has a type, so only a row that names its rooms can have one of the kind it asks."""
    for row in rows:
        if (
            row.has("Room type")
            and not is_nothing(row.cell("Room type"))
            and not any(map(row.has, _COLUMNS))
        ):
            advice = "list the rooms on a Rooms sheet with a column Type, or name them under Room"
            object_to(row, "Room type", f"no room has a type: {advice}")
            break
    rows[0].table.set_aside("Room type")


def _rooms_are_special(rows: Sequence[Row]) -> bool:
    """As in the workbook of a school with only a gym, where a new row must not be sent there."""
    needs = [
        (folded(row.cell("Needs room")), row.has("Allowed rooms") or row.has("Room type"))
        for row in rows
    ]
    limited = [has_rooms for need, has_rooms in needs if need == "yes"]
    return bool(limited) and all(limited) and any(need == "no" for need, _ in needs)


def _needs_room(cell: Cell) -> bool | str:
    word = keyword(cell)
    return word if word == "optional" else word == ANY_ROOM or yes(cell)
