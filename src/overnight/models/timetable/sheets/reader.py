"""From a workbook or a CSV file to a school's document; or to every fault, each at its cell."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import overnight
from overnight.models.csv_text import SEPARATORS
from overnight.models.timetable.reading import read_school
from overnight.models.timetable.school import Document, course_name
from overnight.models.timetable.sheets import defaults, forms, values
from overnight.models.timetable.sheets.book import Sheet, read_csv, read_workbook
from overnight.models.timetable.sheets.forms import Form
from overnight.models.timetable.sheets.kept import from_json, to_json
from overnight.models.timetable.sheets.lessons import Lessons, lesson_rows
from overnight.models.timetable.sheets.names import Names
from overnight.models.timetable.sheets.roster import Divisions, Register, room_entries
from overnight.models.timetable.sheets.rules import LISTS, Rules
from overnight.models.timetable.sheets.table import (
    HEADER_WITHIN_ROWS,
    Entries,
    Notes,
    Row,
    Table,
    header_of,
    rows_of,
)
from overnight.models.timetable.sheets.times import Times
from overnight.models.timetable.sheets.values import keyword
from overnight.models.timetable.sheets.week import read_timeslots, week_of_lessons
from overnight.models.timetable.words import listed

_HEAD_BYTES = 100_000
_CORE = {"Subject", "Teacher", "Group"}
_AVAILABLE = "av(ai|a|i|ia)l[ai]b"
_OPEN_OR_CLOSED = (
    "are these the times with lessons, or without? For times without, name the sheet "
    "'Unavailable'. For the only times with, use the rule 'Allowed times' on a Rules sheet"
)
_ENTRY = re.compile(r"(lessons|timeslots|rooms|groups|rules)\[(\d+)\]\.?(\w*)")
_HEADINGS = {key: heading for heading, key in LISTS.items()} | {
    "startTime": "Start",
    "endTime": "End",
    "timeslots": "Times",
}


def _sheets_of(source: overnight.Source) -> list[Sheet]:
    if source.format == "csv":
        return [read_csv(source, lambda cells: len(forms.LESSONS.headings_in(cells)))]
    return read_workbook(source, skip=forms.REPORTS)


def lists_lessons(source: overnight.Source) -> bool:
    """Whether a CSV file has two of the headings. Any other fault is the reader's to name."""
    head = source.data[:_HEAD_BYTES].decode(errors="ignore")
    for line in head.splitlines()[:HEADER_WITHIN_ROWS]:
        cells = re.split(f"[{SEPARATORS}]", line)
        is_map = {"lat", "latitude"} & (words := set(map(keyword, cells))) or {"x", "y"} <= words
        if len(found := forms.LESSONS.headings_in(cells) & _CORE) >= 2:
            return found == _CORE or not is_map
    return False


def _has_lessons(sheet: Sheet, columns: int = len(_CORE)) -> bool:
    return len(header_of(sheet, forms.LESSONS)[1] & _CORE) >= columns


def read(source: overnight.Source) -> Document:
    notes = Notes()
    tables, spare = _sort(_sheets_of(source), notes)
    rows = lesson_rows(main := tables[forms.LESSONS.title][0], notes)
    if not rows:
        notes.refuse_faults()
    slot_rows = rows_of(tables[forms.TIMESLOTS.title], "Start")
    before = len(notes.faults)
    week = read_timeslots(slot_rows) if slot_rows else week_of_lessons(rows, notes)
    if not any(week.slots.values()) and len(notes.faults) == before:
        notes.fault("", "there are no timeslots")
    if not any(week.slots.values()):
        notes.refuse_faults()
    teachers, groups, rooms = registers = [
        Register(heading, rows_of(tables[f"{heading}s"], heading), notes)
        for heading in ("Teacher", "Group", "Room")
    ]
    divisions, times, rules = Divisions(groups, notes), Times(week), Entries()
    lessons = Lessons(teachers, groups, rooms, times, rules)
    lessons.read(rows)
    lists = {
        "timeslots": week.entries(),
        "groups": divisions.entries(),
        "lessons": lessons.entries,
        "rooms": room_entries(rooms),
        "rules": rules,
    }
    lessons.spell_out_everyone(lists["groups"].values)
    _read_rules(tables, registers, lessons, times, rules, notes)
    for register in registers:
        register.remark_on_spellings()
    if lessons.stale_ends:
        stale = listed(lessons.stale_ends)
        notes.remarks.append(f"End disagrees with Start and Length, and was ignored: row {stale}.")
    name, term = _about(rows_of(tables[forms.SCHOOL.title]))
    origin = term | {
        "format": source.format,
        "remarks": notes.remarks,
        "separator": main.sheet.separator,
        "labelled": sorted({own_id for ids in lessons.labelled.values() for own_id in ids}),
        "headings": {title: found[0].other_headings for title, found in tables.items() if found},
        "columns": {f"{register.heading}s": register.others() for register in registers},
        "sheets": {s.name: [list(map(to_json, row)) for row in s.rows] for s in spare},
    }
    document = {"name": name or source.stem, "days": week.days, "teachers": teachers.names.all}
    found: Document = document | {key: entries.values for key, entries in lists.items()}
    _check(found, lists, notes)
    return found | {"origin": origin}


