"""From a workbook or a CSV file to a school's document; or to every fault, each at its cell."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import overnight
from overnight.models.tabular.cells import is_nothing
from overnight.models.tabular.sheets import read_sheets
from overnight.models.tabular.table import Notes, Row, Table, grouped, rows_of
from overnight.models.tabular.totals import without_totals
from overnight.models.tabular.weekdays import language_in
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.formats.json.unused import excessive_rules, idle_rules, loose_rules
from overnight.models.timetable.formats.spreadsheet import defaults, schema
from overnight.models.timetable.formats.spreadsheet.detection import identify_sheets
from overnight.models.timetable.formats.spreadsheet.entries import Entries
from overnight.models.timetable.formats.spreadsheet.labels import (
    check_buildings,
    check_subjects,
    check_tags,
)
from overnight.models.timetable.formats.spreadsheet.lessons.blocks import read_blocks
from overnight.models.timetable.formats.spreadsheet.lessons.reader import Lessons, course_of
from overnight.models.timetable.formats.spreadsheet.lessons.rows import lesson_rows
from overnight.models.timetable.formats.spreadsheet.lessons.times import (
    follow_moved_bells,
    week_by_week,
)
from overnight.models.timetable.formats.spreadsheet.marks import check_looks, clear_dashes
from overnight.models.timetable.formats.spreadsheet.names import Names
from overnight.models.timetable.formats.spreadsheet.origin import own_headings, to_json, was_edited
from overnight.models.timetable.formats.spreadsheet.resources.divisions import (
    Divisions,
    groups_named,
)
from overnight.models.timetable.formats.spreadsheet.resources.name_checks import check_names
from overnight.models.timetable.formats.spreadsheet.resources.reader import Resources, room_entries
from overnight.models.timetable.formats.spreadsheet.rule_columns import HEADINGS, Entry, headings_of
from overnight.models.timetable.formats.spreadsheet.rules import (
    Rules,
    groups_at_once,
    refuse_own_weights,
)
from overnight.models.timetable.formats.spreadsheet.week.calendar import read_calendar
from overnight.models.timetable.formats.spreadsheet.week.times import Times
from overnight.models.timetable.formats.spreadsheet.week.timeslots import (
    Week,
    period_number,
    read_bell_times,
    read_timeslots,
    week_of_lessons,
)
from overnight.models.timetable.school import Document, School
from overnight.models.words import listed

_ENTRY = re.compile(r"(lessons|timeslots|rooms|groups|rules)\[(\d+)\]\.?(\w*)")
_FIELD_LIST = re.compile(r"(: it takes|' needs one of) ([\w, ]+)")
_HEADINGS = HEADINGS | {"startTime": "Start", "endTime": "End", "periodNumber": "Number in day"}


def read(
    source: overnight.Source,
    *,
    to_solve: bool = True,
    whole: Mapping[str, Sequence[str]] | None = None,
) -> Document:
    """Unless it is `to_solve`, only the file's timetable is wanted, and it may lack rules.

    `whole` has the names under each heading that are not to be taken for lists.
    """
    notes = Notes()
    sheets = read_sheets(source, schema.LESSONS, schema.REPORTS, with_looks=True)
    if not to_solve and any(schema.FINGERPRINT in row for s in sheets for row in s.rows[:1]):
        # The param columns is about the school's own file, and this one has our headings.
        sheets = [replace(sheet, renames={}) for sheet in sheets]
    tables, spare = identify_sheets(sheets, notes)
    main = tables[schema.LESSONS.title][0]
    for table in (read_tables := [table for found in tables.values() for table in found]):
        clear_dashes(table)
        check_looks(table)
    # A timetable, unlike a list of demands, may be one that an earlier release wrote.
    notes.lenient = not any(row.has("Per week") and row.has("Teacher") for row in main)
    if not (rows := lesson_rows(main, notes)):
        notes.faults.refuse()
    notes.lenient = not any(row.has("Per week") for row in rows)
    if to_solve:
        _refuse_extract(main)
    week = _read_week(tables, rows, notes)
    teachers, groups, rooms = registers = [
        Resources(one, _listed(tables[f"{one}s"], one), notes, (whole or {}).get(one, ()))
        for one in ("Teacher", "Group", "Room")
    ]
    for table in () if notes.lenient else tables[schema.TEACHERS.title]:
        for edge in ("Min", "Max"):
            meanings = [f"{edge} load", f"{edge} periods per day"]
            table.ask_about(schema.vague_loads(edge.lower()), meanings)
    day_cells = (r.text(h) for t in read_tables for r in t for h in ("Day", "Days off") if r.has(h))
    times = Times(week, language_in(set(day_cells)))
    for table in () if times.weeks else (main, *tables["Unavailable"], *tables["Rules"]):
        table.set_aside("Week")
    rows = week_by_week(rows, times.weeks)
    follow_moved_bells(rows, times)
    divisions, rules = Divisions(groups), Entries()
    lessons = Lessons(teachers, groups, rooms, times, rules)
    lessons.read(rows)
    if lessons.empty_rows and not (lessons.entries.values or notes.faults):
        main.fault("there are no lessons, because every row has 0 a week")
        notes.faults.refuse()
    divisions.read_parents(_groups_in_rules(tables, registers))
    edited = was_edited(tables)
    is_ours = notes.lenient and any("Subgroups" in table.columns for table in tables["Groups"])
    # A CSV file that we wrote has no sheet on which to say that two names are two.
    is_unchanged = notes.lenient and not edited and main.columns.keys() >= {"Length", "Pinned"}
    trusted = is_unchanged or not to_solve
    check_names(registers, lessons.entries, trusted=trusted, all_listed=is_ours)
    concurrent = read_blocks(lessons.entries, groups, rules)
    concurrent += groups_at_once(rows_of(tables[schema.RULES.title], "Rule"), lessons)
    divisions.infer(lessons.entries, concurrent, all_listed=is_ours)
    lists = {
        "timeslots": week.entries(),
        "groups": divisions.entries(),
        "lessons": lessons.entries,
        "rooms": room_entries(rooms),
        "rules": rules,
    }
    lessons.spell_out_everyone(lists["groups"].values)
    buildings = grouped((r["building"], r["id"]) for r in lists["rooms"].values if "building" in r)
    general = _read_rules(tables, registers, lessons, buildings, times, rules)
    groups_within = {group["name"]: group.get("subgroups", ()) for group in lists["groups"].values}
    people = {
        "teachers": dict.fromkeys(teachers.names.all, ()),
        "groups": dict.fromkeys(groups.names.all, ()) | groups_within,
    }
    own_rules, wishes = _add_defaults(rules, general, people, bool(rooms.rows))
    if any(need.get("optional") for x in lessons.entries.values for need in x.get("needs", ())):
        for rule in defaults.for_optional_choices(own_rules):
            rules.add(None, rule)
    wishes_at = len(notes.remarks)
    notes.unused("Kept, but with no effect on the timetable", spare, read_tables)
    for register in registers:
        notes.remark(f"The {register.heading}s sheet lacks {{}}.", register.lacking)
    lessons.times.remark(notes)
    notes.remark("Taken as periods: {}. For hours, write as in 15:00-17:00.", times.as_periods)
    notes.remark("Taken as hours: {}. For periods, write as in P7-9.", times.as_hours)
    notes.remark("Left out, as having 0 lessons a week: row {}.", lessons.empty_rows)
    name, calendar = read_calendar(rows_of(tables["School"]), rows_of(tables["Holidays"]))
    origin = {
        "edited": edited,
        "unnamed": not name,
        "format": source.format,
        "remarks": notes.remarks,
        "rulePlaces": rules.places(),
        "separator": (source.format == "csv" and main.sheet.separator) or ",",
        "groupedByName": divisions.follow_from(lessons.entries),
        "labelled": sorted({own_id for ids in lessons.labelled.values() for own_id in ids}),
        "headings": {title: own_headings(found[0]) for title, found in tables.items() if found},
        "columns": {f"{register.heading}s": register.others() for register in registers},
        "sheets": {s.name: [list(map(to_json, row)) for row in s.rows] for s in spare},
    }
    found: Document = {
        "name": name or source.stem,
        "days": week.days,
        "teachers": teachers.names.all,
        **lessons.more,
    }
    for row in rows_of(tables["School"])[:1]:
        if length := row.read("Periods in a day", period_number, None):
            found["periodsPerDay"] = length
    found |= {"cycle": week.cycle.to_json()} if week.cycle else {}
    found |= {key: entries.values for key, entries in lists.items()} | {"origin": origin}
    school = _check(found, lists, notes)
    notes.remarks[wishes_at:wishes_at] = defaults.remarks(own_rules, wishes, school)
    _check_idle_rules(school, rules, (teachers, groups), notes)
    _remark_on_idle_capacities(school, notes)
    check_subjects(lessons, rules, notes)
    check_tags(lessons, rules, tables[schema.RULES.title], notes)
    check_buildings(lists["rooms"], rows_of(tables[schema.RULES.title]), notes)
    notes.faults.refuse()
    return found | ({"calendar": calendar} if calendar else {})


def _listed(tables: list[Table], heading: str) -> list[Row]:
    rows = rows_of(tables, heading)
    # In a timetable that we wrote, a room may be called anything.
    return without_totals(rows[0].table, rows) if rows and not rows[0].table.notes.lenient else rows


def _refuse_extract(lessons: Table) -> None:
    if (column := lessons.columns.get(schema.LEFT_OUT)) is not None:
        lacks = next(filter(None, (row.text(schema.LEFT_OUT) for row in lessons)), "some rules")
        raise overnight.BadInput(
            f"this timetable came from a school with more than this file holds ({lacks:.300}). "
            "Use the school's own file, or in place of CSV have it written as xlsx. "
            f"To go on without them, delete the column '{schema.LEFT_OUT}'",
            place=lessons.place(lessons.top, column),
        )


def _read_week(tables: dict[str, list[Table]], taught: list[Row], notes: Notes) -> Week:
    rows, lessons = rows_of(tables[schema.TIMESLOTS.title], "Start"), taught[0].table
    before = len(notes.faults)
    if (week := read_bell_times(lessons)) and rows:
        cause = "the Timeslots sheet gives the week too: delete one of them"
        lessons.fault(cause, lessons.columns[schema.BELL_TIMES])
    week = week or (read_timeslots(rows) if rows else week_of_lessons(taught, notes))
    if week.cycle and len(week.cycle.weeks) > 1:
        if "Per week" in lessons.columns:
            cycle = f"the whole cycle of {len(week.cycle.weeks)} weeks"
            notes.remarks.append(f"'Per week' counts {cycle}, except in a row that has a Week.")
    elif rows and not any(is_nothing(row.cell("Week")) for row in rows):
        rows[0].table.set_aside("Week")
    if not any(week.slots.values()):
        if len(notes.faults) == before:
            notes.faults.add("", "there are no timeslots")
        notes.faults.refuse()
    return week


def _groups_in_rules(tables: dict[str, list[Table]], registers: list[Resources]) -> dict[str, Row]:
    teachers, groups, rooms = registers
    rows = [row for f in (schema.RULES, schema.UNAVAILABLE) for t in tables[f.title] for row in t]
    return groups_named(rows, groups, "Groups", "Group") | {
        name: row
        for name, row in groups_named(rows, groups, "Who").items()
        if not (teachers.names.find(name) or rooms.names.find(name))
    }


def _read_rules(
    tables: dict[str, list[Table]],
    registers: Sequence[Resources],
    lessons: Lessons,
    buildings: dict[str, list[str]],
    times: Times,
    entries: Entries,
) -> set[str]:
    """Returns the kinds that some row sets for every course."""
    names = {f"{register.names.noun}s": register.names for register in registers} | {
        "subjects": lessons.subjects,
        "tags": lessons.tags,
        "courses": Names("course", map(course_of, lessons.entries.values)),
        "lessons": Names("lesson with the ID", lessons.labelled),
    }
    rules = Rules(entries, names, lessons.labelled, buildings, times)
    for register in registers:
        rules.read_limits(register, f"{register.names.noun}s")
    for table in (*tables[schema.UNAVAILABLE.title], *tables[schema.RULES.title]):
        refuse_own_weights(table)
    rules.read_unavailable(rows_of(tables[schema.UNAVAILABLE.title]))
    rules.read_rules(rows_of(tables[schema.RULES.title], "Rule"))
    return rules.general


def _add_defaults(
    entries: Entries, general: set[str], people: defaults.People, rooms: bool
) -> tuple[list[Entry], list[Entry]]:
    """Returns the school's own rules, and the wishes that were added."""
    own = list(entries.values)
    wishes = defaults.wishes(own, general, rooms=rooms, people=people)
    for rule in [*wishes, *defaults.switched_off(own)]:
        entries.add(None, rule)
    return own, wishes


