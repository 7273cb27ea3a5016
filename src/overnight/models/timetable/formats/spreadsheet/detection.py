"""Tells which sheet of a workbook is which, and whether a file lists lessons."""

from __future__ import annotations

import re

import overnight
from overnight.models.tabular.cells import keyword, quoted
from overnight.models.tabular.headings import Form, refuse_unknown_targets
from overnight.models.tabular.sheets import Sheet, read_tops
from overnight.models.tabular.table import Notes, Table, only_sheet
from overnight.models.timetable.formats.spreadsheet import schema
from overnight.models.words import closest

_CORE = {"Subject", "Teacher", "Group"}
_AVAILABLE = "av(ai|a|i|ia)l[ai]b"
_OPEN_OR_CLOSED = (
    "are these the times with lessons, or without? For times without, name the sheet "
    "'Unavailable'. For the only times with, use the rule 'Allowed times' on a Rules sheet"
)


def identify_sheets(
    sheets: list[Sheet], notes: Notes
) -> tuple[dict[str, list[Table]], list[Sheet]]:
    """The tables of each form, and the sheets that are the user's own."""
    reports = set(map(keyword, schema.REPORTS))
    named_so = [sheet.name for sheet in sheets if keyword(sheet.name) in reports]
    if schema.GUIDE not in named_so:
        remark = "Neither read nor kept, as named like a sheet of results: {}."
        notes.remark(remark, map(quoted, named_so))
    sheets = [s for s in sheets if keyword(s.name) not in reports and any(map(any, s.rows))]
    main = _lessons_sheet(sheets)
    refuse_unknown_targets(main.renames, schema.FORMS)
    tables: dict[str, list[Table]] = {form.title: [] for form in schema.FORMS}
    tables[schema.LESSONS.title].append(Table(main, schema.LESSONS, notes))
    spare = []
    for sheet in (sheet for sheet in sheets if sheet is not main):
        form = _form_of(sheet)
        if form and (not tables[form.title] or form in (schema.RULES, schema.UNAVAILABLE)):
            tables[form.title].append(Table(sheet, form, notes))
        else:
            spare.append(sheet)
    more = (quoted(sheet.name) for sheet in spare if _has_lessons(sheet) and not sheet.hidden)
    notes.remark(f"The lessons on {{}} are not planned: only {quoted(main.name)} is read.", more)
    return tables, spare


def _lessons_sheet(sheets: list[Sheet]) -> Sheet:
    if named := [sheet for sheet in sheets if sheet.title == "lessons"]:
        return named[0]
    unnamed = [sheet for sheet in sheets if _form_of(sheet) is None]
    complaint = "look like the lessons: put all lessons on one sheet, and name it 'Lessons'"
    found = only_sheet(list(filter(_has_lessons, unnamed)), complaint)
    if found := found or next((sheet for sheet in unnamed if _has_lessons(sheet, 1)), None):
        return found
    if not sheets:
        raise overnight.BadInput("is empty")
    # Its table will say which headings it has, and which it needs.
    return min(sheets, key=lambda sheet: (_form_of(sheet) is not None, sheet.hidden))


def _form_of(sheet: Sheet) -> Form | None:
    """By the sheet's name, which may be misspelt, or say more, as 'Teacher unavailability'."""
    titles = {title: form for form in schema.FORMS[1:] for title in form.titles}
    word = sheet.title
    if closest(word, schema.HOLIDAYS.titles, 0.82):
        # One that names teachers or classes does not close the school.
        whose = sheet.header(schema.LESSONS)[1] & {"Teacher", "Group"}
        return schema.HOLIDAYS if "From" in sheet.header(schema.HOLIDAYS)[1] and not whose else None
    if word in titles:
        form = titles[word]
        headings = sheet.header(form)[1]
        if form is schema.RULES and "Rule" not in headings and word == "limits":
            return schema.TEACHERS
        return None if form is schema.SCHOOL and not headings else form
    if "unavail" in word or re.search(f"(un|not|non){_AVAILABLE}", word):
        return schema.UNAVAILABLE
    if re.search(_AVAILABLE, word):
        # Two letters from 'Unavailable', and perhaps its opposite.
        if len(sheet.header(schema.UNAVAILABLE)[1]) > 1:
            raise overnight.BadInput(_OPEN_OR_CLOSED, place=f"sheet '{sheet.name}'")
        return None
    near = closest(word, titles, 0.82)
    return titles[near] if near and sheet.header(titles[near])[1] else None


def likeness(source: overnight.Source) -> float:
    """1 with all three main headings. A table of names in another language gets a little."""
    sheets = read_tops(source, schema.LESSONS)
    headings = [sheet.header(schema.LESSONS)[1] for sheet in sheets]
    found = max((len(its & _CORE) or "Per week" in its for its in headings), default=0)
    is_table = source.format != "txt" or any(len(row) > 2 for s in sheets for row in s.rows)
    return (0.1 * is_table, 0.2 * is_table, 0.9, 1)[found]


def _has_lessons(sheet: Sheet, columns: int = len(_CORE)) -> bool:
    return len(sheet.header(schema.LESSONS)[1] & _CORE) >= columns
