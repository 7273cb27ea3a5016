"""The room that a row's lessons have, those that they may have, and whether they need one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from overnight.models.tabular.cells import Cell, folded, is_nothing, keyword, yes
from overnight.models.tabular.table import Row
from overnight.models.timetable.formats.spreadsheet.entries import Entries
from overnight.models.timetable.formats.spreadsheet.names import Names, joined
from overnight.models.timetable.formats.spreadsheet.resources.reader import Resources
from overnight.models.timetable.formats.spreadsheet.rule_columns import (
    ALLOWED_ROOMS,
    PREFERRED_ROOMS,
)
from overnight.models.timetable.formats.spreadsheet.schema import ANY_ROOM

_COLUMNS = ("Room", "Allowed rooms", "Preferred rooms")


class LessonRooms:
    def __init__(
        self, rooms: Resources, rules: Entries, rows: Sequence[Row], *, homes: bool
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
        register = self._rooms
        given, allowed, preferred = (
            row.read_list(heading, register.names.several)
            if register.rows
            else register.named_in(row, heading)
            for heading in _COLUMNS
        )
        # A placed lesson's Room does not bind it, provided that it has other rooms to go to.
        takes_any = keyword(row.cell("Needs room")) in (ANY_ROOM, "optional")
        has_others = register.rows or allowed or preferred or takes_any
        if row.has("Per week") or len(given) > 1 or not has_others:
            if allowed and (others := [room for room in given if room not in allowed]):
                row.fault("Room", f"'{joined(others)}' is not among the row's Allowed rooms")
            allowed = given if row.has("Per week") and given else allowed or given
        types, typed = self._typed(row, allowed)
        declined = is_nothing(row.cell("Room")) and not given
        any_room = bool(register.rows) and not (declined or self._rooms_are_special)
        usual: bool | str = bool(given or allowed or typed) or any_room
        usual = "optional" if preferred and not usual else usual
        found = {"needsRoom": row.read("Needs room", _needs_room, usual)}
        if found["needsRoom"] is False and given:
            row.fault("Room", "there is a room, but 'Needs room' says no: clear one of them")
        has_no_wish = found["needsRoom"] is True and not (allowed or typed or preferred)
        for column, rooms, room_type in (
            (ALLOWED_ROOMS, [room for room in allowed if room in typed or not typed], None),
            (ALLOWED_ROOMS, typed, joined(types)),
            (PREFERRED_ROOMS, preferred, None),
            (PREFERRED_ROOMS, self._ordinary * has_no_wish, ""),
        ):
            if rooms:
                self._rules.add_for_lessons(row, column.entry(rooms) | {"roomType": room_type}, ids)
        if len(given) == 1 and (row.has("Start") or row.has("Period")):
            return found | {"room": given[0]}
        return found

    def _typed(self, row: Row, allowed: list[str]) -> tuple[list[str], list[str]]:
        """The row's room types, and the rooms that have one of them."""
        if not row.gives("Room type"):
            return [], []
        types = row.read_list("Room type", self._types.several)
        typed = [name for name, its in self._types_of.items() if its.intersection(types)]
        if typed and allowed and not set(allowed) & set(typed):
            row.fault("Room type", f"none of the row's rooms is of the type '{joined(types)}'")
        return types, typed


def _set_types_aside(rows: Sequence[Row]) -> None:
    """When no room has a type, a row that asks for one must name its rooms too."""
    for row in rows:
        if row.gives("Room type") and not any(map(row.has, _COLUMNS)):
            advice = "list the rooms on a Rooms sheet with a column Type, or name them under Room"
            row.fault_or_remark("Room type", f"no room has a type: {advice}")
            break
    rows[0].table.set_aside("Room type")


def _rooms_are_special(rows: Sequence[Row]) -> bool:
    """Whether only lessons that name their rooms have any, as in a school that lists just a gym."""
    needs = [
        (folded(row.cell("Needs room")), row.has("Allowed rooms") or row.has("Room type"))
        for row in rows
    ]
    limited = [has_rooms for need, has_rooms in needs if need == "yes"]
    return bool(limited) and all(limited) and any(need == "no" for need, _ in needs)


def _needs_room(cell: Cell) -> bool | str:
    word = keyword(cell)
    return word if word == "optional" else word == ANY_ROOM or yes(cell)
