"""Deals a school's rules out to the places where a workbook has them."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from overnight.models.faults import Faults
from overnight.models.tabular.cells import Cell, keyword
from overnight.models.tabular.sheets import FORMATS
from overnight.models.timetable.formats.json.fields import Fields
from overnight.models.timetable.formats.json.rules import RuleReader
from overnight.models.timetable.formats.spreadsheet import defaults, schema
from overnight.models.timetable.formats.spreadsheet.resources.names import ALL, ALL_EXCEPT, joined
from overnight.models.timetable.formats.spreadsheet.rules import (
    BY_KEYWORD,
    LISTS,
    NARROWING,
    OF_LESSONS,
    reads_as_between,
)
from overnight.models.timetable.formats.spreadsheet.spelling import Spelling
from overnight.models.timetable.rules import NAMEABLE, THE_SIX
from overnight.models.timetable.rules.rule import Rule
from overnight.models.timetable.rules.selection import ForLessons
from overnight.models.timetable.rules.times import TimesRule

# One row's cells, by heading.
Record = dict[str, Cell]

_LIMITS = {column.heading for column in schema.LIMITS}
_CHOOSING = (*OF_LESSONS, "between", "block")
_ROOM_COLUMNS = {"hard": "Allowed rooms", schema.PREFERRED_ROOM_WEIGHT: "Preferred rooms"}


class RuleRows:
    """A rule goes where a person would look for it, and to the Rules sheet if nowhere else."""

    def __init__(self, spelling: Spelling, rules: Sequence[dict[str, Any]]) -> None:
        self._spelling = spelling
        self.rules: list[Record] = []
        self.unavailable: list[Record] = []
        # Further cells in the row of a teacher, group or lesson.
        self.beside: dict[tuple[str, str], Record] = {}
        # The lessons that need an ID, since the Rules sheet names them.
        self.named: set[str] = set()
        # The kinds of the school's own rules that the rows of lessons do not hold.
        self.beyond_lessons: list[str] = []
        # For each cell 'Room type', the rooms that it stands for.
        self.typed_rooms: dict[str, str] = {}
        given = [{k: v for k, v in rule.items() if v is not None} for rule in rules]
        given = [rule | {"rule": BY_KEYWORD[keyword(rule["rule"])].name} for rule in given]
        for rule in (row for whole in given for row in self._unmistakable(whole)):
            kind = NAMEABLE[rule["rule"]]
            keys = {key for key in (*LISTS.values(), *NARROWING.values()) if key in rule}
            in_columns = self._to_columns(kind, rule, keys)
            if not (in_columns and "lessons" in keys) and not _goes_without_saying(kind, rule):
                self.beyond_lessons.append(kind.name)
            if not (in_columns or self._to_unavailable(kind, rule, keys)):
                self.rules.append(self._record(kind, rule))
                self.named.update(spelling.names(rule, "lessons"))
        self.rules += [self._record(NAMEABLE[r["rule"]], r) for r in self._implied(given)]

    def _unmistakable(self, rule: dict[str, Any]) -> list[dict[str, Any]]:
        """A row means less than an entry in JSON with the same lists, so that may take several."""
        school, kind = self._spelling.school, NAMEABLE[rule["rule"]]
        is_typed = school.origin.get("format") in FORMATS
        if "roomType" in rule and not is_typed:
            rule = {key: value for key, value in rule.items() if key != "roomType"}
        if rule.get("roomType") == "":
            return []  # The reader adds it again.
        has_lessons = any(key in rule for key in OF_LESSONS)
        is_union = kind.about == "times" and has_lessons and rule.keys() & {"rooms", *NARROWING}
        if "block" in rule:
            is_plain = is_typed
        else:
            is_plain = not is_union and reads_as_between(rule) == bool(rule.get("between"))
        if is_plain:
            return [rule]
        rest = {k: v for k, v in rule.items() if k not in (*_CHOOSING, *NARROWING.values())}
        found = self._reader.read(Fields(rule | {"weight": 1}, "", Faults()))
        assert isinstance(found, ForLessons)
        sets: Sequence[Sequence[int]] = found.lesson_sets
        rows = []
        if is_union and isinstance(found, TimesRule):
            theirs = set(replace(found, lesson_sets=()).all_lessons(school))
            rows, sets = [rest], [sorted(set(found.lessons) - theirs)]
            rest = {k: v for k, v in rest.items() if k not in ("rooms", *NARROWING)}
        return rows + [rest | {"lessons": [school.lessons[x].id for x in s]} for s in sets if s]

    @cached_property
    def _reader(self) -> RuleReader:
        return RuleReader(self._spelling.school)

    def _implied(self, rules: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        """What holds without being named, and the reader's defaults that do not hold."""
        named = {rule["rule"] for rule in rules}
        general = {
            str(record["Rule"])
            for record in self.rules
            for cell in (record["Subjects"], record["Courses"])
            if cell == ALL or str(cell).startswith(ALL_EXCEPT)
            if not (record["Teachers"] or record["Groups"])
        }
        unwanted = defaults.wishes(rules, general, rooms=bool(self._spelling.rooms))
        return [{"rule": kind.name} for kind in THE_SIX if kind.name not in named] + [
            rule | {"weight": "off"} for rule in unwanted
        ]

    def _record(self, kind: type[Rule], rule: dict[str, Any]) -> Record:
        lists = rule | {key: rule[of] for key, of in NARROWING.items() if of in rule}
        limit = kind.optional.get("limit") if rule.get("limit") is None else rule["limit"]
        return {
            "Rule": kind.name,
            "Weight": _weight(kind, rule),
            "Limit": "" if limit is None else limit,
            "Times": self._spelling.times(rule) if rule.get("timeslots") is not None else "",
            "Note": str(rule.get("note") or ""),
        } | {heading: self._spelling.cell(lists, key) for heading, key in LISTS.items()}

    def _to_unavailable(self, kind: type[Rule], rule: dict[str, Any], keys: set[str]) -> bool:
        columns = {"Teacher": "teachers", "Group": "groups", "Room": "rooms"}
        if kind.name != "Unavailable times" or not keys <= set(columns.values()):
            return False
        shared: Record = {h: self._spelling.cell(rule, key) for h, key in columns.items()}
        shared |= {"Weight": _weight(kind, rule), "Note": str(rule.get("note") or "")}
        for days, span in self._spelling.spans(rule):
            first, last = (dt.timedelta(seconds=moment) for moment in span or (0, 0))
            hours: Record = {"From": first, "To": last} if span else {}
            self.unavailable.append(shared | {"Day": days} | hours)
        return True

    def _to_columns(self, kind: type[Rule], rule: dict[str, Any], keys: set[str]) -> bool:
        weight, owners = _weight(kind, rule), keys - {"rooms"}
        if len(owners) != 1 or rule.get("note") or rule[key := min(owners)] == ALL:
            return False
        names, rooms = self._spelling.names(rule, key), self._spelling.names(rule, "rooms")
        cell: Cell = joined(rooms)
        if "block" in rule:
            heading, cell = "Block", rule["block"]
        elif "roomType" in rule:
            self.typed_rooms[rule["roomType"]] = joined(rooms)
            heading, cell = "Room type", rule["roomType"]
        elif (
            kind.name == "Allowed rooms" and key == "lessons" and rooms and weight in _ROOM_COLUMNS
        ):
            heading = _ROOM_COLUMNS[weight]
        elif kind.name == "Allowed starts" and key == "lessons" and weight == "hard":
            if not rule["timeslots"]:
                return False
            heading, cell = kind.name, self._spelling.times(rule)
        elif len(names) != 1:
            return False
        elif kind.name == "Home rooms" and rooms and weight == schema.HOME_ROOM_WEIGHT:
            heading = "Home room"
        elif kind.name in _LIMITS and weight == "hard" and not rule.get("timeslots"):
            heading, cell = kind.name, self._record(kind, rule)["Limit"]
        else:
            return False
        records = [self.beside.setdefault((key, name), {}) for name in names]
        if any(heading in record for record in records):
            return False
        for record in records:
            record[heading] = cell
        return True


def _goes_without_saying(kind: type[Rule], rule: dict[str, Any]) -> bool:
    """Whether a rule is only one of the defaults, of a spreadsheet or of JSON."""
    weight = _weight(kind, rule)
    if kind.about == "school":
        return weight == _weight(kind, {}) or (weight == "off" and kind.weight is not None)
    return weight == "off" or any(rule == default.rule for default in defaults.DEFAULTS)


def _weight(kind: type[Rule], rule: dict[str, Any]) -> str | int:
    weight = kind.weight if rule.get("weight") is None else rule["weight"]
    if weight is None:
        return "hard"
    return weight.lower() if isinstance(weight, str) else int(weight) or "off"
