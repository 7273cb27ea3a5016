"""Tells which sheet of a workbook is which, and whether a CSV file lists lessons."""

from __future__ import annotations

import re
from difflib import get_close_matches

import overnight
from overnight.models.csv_text import SEPARATORS
from overnight.models.timetable.sheets import forms, values
from overnight.models.timetable.sheets.book import Sheet
from overnight.models.timetable.sheets.forms import Form
from overnight.models.timetable.sheets.kept import from_json
from overnight.models.timetable.sheets.table import (
    HEADER_WITHIN_ROWS,
    Notes,
    Table,
    header_of,
)
from overnight.models.timetable.sheets.values import keyword
from overnight.models.timetable.words import listed

_HEAD_BYTES = 100_000
_CORE = {"Subject", "Teacher", "Group"}
_AVAILABLE = "av(ai|a|i|ia)l[ai]b"
_OPEN_OR_CLOSED = (
    "are these the times with lessons, or without? For times without, name the sheet "
    "'Unavailable'. For the only times with, use the rule 'Allowed times' on a Rules sheet"
)


def sort_sheets(sheets: list[Sheet], notes: Notes) -> tuple[dict[str, list[Table]], list[Sheet]]:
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
