"""Whatever is typed into a workbook, it is read or refused, and what is read can be written."""

import datetime as dt
import json
import random
from dataclasses import replace

import pytest

import overnight
from overnight.models.tabular.sheets import read_sheets
from overnight.models.timetable.formats import registry
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.formats.spreadsheet import reader
from overnight.models.timetable.formats.spreadsheet.schema import FORMS, REPORTS
from overnight.models.timetable.formats.spreadsheet.writing.tables import Rows
from overnight.models.timetable.impossible.counting import reasons
from tests.support.basics import ROOT

pytestmark = pytest.mark.slow

TYPED = [
    *["", " ", "-", ";", ",", "all", "all except ", "all except 7A", "0", "²", "1e999", "x", "+"],
    *["Mon", "Mon-", "Sat", "P0", "P99", "1-3", "8:30-", "24:00", "8:30-9:15", "after", "yes"],
    *["7A", "7A French", "Lab", "Ms Okafor", "French 7A", "Same day", "Home rooms", "Break"],
    *[
        "A",
        "AB",
        "Mon A",
        "Week B",
        "Di",
        "any",
        "Year 7",
        "7A or 7B",
        "Science; Art",
        "Same start",
    ],
    *[0.0, 0.5, 3.0, -1.0, 1e300, True, dt.time(0), dt.date(9999, 12, 31), dt.timedelta(3)],
]
ROUNDS = 150


def test_random_cells_never_give_a_traceback(monkeypatch):
    path = ROOT / "examples" / "spreadsheets" / "hillside.xlsx"
    source = overnight.Source(path.name, path.read_bytes())
    original, chance, accepted = read_sheets(source, FORMS[0], REPORTS), random.Random(0), 0
    forms = {form.title: form for form in FORMS}
    for _ in range(ROUNDS):
        sheets = [
            replace(sheet, rows=[[*row, ""] for row in sheet.rows])
            for sheet in original
            if sheet.rows
        ]
        for sheet in chance.choices(sheets, k=chance.randint(1, 2)):
            column = chance.choice([-1, chance.randrange(len(sheet.rows[0]))])
            if column == -1:
                sheet.rows[0][-1] = chance.choice(forms[sheet.name].columns).heading
            chance.choice(sheet.rows)[column] = chance.choice(TYPED)
        if chance.random() < 0.2:
            del sheets[chance.randrange(len(sheets))]
        monkeypatch.setattr(reader, "read_sheets", lambda *_, found=sheets, **__: found)
        try:
            document = registry.READERS["xlsx"](source)
        except overnight.BadInput:
            continue
        school = read_school(json.loads(json.dumps(document, allow_nan=False)))
        rows = Rows(school, school.given)
        assert len([rows.lessons(), *rows.others()]) == len(FORMS)
        assert all(reason.endswith(".") for reason in reasons(school))
        accepted += 1
    assert 0 < accepted < ROUNDS