def _read_rules(
    tables: dict[str, list[Table]],
    registers: Sequence[Register],
    lessons: Lessons,
    times: Times,
    entries: Entries,
    notes: Notes,
) -> None:
    names = {f"{register.names.noun}s": register.names for register in registers} | {
        "subjects": lessons.subjects,
        "courses": Names("course", map(_course, lessons.entries.values)),
        "lessons": Names("lesson with the ID", lessons.labelled),
    }
    rules = Rules(entries, names, lessons.labelled, times)
    for register in registers:
        rules.read_limits(register, f"{register.names.noun}s")
    rules.read_unavailable(rows_of(tables[forms.UNAVAILABLE.title]))
    rules.read_rules(rows_of(tables[forms.RULES.title], "Rule"))
    wishes = defaults.wishes(entries.values, rules.general, rooms=bool(registers[-1].rows))
    if wishes:
        notes.remarks.append(f"Default wishes: {listed(wish['note'] for wish in wishes)}.")
    for rule in [*wishes, *defaults.switched_off(entries.values)]:
        entries.add(None, rule)


def _course(lesson: dict[str, Any]) -> str:
    return lesson.get("course") or course_name(lesson["subject"], lesson["studentGroups"])


def _sort(sheets: list[Sheet], notes: Notes) -> tuple[dict[str, list[Table]], list[Sheet]]:
    """The tables of each form, and the sheets that are the user's own."""
    reports = set(map(keyword, forms.REPORTS))
    sheets = [s for s in sheets if keyword(s.name) not in reports and any(map(any, s.rows))]
    main = _lessons_sheet(sheets)
    tables: dict[str, list[Table]] = {form.title: [] for form in forms.FORMS}
    tables[forms.LESSONS.title].append(Table(main, forms.LESSONS, notes))
    spare = []
    for sheet in (sheet for sheet in sheets if sheet is not main):
        form = _form_of(sheet)
        if form and (not tables[form.title] or form in (forms.RULES, forms.UNAVAILABLE)):
            tables[form.title].append(Table(sheet, form, notes))
        else:
            spare.append(sheet)
    unread = [f"the sheet '{sheet.name}'" for sheet in spare]
    for table in (table for found in tables.values() for table in found):
        where = f" on '{table.sheet.name}'" if table.sheet.name else ""
        headings = (values.quoted(from_json(heading)) for heading in table.other_headings)
        unread += [f"the column {heading}{where}" for heading in headings]
    if unread:
        notes.remarks.append(f"Kept, but with no effect on the timetable: {listed(unread, 8)}.")
    return tables, spare


def _lessons_sheet(sheets: list[Sheet]) -> Sheet:
    if named := [sheet for sheet in sheets if keyword(sheet.name) == "lessons"]:
        return named[0]
    found = [sheet for sheet in sheets if _form_of(sheet) is None and _has_lessons(sheet)]
    found = [sheet for sheet in found if not sheet.hidden] or found
    if len(found) > 1:
        names = listed(f"'{sheet.name}'" for sheet in found)
        cause = "put all lessons on one sheet, and name it 'Lessons'"
        raise overnight.BadInput(f"the sheets {names} each look like the lessons: {cause}")
    if found := found or [s for s in sheets if _has_lessons(s, 1) and _form_of(s) is None]:
        return found[0]
    if len(sheets) == 1 and _has_lessons(sheets[0], 1):
        return sheets[0]
    columns = "Subject, Teacher, Group and Per week"
    raise overnight.BadInput(f"{'no' if sheets else 'is empty: no'} row has the headings {columns}")


def _form_of(sheet: Sheet) -> Form | None:
    """By the sheet's name, which may be misspelt, or say more, as 'Teacher unavailability'."""
    titles = {title: form for form in forms.FORMS[1:] for title in form.titles}
    word = keyword(sheet.name)
    if word in titles:
        form = titles[word]
        headings = header_of(sheet, form)[1]
        if form is forms.RULES and "Rule" not in headings and word == "limits":
            return forms.TEACHERS
        return None if form is forms.SCHOOL and not headings else form
    if "unavail" in word or re.search(f"(un|not|non){_AVAILABLE}", word):
        return forms.UNAVAILABLE
    if re.search(_AVAILABLE, word):
        # Two letters from 'Unavailable', and perhaps its opposite.
        if len(header_of(sheet, forms.UNAVAILABLE)[1]) > 1:
            raise overnight.BadInput(_OPEN_OR_CLOSED, place=f"sheet '{sheet.name}'")
        return None
    near = get_close_matches(word, titles, n=1, cutoff=0.82)
    return titles[near[0]] if near and header_of(sheet, titles[near[0]])[1] else None


def _about(rows: list[Row]) -> tuple[str, dict[str, Any]]:
    if not rows:
        return "", {}
    first, last = (rows[0].read(h, values.date, None) for h in ("First day", "Last day"))
    if first and last and last < first:
        rows[0].fault("Last day", f"{last} is before the first day, {first}")
    days = {"firstDay": first, "lastDay": last}
    return rows[0].text("Name"), {key: day.isoformat() for key, day in days.items() if day}


def _check(document: Document, lists: dict[str, Entries], notes: Notes) -> None:
    """Let the model's own reader look too, and move its faults to their cells."""

    def place(match: re.Match[str]) -> str:
        row = lists[match[1]].rows[int(match[2])]
        return row.place(_HEADINGS.get(match[3], match[3].title())) if row else ""

    faulty_rows = {_row_of(at) for at, _ in notes.faults}
    try:
        read_school(document)
    except overnight.BadInput as error:
        for fault in error.faults:
            at = place(match) if (match := _ENTRY.match(fault.place)) else ""
            # A cell that could not be read leaves holes, which are no faults of their own.
            if _row_of(at) not in faulty_rows and (at or not faulty_rows):
                notes.fault(at, _ENTRY.sub(place, fault.cause).replace("such field", "use for it"))
    notes.refuse_faults()


def _row_of(place: str) -> str:
    return re.sub(r"cell [A-Z]+(?=\d+$)", "row ", place)