def _check(document: Document, lists: dict[str, Entries], notes: Notes) -> School:
    """Read the document as JSON, and report the faults found there at their cells."""

    def place(match: re.Match[str]) -> str:
        row = lists[match[1]].rows[int(match[2])]
        return row.place(_HEADINGS.get(match[3], match[3].title())) if row else ""

    faulty_rows = {_row_of(at) for at, _ in notes.faults}
    try:
        school = read_school(document)
    except overnight.BadInput as error:
        for fault in error.faults:
            at = place(match) if (match := _ENTRY.match(fault.place)) else ""
            # An unreadable cell leaves a field out, which must not be reported a second time.
            if _row_of(at) not in faulty_rows and (at or not faulty_rows):
                cause = fault.cause.replace("such field", "use for it")
                notes.faults.add(at, _FIELD_LIST.sub(_as_columns, _ENTRY.sub(place, cause)))
    notes.faults.refuse()
    return school


def _as_columns(fields: re.Match[str]) -> str:
    return f"{fields[1]} {listed(headings_of(fields[2].split(', ')))}"


def _remark_on_idle_capacities(school: School, notes: Notes) -> None:
    if any(room.capacity is not None for room in school.rooms):
        unsized = (x for x in school.lessons if x.needs_room != "no" and not x.students)
        names = (school.groups[group].name for lesson in unsized for group in lesson.groups)
        advice = "Give its Students on the Groups sheet, or on the row of its lessons"
        notes.remark(f"Any room holds a group of unknown size: {{}}. {advice}.", names)


def _check_idle_rules(
    school: School, rules: Entries, people: Sequence[Resources], notes: Notes
) -> None:
    # A list of people has some with no lessons, unless the lessons spell them another way.
    complete = {f"{register.heading}s" for register in people if not register.lacking}
    places: dict[str, list[str]] = {}
    idle = [(index, cause, True) for index, cause in idle_rules(school)]
    for index, cause, is_mistake in (*idle, *loose_rules(school)):
        if row := rules.rows[index]:
            if row.table.form.title in complete or notes.lenient or not is_mistake:
                places.setdefault(cause, []).append(row.place())
            else:
                row.fault("", cause)
    for index, cause in excessive_rules(school):
        if row := rules.rows[index]:
            row.fault_or_remark("", cause)
    notes.faults.refuse()
    notes.remarks += [f"{cause} ({'; '.join(found)})." for cause, found in places.items()]


def _row_of(place: str) -> str:
    return re.sub(r"cell [A-Z]+(?=\d+$)", "row ", place)
