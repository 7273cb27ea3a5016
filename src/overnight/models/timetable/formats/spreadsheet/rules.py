"""Reads a school's rules: the Rules and Unavailable sheets, and the columns of limits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from overnight.models.tabular.cells import (
    Cell,
    Unreadable,
    is_nothing,
    keyword,
    nearest,
    quoted,
    tidy,
)
from overnight.models.tabular.clocks import clock
from overnight.models.tabular.numbers import whole
from overnight.models.tabular.table import Row
from overnight.models.timetable.formats.spreadsheet.entries import Entries
from overnight.models.timetable.formats.spreadsheet.lessons.reader import Lessons
from overnight.models.timetable.formats.spreadsheet.resources.names import ALL, Names
from overnight.models.timetable.formats.spreadsheet.resources.reader import Resources
from overnight.models.timetable.formats.spreadsheet.schema import HOME_ROOM_WEIGHT, LIMITS
from overnight.models.timetable.formats.spreadsheet.week.days import weeks_in
from overnight.models.timetable.formats.spreadsheet.week.times import Times
from overnight.models.timetable.formats.spreadsheet.week.timeslots import Period
from overnight.models.timetable.rules import NAMEABLE
from overnight.models.timetable.rules.rule import Rule
from overnight.models.timetable.school import limits

# The field of a rule that each column of the Rules sheet fills.
LISTS = {
    "Teachers": "teachers",
    "Groups": "groups",
    "Subjects": "subjects",
    "Courses": "courses",
    "Lessons": "lessons",
    "Rooms": "rooms",
}

OF_LESSONS = ("lessons", "courses", "subjects")
NARROWING = {"teachers": "ofTeachers", "groups": "ofGroups"}

BY_KEYWORD = {keyword(name): kind for name, kind in NAMEABLE.items()}
# Between two courses of four lessons, these mean four pairs, and not eight lessons at once.
_PAIRED = {kind.name for kind in NAMEABLE.values() if kind.between not in (None, "apart")}
_WHEN = ("Times", "Day", "Week", "From", "To", "Period")


class Rules:
    def __init__(
        self,
        entries: Entries,
        names: dict[str, Names],
        labelled: dict[str, list[str]],
        times: Times,
    ) -> None:
        self._entries, self._names, self._labelled, self._times = entries, names, labelled, times
        self._owners = {key: names[key] for key in ("teachers", "groups", "rooms")}
        self._together = Names(
            "teacher, group or room",
            (name for found in self._owners.values() for name in found.all),
        )
        # The kinds that some row sets for everything, or for everything with exceptions.
        self.general: set[str] = set()

    def read_rules(self, rows: Sequence[Row]) -> None:
        for row in rows:
            if row.require("Rule") and (kind := row.read("Rule", _kind, None)):
                for rule in self._paired(self._rule(row, kind)):
                    self._entries.add(row, rule)

    def read_unavailable(self, rows: Sequence[Row]) -> None:
        for row in rows:
            who = self._lists(row, {"Teacher": "teachers", "Group": "groups", "Room": "rooms"})
            if not any(map(row.has, ("Teacher", "Group", "Room", "Who"))):
                row.fault("", "name a Teacher, a Group or a Room")
            elif not _when(row):
                row.fault("Day", "give a Day, or a time")
            elif (slots := self._slots(row, whole=False)) and who:
                self._unavailable(row, who | _weight_and_note(row), slots)

    def read_limits(self, register: Resources, key: str) -> None:
        """The columns of a Teachers, Groups or Rooms sheet that are rules."""
        for name, row in register.rows:
            who = {key: [name]}
            for heading in ("Unavailable", "Days off"):
                if slots := row.read_list(heading, partial(self._times.read, whole=False)):
                    self._unavailable(row, who, slots)
            if rooms := row.read_list("Home room", self._names["rooms"].several):
                rule = {"rule": "Home rooms", "weight": HOME_ROOM_WEIGHT, "rooms": rooms}
                self._entries.add(row, rule | who)
            for column in LIMITS:
                if (limit := row.read(column.heading, _limit, None)) is not None:
                    self._entries.add(row, {"rule": column.heading, "limit": limit} | who)

    def _rule(self, row: Row, kind: type[Rule]) -> dict[str, Any]:
        rule = {"rule": kind.name} | _weight_and_note(row) | self._lists(row, LISTS)
        if (limit := row.read("Limit", _limit, None)) is not None:
            rule["limit"] = limit
        elif "limit" in kind.required:
            rule["limit"] = 0
            if rule.get("weight") != "off":
                row.require("Limit", f"'{kind.name}' needs a number")
        if (when := _when(row)) and kind.takes("timeslots"):
            slots = self._slots(row, whole=kind.name == "Allowed times")
            rule["timeslots"] = [slot.id for slot in slots]
        elif when:
            row.fault(when, f"'{kind.name}' takes no times")
        elif kind.about == "times":
            row.fault("Times", f"'Times' is empty: '{kind.name}' needs some")
        if not any(map(row.has, [*LISTS, "Who"])):
            self.general.add(kind.name)
            everyone = {"people": ("teachers", "groups"), "sets": ("courses",)}
            rule |= dict.fromkeys(everyone.get(kind.about, ()), ALL)
        has_lessons = any(key in rule for key in OF_LESSONS)
        if kind.about in ("sets", "rooms") and not has_lessons and rule.keys() & NARROWING:
            rule["courses"], has_lessons = ALL, True
        # Beside subjects, a group or a teacher says whose lessons of them are meant.
        if has_lessons and kind.about in ("sets", "rooms", "times"):
            rule = {NARROWING.get(key, key): value for key, value in rule.items()}
            if "rooms" in rule and kind.about == "times":
                row.fault("Rooms", "this closes the room for all lessons: give it a row of its own")
        elif kind.about == "times" and all(type(rule.get(key)) is list for key in NARROWING):
            cause = "holds for all lessons of its teachers, and for all of its groups"
            row.table.notes.remarks.append(f"The rule at {row.place()} {cause}.")
        is_general = any(
            rule.get(LISTS[heading]) == ALL
            or self._names[LISTS[heading]].leaves_out(row.cell(heading))
            for heading in ("Subjects", "Courses")
        )
        if is_general and not rule.keys() & NARROWING.values():
            self.general.add(kind.name)
        return rule | ({"between": True} if not is_general and reads_as_between(rule) else {})

    def _lists(self, row: Row, columns: dict[str, str]) -> dict[str, Any]:
        found: dict[str, Any] = {
            key: row.read(heading, self._names[key].chosen, None) or []
            for heading, key in columns.items()
            if row.has(heading)
        }
        for key, names in row.read("Who", self._anyone, dict[str, Any]()).items():
            if found.get(key) != ALL:
                found[key] = ALL if names == ALL else [*found.get(key, []), *names]
        return found

    def _anyone(self, cell: Cell) -> dict[str, Any]:
        """One column for teachers, groups and rooms alike."""
        kinds = self._owners
        everyone = {keyword(f"{all_of}{key}"): [key] for key in kinds for all_of in ("", "all ")}
        everyone |= {word: ["teachers", "groups"] for word in ("all", "everyone")}
        if keyword(cell) in everyone:
            return dict.fromkeys(everyone[keyword(cell)], ALL)
        found: dict[str, list[str]] = {}
        for name in self._together.several(cell):
            owners = [key for key, names in kinds.items() if names.find(name)]
            if len(owners) > 1:
                raise Unreadable(f"'{name}' is among both {' and '.join(owners)}: use that column")
            found.setdefault(owners[0], []).append(name)
        return found

    def _paired(self, rule: dict[str, Any]) -> list[dict[str, Any]]:
        if not isinstance(labels := rule.get("lessons"), list):
            return [rule]
        sets = [self._labelled[label] for label in labels]
        if rule["rule"] in _PAIRED and len(sets) > 1 and len(set(map(len, sets))) == 1:
            return [rule | {"lessons": list(lessons)} for lessons in zip(*sets, strict=True)]
        return [rule | {"lessons": [lesson for lessons in sets for lesson in lessons]}]

    def _slots(self, row: Row, *, whole: bool) -> list[Period]:
        times = self._times
        days = row.read("Day", times.days, [] if row.has("Day") else times.week.days)
        if days and row.has("Week"):
            its = times.days_in(row.read_list("Week", partial(weeks_in, weeks=times.weeks)))
            if not (days := [day for day in days if day in its]) and its:
                row.fault("Week", "the row's Day is in another week")
        if not days:
            return []
        if row.has("Period") + row.has("Times") + (row.has("From") or row.has("To")) > 1:
            row.fault("", "give the time in one way: as a Period, as Times, or with From and To")
        if row.has("Period"):
            return row.read_list("Period", partial(times.periods, days))
        # With no To beside it, a column 'Start' names one period.
        single = (
            "To" not in row.table.columns and keyword(row.table.typed_heading("From")) != "from"
        )
        if row.has("Times") or (single and row.has("From")):
            heading = "Times" if row.has("Times") else "From"
            slots = row.read_list(heading, partial(times.read, whole=whole))
            found = [slot for slot in slots if slot.day in days]
            if slots and not found:
                row.fault(heading, f"no period on {', '.join(days)} lies in these times")
            return found
        bounds = [h for h in ("From", "To") if row.has(h)]
        if not bounds:
            return [slot for day in days for slot in times.week.slots[day]]
        if None in [row.read(heading, clock, None) for heading in bounds]:
            return []

        def span(_: Cell) -> list[Period]:
            first, last = row.cell("From"), row.cell("To")
            found = [slot for d in days for slot in times.between(d, first, last, whole=whole)]
            if not found:
                raise Unreadable(f"no period on {', '.join(days)} lies in these times")
            return found

        return row.read_list(bounds[-1], span)

    def _unavailable(self, row: Row, who: dict[str, Any], slots: list[Period]) -> None:
        ids = [slot.id for slot in slots]
        self._entries.add(row, {"rule": "Unavailable times", "timeslots": ids} | who)


def reads_as_between(rule: dict[str, Any]) -> bool:
    """Whether a row relates its subjects or courses to each other, and not each to itself."""
    subjects, courses = rule.get("subjects") or [], rule.get("courses") or []
    if not (between := NAMEABLE[rule["rule"]].between) or ALL in (subjects, courses):
        return False
    # One course cannot overlap itself, nor start with itself: these are about a subject's courses.
    is_across = bool(subjects) and between in ("apart", "together")
    return is_across or len(subjects) + len(courses) > 1


def groups_at_once(rows: Sequence[Row], lessons: Lessons) -> Iterator[set[str]]:
    """The groups under each rule 'Same start'. Its faults are named when the rules are read."""
    rows = [row for row in rows if keyword(row.cell("Rule")) == "samestart"]
    named = lessons.groups_by_name() if rows else {}
    for row in (row for row in rows if keyword(row.cell("Weight")) not in ("off", "0")):
        yield {
            group
            for heading, (names, groups) in named.items()
            for piece in names.split(row.cell(heading))
            for group in groups.get(names.find(piece) or "", ())
        }


def _when(row: Row) -> str:
    """The first column in which a row says when it holds."""
    filled = (h for h in _WHEN if row.has(h) and (h == "Times" or not is_nothing(row.cell(h))))
    return next(filled, "")


def _kind(cell: Cell) -> type[Rule]:
    if kind := BY_KEYWORD.get(keyword(cell)):
        return kind
    raise Unreadable(f"there is no rule {quoted(cell)}: {nearest(tidy(cell), NAMEABLE)}")


def _limit(cell: Cell) -> int:
    return whole(cell, 0, limits.TIMESLOTS)


def _weight(cell: Cell) -> int | str:
    if keyword(cell) in ("hard", "off"):
        return keyword(cell)
    try:
        return whole(cell, 0, limits.WEIGHT) or "off"
    except Unreadable:
        advice = f"write hard, off, or a whole number up to {limits.WEIGHT}"
        raise Unreadable(f"{quoted(cell)} is not a weight: {advice}") from None


def _weight_and_note(row: Row) -> dict[str, Any]:
    """A rule has no room for the user's own columns, so they join its note."""
    own = map(tidy, row.others)
    found = {
        "weight": row.read("Weight", _weight, None),
        "note": "; ".join(filter(None, (row.text("Note"), *own))),
    }
    return {key: value for key, value in found.items() if value}
