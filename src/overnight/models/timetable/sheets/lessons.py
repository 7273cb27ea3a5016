"""Reads the Lessons sheet. A row is a demand (it has Per week) or one lesson of a timetable."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import overnight
from overnight.models.timetable.reading import limits
from overnight.models.timetable.sheets import values
from overnight.models.timetable.sheets.book import Cell
from overnight.models.timetable.sheets.days import RANGE
from overnight.models.timetable.sheets.forms import PREFERRED_ROOM_WEIGHT
from overnight.models.timetable.sheets.names import ALL, Names, distinct
from overnight.models.timetable.sheets.roster import Register, head_count
from overnight.models.timetable.sheets.table import Entries, Notes, Row, Table
from overnight.models.timetable.sheets.times import Times
from overnight.models.timetable.sheets.values import Unreadable, quoted, tidy
from overnight.models.timetable.sheets.week import Period
from overnight.models.timetable.words import listed

MOST_PER_WEEK = 200

_ROOM_COLUMNS = ("Room", "Allowed rooms", "Preferred rooms")


def lesson_rows(table: Table, notes: Notes) -> list[Row]:
    """The rows that are lessons, and no totals, section headings or footnotes."""
    is_timetable = table.columns.keys() & {"Day", "Length"}
    if not table.require("Subject", "Teacher", "Group", *([] if is_timetable else ["Per week"])):
        return []
    rows, skipped = [], []
    for row in table:
        filled = [heading for heading in table.columns if row.has(heading)]
        words = [
            values.keyword(row.cell(h)) for h in ("Subject", "Teacher", "Group") if h in filled
        ]
        is_total = len(words) < 2 and all(re.match("(sub|grand)?total|sum$", w) for w in words)
        if len(filled) > 1 and not is_total:
            rows.append(row)
        elif not (is_total and words):
            skipped.append(str(row.index + 1))
    if skipped:
        where = f" of sheet '{table.sheet.name}'" if table.sheet.name else ""
        notes.remarks.append(f"Left out, as holding no lesson: row {listed(skipped)}{where}.")
    if not rows:
        table.fault("there are no lessons below the header")
    return rows


class Lessons:
    def __init__(
        self, teachers: Register, groups: Register, rooms: Register, times: Times, rules: Entries
    ) -> None:
        self.entries = Entries()
        self.subjects = Names("subject")
        # The lessons that each Lesson ID stands for.
        self.labelled: dict[str, list[str]] = {}
        self.stale_ends: list[str] = []
        self._teachers, self._groups, self._rooms = teachers, groups, rooms
        self._times, self._rules = times, rules
        self._rooms_are_special = False
        self._room_rules: dict[tuple[object, ...], list[str]] = {}

    def read(self, rows: Sequence[Row]) -> None:
        self._teachers.survey([row.cell(h) for row in rows for h in ("Teacher", "Co-teacher")])
        self._groups.survey([row.cell("Group") for row in rows])
        self._rooms.survey([row.cell(heading) for row in rows for heading in _ROOM_COLUMNS])
        self._rooms_are_special = _rooms_are_special(rows)
        lengths = [_lengths(row) for row in rows]
        if (count := sum(map(len, lengths))) > limits.LESSONS:
            raise overnight.BadInput(f"has {count:,} lessons, and the limit is {limits.LESSONS:,}")
        for row, its_lengths, ids in zip(rows, lengths, self._ids(rows, lengths), strict=True):
            shared = self._people(row) | self._details(row)
            shared |= self._time(row, ids, its_lengths) | self._room(row, ids)
            if shared.get("pinned") and "timeslot" not in shared and not row.has("Start"):
                row.fault("Pinned", "a pinned lesson needs a Day and a Start")
            for own_id, length in zip(ids, its_lengths, strict=True):
                self.entries.add(row, {"id": own_id, "periods": length or 1} | shared)

    def spell_out_everyone(self, groups: Sequence[dict[str, Any]]) -> None:
        """Once every name is known. A class brings its subgroups along."""
        inner = {name for group in groups for name in group.get("subgroups", ())}
        classes = [group["name"] for group in groups if group["name"] not in inner]
        everyone = {"teachers": self._teachers.names.all, "studentGroups": classes}
        for row, lesson in zip(self.entries.rows, self.entries.values, strict=True):
            for key, names in everyone.items():
                if lesson[key] == ALL:
                    self.entries.count(row, len(names))
                    lesson[key] = names

    def _ids(self, rows: Sequence[Row], lengths: list[list[int]]) -> list[list[str]]:
        labels = [row.text("Lesson ID") for row in rows]
        owners = [label for label, found in zip(labels, lengths, strict=True) for _ in found]
        totals, seen, wanted = Counter(owners), Counter[str](), []
        for number, label in enumerate(owners, 1):
            seen[label] += 1
            several = totals[label] > 1
            wanted.append(
                (f"{label}.{seen[label]}" if several else label) if label else f"L{number}"
            )
        # A label that was typed comes before one that was made up.
        order = sorted(range(len(wanted)), key=lambda n: wanted[n] != owners[n])
        unique = dict(zip(order, distinct(wanted[n] for n in order), strict=True))
        for number, label in enumerate(owners):
            if label:
                self.labelled.setdefault(label, []).append(unique[number])
        for label, ids in list(self.labelled.items()):
            if (family := re.fullmatch(r"(.+)\.\d+", label)) and family[1] not in totals:
                self.labelled.setdefault(family[1], []).extend(ids)
        numbers = iter(range(len(owners)))
        return [[unique[next(numbers)] for _ in found] for found in lengths]

    def _people(self, row: Row) -> dict[str, Any]:
        row.require("Subject")
        row.require("Teacher", "write a name, or '-' if there is none")
        row.require("Group", "write a name, or '-' if there is none")
        subject = self.subjects.adopt(row.text("Subject"))
        return {
            "subject": subject,
            "teachers": self._teachers_of(row),
            "studentGroups": self._groups_of(row),
        }

    def _teachers_of(self, row: Row) -> list[str] | str:
        if self._teachers.is_everyone(row.cell("Teacher")):
            return ALL
        return [name for h in ("Teacher", "Co-teacher") for name in self._teachers.named_in(row, h)]

    def _groups_of(self, row: Row) -> list[str] | str:
        if self._groups.is_everyone(row.cell("Group")):
            return ALL
        groups = self._groups.named_in(row, "Group")
        if (part := row.text("Subgroup")) and not values.is_nothing(part):
            groups = [self._subgroup(row, group, part) for group in groups]
        return groups

    def _subgroup(self, row: Row, group: str, part: str) -> str:
        whole_name = part.casefold().startswith(f"{group.casefold()} ")
        return self._groups.use(part if whole_name else f"{group} {part}", row, "Subgroup")

    def _details(self, row: Row) -> dict[str, Any]:
        found = {
            "students": row.read("Students", head_count, None),
            "course": row.text("Course key") or None,
            "pinned": row.read("Pinned", values.yes, None),
            "origin": {"columns": row.others} if row.table.others else None,
        }
        return {key: value for key, value in found.items() if value is not None}

    def _time(self, row: Row, ids: list[str], lengths: list[int]) -> dict[str, Any]:
        times, demand = self._times, row.has("Per week")
        days = row.read_list("Day", times.days)
        heading = "Start" if row.has("Start") else "Period"
        if not days and not row.has(heading):
            return {}

        def starts(cell: Cell) -> list[Period]:
            if heading == "Period":
                return times.periods(days or times.week.days, cell)
            if days:
                return [times.start(day, cell) for day in days]
            return times.on(times.week.days, RANGE.split(tidy(cell))[0], whole=False)

        whole_days = [] if row.has(heading) else [s for d in days for s in times.week.slots[d]]
        if not (slots := row.read(heading, starts, whole_days)):
            return {}
        if not demand and len(days) > 1 and row.has(heading):
            row.fault("Day", "a row without 'Per week' is one lesson: give each day a row")
        # Periods 1-2 are a double lesson, unless a demand of another length chooses among them.
        fills = len(slots) == 1 or not demand or lengths == [len(slots)]
        if len(days) == 1 and row.has(heading) and fills:
            if len(ids) > 1:
                row.fault(heading, f"{len(ids)} lessons cannot have one start: give each a row")
            found: dict[str, Any] = {"timeslot": slots[0].id}
            if demand and not row.has("Pinned"):
                found["pinned"] = True
            length = lengths[0] if lengths else 1
            if len(slots) > 1:
                return found | self._length_by_periods(row, slots, length)
            return found | self._length_by_end(row, slots[0], length)
        if demand and ids:
            chosen = [slot.id for slot in slots]
            self._rules.add(row, {"rule": "Allowed starts", "lessons": ids, "timeslots": chosen})
        return {}

    def _length_by_periods(self, row: Row, slots: list[Period], length: int) -> dict[str, int]:
        today = self._times.week.slots[slots[0].day]
        if slots != today[today.index(slots[0]) :][: length or len(slots)]:
            row.fault("Period", "these are not the periods of one lesson: give each lesson a row")
        return {"periods": length or len(slots)}

    def _length_by_end(self, row: Row, first: Period, length: int) -> dict[str, int]:
        today = self._times.week.slots[first.day]
        later, ends = today[today.index(first) :], RANGE.split(tidy(row.cell("Start")))

        def periods_until(cell: Cell) -> int:
            end = self._times.clock(first.day, cell) or values.DAY
            return next((n for n, slot in enumerate(later, 1) if slot.end == end), 0)

        if len(ends) == 2:
            periods = row.read("Start", lambda _: periods_until(ends[1]), None)
        else:
            periods = row.read("End", periods_until, None)
        if periods is None or periods == min(length, len(later)):
            return {}
        if length:
            self.stale_ends.append(str(row.index + 1))
        elif not periods:
            row.fault("End", f"no period after {first.id} ends then")
        return {} if length else {"periods": periods or 1}

    def _room(self, row: Row, ids: list[str]) -> dict[str, Any]:
        listing = self._rooms
        given, allowed, preferred = (
            row.read_list(heading, listing.names.several)
            if listing.rows
            else listing.named_in(row, heading)
            for heading in _ROOM_COLUMNS
        )
        # A room beside a timed lesson is only where it is now, provided that it has others.
        if row.has("Per week") or len(given) > 1 or not (listing.rows or allowed or preferred):
            allowed = allowed or given
        for rooms, weight in ((allowed, "hard"), (preferred, PREFERRED_ROOM_WEIGHT)):
            if rooms and ids:
                if (key := (weight, *rooms)) not in self._room_rules:
                    rule = {"rule": "Allowed rooms", "weight": weight, "rooms": rooms}
                    self._rules.add(row, rule | {"lessons": self._room_rules.setdefault(key, [])})
                self._room_rules[key] += ids
        declined = row.has("Room") and values.is_nothing(row.cell("Room")) and not given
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
    needs = [(values.folded(row.cell("Needs room")), row.has("Allowed rooms")) for row in rows]
    limited = [has_rooms for need, has_rooms in needs if need == "yes"]
    return bool(limited) and all(limited) and any(need == "no" for need, _ in needs)


def _lengths(row: Row) -> list[int]:
    """The length of each of a row's lessons. 0 leaves it to End."""
    length = row.read("Length", _length, 0)

    def per_week(cell: Cell) -> list[int]:
        text = tidy(cell).lower().replace("\N{MULTIPLICATION SIGN}", "x")
        try:
            if "x" in text or re.search(r"[\d ]\+", text):
                parts = text.split("+", MOST_PER_WEEK)
                lengths = [found for part in parts for found in _repeated(part)]
                return lengths[: values.whole(len(lengths), 1, MOST_PER_WEEK)]
            count = values.whole(cell, 0, MOST_PER_WEEK)
        except Unreadable:
            cause = f"write a count up to {MOST_PER_WEEK}, such as 4, or lengths, such as 2+1+1"
            raise Unreadable(f"{quoted(cell)} is not a number of periods: {cause}") from None
        if length > 1 and count > 1:
            raise Unreadable(f"with a Length, {count} may be lessons or periods: write 2+2")
        return [length or 1] * count

    if "Per week" in row.table.columns and not (row.has("Day") or length):
        row.require("Per week", "write a count such as 4, or lengths such as 2+1+1")
    return row.read("Per week", per_week, [length])


def _repeated(text: str) -> list[int]:
    """`2` is one double period, and `3x2` three of them."""
    count, _, length = text.rpartition("x")
    return [_length(length)] * values.whole(count or "1", 1, MOST_PER_WEEK)


def _length(cell: Cell) -> int:
    return values.whole(cell, 1, limits.PERIODS_PER_DAY)


def _needs_room(cell: Cell) -> bool | str:
    return "optional" if values.keyword(cell) == "optional" else values.yes(cell)
