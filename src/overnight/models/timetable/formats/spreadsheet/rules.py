"""Reads a school's rules: the Rules and Unavailable sheets, and the columns of limits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, combinations, pairwise, product
from typing import Any

from overnight.models.tabular.cells import (
    Cell,
    Unreadable,
    keyword,
    nearest,
    quoted,
    tidy,
)
from overnight.models.tabular.clocks import clock
from overnight.models.tabular.numbers import whole
from overnight.models.tabular.table import Row, Table
from overnight.models.timetable.formats.json.lesson_sets import in_step
from overnight.models.timetable.formats.json.rules import SELECTORS
from overnight.models.timetable.formats.spreadsheet.entries import Entries
from overnight.models.timetable.formats.spreadsheet.lessons.reader import Lessons
from overnight.models.timetable.formats.spreadsheet.names import ALL, ALL_EXCEPT, Names
from overnight.models.timetable.formats.spreadsheet.resources.reader import Resources
from overnight.models.timetable.formats.spreadsheet.rule_columns import (
    HOME_ROOM,
    LIMITS,
    LISTS,
    MAX_LOAD,
    MIN_LOAD,
    NARROWING,
    OF_LESSONS,
    UNAVAILABLE,
    VALUES,
    Entry,
    may_mean_people,
    number,
    reads_as_between,
    things_named,
)
from overnight.models.timetable.formats.spreadsheet.schema import GUIDE
from overnight.models.timetable.formats.spreadsheet.week.days import weeks_in
from overnight.models.timetable.formats.spreadsheet.week.times import Times
from overnight.models.timetable.formats.spreadsheet.week.timeslots import Period
from overnight.models.timetable.rules import NAMEABLE, Rule, known_as
from overnight.models.timetable.school import limits

_BY_KEYWORD = {keyword(name): kind for name, kind in NAMEABLE.items()}
_WHEN = ("Times", "Day", "Week", "From", "To", "Period")
_STRENGTHS = {"hard", "soft"}
_LIKE_WEIGHT = {*_STRENGTHS, "hardsoft", "hardorsoft", "must", "required", "mandatory", "strict"}
_LIKE_WEIGHT |= {"priority", "importance", "penalty", "active", "enabled"}


class Rules:
    def __init__(
        self,
        entries: Entries,
        names: dict[str, Names],
        labelled: dict[str, list[str]],
        buildings: dict[str, list[str]],
        times: Times,
    ) -> None:
        """`labelled` has the lessons of each Lesson ID, and `buildings` the rooms of each."""
        self._entries, self._names, self._labelled, self._times = entries, names, labelled, times
        self._rooms_at = buildings | {room: [room] for room in names["rooms"].all}
        if buildings:
            self._names = names | {"rooms": Names("room or building", self._rooms_at)}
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
                for entry in self._with_lessons(kind, self._entry(row, kind)):
                    self._entries.add(row, entry)

    def read_unavailable(self, rows: Sequence[Row]) -> None:
        for row in rows:
            who = self._lists(row, {"Teacher": "teachers", "Group": "groups", "Room": "rooms"})
            if not any(map(row.has, ("Teacher", "Group", "Room", "Who"))):
                row.fault("", "name a Teacher, a Group or a Room")
            elif not _when(row):
                row.fault("Day", "give a Day, or a time")
            elif (slots := self._slots(row, whole=False)) and who:
                self._entries.add(row, UNAVAILABLE.entry(_ids(slots)) | who | _weight_and_note(row))

    def read_limits(self, register: Resources, key: str) -> None:
        """The columns of a Teachers, Groups or Rooms sheet that are rules."""
        for name, row in register.rows:
            who = {key: [name]}
            for heading in (UNAVAILABLE.heading, "Days off"):
                if heading == "Days off" and row.text(heading).isdecimal():
                    advice = "name the days, or for any days use a column 'Max days per week'"
                    row.fault(heading, f"{quoted(row.cell(heading))} is a number: {advice}")
                elif slots := row.read_list(heading, partial(self._times.read, whole=False)):
                    self._entries.add(row, UNAVAILABLE.entry(_ids(slots)) | who)
            if rooms := row.read_list(HOME_ROOM.heading, self._rooms):
                self._entries.add(row, HOME_ROOM.entry(rooms) | who)
            for column in (
                column for column in (*LIMITS, MIN_LOAD, MAX_LOAD) if row.gives(column.heading)
            ):
                if (limit := row.read(column.heading, number, None)) is not None:
                    self._entries.add(row, column.entry(limit) | who)
            least, most = (
                row.read(x.heading, number, None) if row.gives(x.heading) else None
                for x in (MIN_LOAD, MAX_LOAD)
            )
            if least is not None and most is not None and least > most:
                row.fault(MIN_LOAD.heading, f"{least} is more than the {MAX_LOAD.heading}, {most}")

    def _entry(self, row: Row, kind: type[Rule]) -> Entry:
        """A column that the kind does not take goes along, for JSON's reader to refuse."""
        entry = {"rule": kind.name} | _weight_and_note(row) | self._whom(row, kind)
        for heading, (key, parse) in VALUES.items():
            if row.gives(heading):
                entry[key] = row.read(heading, parse, None)
            elif key in kind.required and entry.get("weight") == "off" and parse is number:
                entry[key] = 0
            elif key in kind.required:
                needed = "a number" if parse is number else f"a {heading}"
                row.fault(heading, f"'{heading}' is empty: '{kind.name}' needs {needed}")
        when = _when(row)
        if "timeslots" in kind.required and not (when or row.has("Times")):
            row.fault("Times", f"'Times' is empty: '{kind.name}' needs some")
        elif when and not kind.takes("timeslots"):
            row.fault(when, f"'{kind.name}' takes no times")
        elif when or "timeslots" in kind.required:
            entry["timeslots"] = _ids(self._slots(row, whole=kind.whole_periods))
        is_general = any(
            entry.get(key) == ALL or self._names[key].leaves_out(row.cell(key.title()))
            for key in ("subjects", "courses")
        )
        if is_general and not entry.keys() & {"tags", *NARROWING.values()}:
            self.general.add(kind.name)
        if not is_general and reads_as_between(kind, entry):
            if kind.several == "either" and "between" not in entry:
                advice = "add a column Between, with yes for the first or no for the second"
                row.fault("", f"is this between the courses, or within each? To say, {advice}")
            entry.setdefault("between", True)
        named = 0 if is_general or things_named(entry) == ALL else len(things_named(entry))
        if named > 1 and kind.pairwise and kind.about == "sets" and not kind.between:
            cause = "holds within each course. To relate their lessons, name their Lesson IDs"
            row.remark(f"The rule at {row.place()} {cause}.")
        # With one subject, these relate its own courses.
        is_across = kind.between in ("apart", "together") and entry.get("between")
        if is_across and named > 1 and "courses" not in entry:
            advice = "To have it hold among the classes of one, give that a row of its own"
            row.remark(f"The rule at {row.place()} holds only between those it names. {advice}.")
        if kind.orders and 1 in (named, len(entry.get("lessons", ()))):
            advice = "name two or more in one cell, in their order, as in 'Theory; Practical'"
            row.fault_or_remark("", f"'{kind.name}' has nothing to come second: {advice}")
        return entry

    def _whom(self, row: Row, kind: type[Rule]) -> Entry:
        lists, selectors = self._lists(row, LISTS), SELECTORS[kind.name]
        if any(lists.get(key) for key in selectors):
            # Beside a name, a dash is only an empty cell.
            lists = {key: names for key, names in lists.items() if names or key in kind.required}
        if not lists:
            self.general.add(kind.name)
        if kind.takes("lesson_sets"):
            return _for_lessons(row, kind, lists)
        if not lists and "teachers" in selectors:
            return dict.fromkeys(NARROWING, ALL)
        if kind.takes("only") and lists.keys().isdisjoint(selectors) and "groups" in selectors:
            # To a teacher of the subject it would be a limit on all that they teach.
            advice = "For teachers, write 'all' or their names under Teachers"
            row.remark(f"The rule at {row.place()} was taken to be for all groups. {advice}.")
            return lists | {"groups": ALL}
        return lists

    def _rooms(self, cell: Cell) -> list[str]:
        """A building stands for its rooms."""
        places = self._names["rooms"].several(cell)
        return list(dict.fromkeys(room for at in places for room in self._rooms_at.get(at, [at])))

    def _chosen(self, key: str, cell: Cell) -> list[str] | str:
        names = self._names[key]
        if (chosen := names.chosen(cell)) == ALL or key != "rooms":
            return chosen
        if names.leaves_out(cell):
            left_out = self._rooms(tidy(cell)[len(ALL_EXCEPT) :])
            return [room for room in self._owners[key].all if room not in left_out]
        return self._rooms(cell)

    def _lists(self, row: Row, columns: dict[str, str]) -> dict[str, Any]:
        found: dict[str, Any] = {
            key: row.read(heading, partial(self._chosen, key), None) or []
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

    def _with_lessons(self, kind: type[Rule], entry: Entry) -> Iterable[Entry]:
        """Each Lesson ID stands for its row's lessons, which are related as courses would be."""
        if not isinstance(labels := entry.get("lessons"), list):
            return [entry]
        sets = [self._labelled[label] for label in labels]
        sizes = set(map(len, sets))
        found: Iterable[Iterable[str]] = [chain(*sets)]
        if len(sets) > 1 and sizes != {1} and kind.between not in (None, "apart"):
            if not entry.get("between", kind.several != "within" or 1 in sizes):
                found = sets
            elif kind.between == "each":
                found = (two for a, b in combinations(sets, 2) for two in product(a, b))
            elif len(sizes) == 1:
                found = zip(*sets, strict=True)
            elif kind.orders:
                found = (
                    (a[i], b[j])
                    for a, b in pairwise(sets)
                    for i, j in in_step(range(len(a)), range(len(b)))
                )
        # Subjects and courses in the same row must count only once.
        rest = {key: value for key, value in entry.items() if key not in ("subjects", "courses")}
        return ((rest if n else entry) | {"lessons": list(its)} for n, its in enumerate(found))

    def _slots(self, row: Row, *, whole: bool) -> list[Period]:
        times = self._times
        days = row.read("Day", times.days, [] if row.has("Day") else times.week.days)
        if days and row.has("Week"):
            its = times.days_in(row.read_list("Week", partial(weeks_in, weeks=times.weeks)))
            if not (days := [day for day in days if day in its]) and its:
                row.fault("Week", "the row's Day is in another week")
        if not days:
            return []
        if row.has("Period") + row.gives("Times") + (row.has("From") or row.has("To")) > 1:
            row.fault("", "give the time in one way: as a Period, as Times, or with From and To")
        if row.has("Period"):
            return row.read_list("Period", partial(times.periods, days))
        # With no To beside it, a column 'Start' names one period.
        single = (
            "To" not in row.table.columns and keyword(row.table.typed_heading("From")) != "from"
        )
        if not _when(row):
            return []
        if row.gives("Times") or (single and row.has("From")):
            heading = "Times" if row.gives("Times") else "From"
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


def _for_lessons(row: Row, kind: type[Rule], lists: Entry) -> Entry:
    """Beside subjects or the like, a teacher or a group says whose lessons of them are meant."""
    selectors = SELECTORS[kind.name]
    if may_mean_people(kind, lists) and not kind.orders:
        other = f"use '{kind.for_people}'" if kind.for_people else "name their Lesson IDs"
        row.fault(
            "",
            f"'{kind.name}' holds for each course by itself. For the lessons of a teacher or a "
            f"group taken together, {other}. For each course, write 'all' under Courses",
        )
    elif kind.for_people and "subjects" in lists and "teachers" in lists:
        row.fault_or_remark(
            "",
            f"'{kind.name}' holds for each course by itself. For a teacher's lessons taken "
            f"together, use '{kind.for_people}'. For each course, clear Teachers, or name the "
            "Courses in place of the Subjects",
        )
    if lists.keys() & set(OF_LESSONS):
        if "rooms" in lists and "rooms" in selectors:
            row.fault("Rooms", "this closes the room for all lessons: give it a row of its own")
    elif "teachers" in selectors:
        if all(type(lists.get(key)) is list for key in NARROWING):
            cause = "holds for all lessons of its teachers, and for all of its groups"
            row.remark(f"The rule at {row.place()} {cause}.")
        return lists
    elif not kind.orders and (not lists or lists.keys() & NARROWING):
        lists = lists | {"subjects" if kind.pooled else "courses": ALL}
    return {NARROWING.get(key, key): names for key, names in lists.items()}


def refuse_own_weights(table: Table) -> None:
    """Left unread, a column such as 'Hard?' would let a wish be a hard rule."""
    for at in table.others:
        heading = Row(table, table.top, table.header).at(at)
        words = {keyword(row.at(at)) for row in table} - {""}
        is_weight = keyword(heading) in _LIKE_WEIGHT or ("soft" in words and words <= _STRENGTHS)
        if words and is_weight and keyword(heading) not in table.sheet.renames:
            cause = f"the column {table.column_name(at)} seems to say how much a row counts"
            advice = "write hard, off or a number under Weight, and delete this column"
            table.advise(f"{cause}: {advice}. To leave it unread,", f"{tidy(heading)}=-", at)


def groups_at_once(rows: Sequence[Row], lessons: Lessons) -> Iterator[set[str]]:
    """The groups under each rule that starts lessons together. Its faults are named later."""
    together = {word for word, kind in _BY_KEYWORD.items() if kind.between == "together"}
    rows = [row for row in rows if keyword(row.cell("Rule")) in together]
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
    return next(filter(row.gives, _WHEN), "")


def _ids(slots: list[Period]) -> list[str]:
    return [slot.id for slot in slots]


def _kind(cell: Cell) -> type[Rule]:
    if kind := _BY_KEYWORD.get(keyword(cell)):
        return kind
    if not (advice := nearest(known_as(tidy(cell)) or tidy(cell), NAMEABLE)).endswith("?"):
        advice = f"the sheet '{GUIDE}' of any workbook that Overnight writes lists them"
    raise Unreadable(f"there is no rule {quoted(cell)}: {advice}")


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
