"""The workbook's grids, as LibreOffice prints them."""

import subprocess

import pytest

from overnight.models.timetable.formats import registry
from overnight.models.timetable.formats.json import read_school
from tests.support.office import converted
from tests.timetable.schools import NO_HABITS, document, lesson, week

pytestmark = pytest.mark.slow


def test_a_class_whose_week_is_all_option_blocks_takes_one_page_whole(tmp_path):
    options = [f"Option number {n}" for n in range(7)]
    slots = week(5, 9)
    lessons = [
        lesson(
            slot["id"], None, option, f"Dr Featherstonehaugh-{n}", f"12X Set {n}", needsRoom=False
        )
        for slot in slots
        for n, option in enumerate(options)
    ]
    rules = [
        {"rule": "Same start", "lessons": [str(first + n) for n in range(7)]}
        for first in range(1, len(lessons), 7)
    ]
    groups = [{"name": "12X", "subgroups": [f"12X Set {n}" for n in range(7)]}]
    problem = document(lessons, [*rules, *NO_HABITS], slots, rooms=0, groups=groups)
    (tmp_path / "a.xlsx").write_bytes(registry.WRITERS["xlsx"](read_school(problem), problem))
    command = ["pdftotext", "-raw", converted(tmp_path / "a.xlsx", "pdf"), "-"]
    pages = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\f")
    [page] = [page for page in pages if page.startswith("12X\n")]
    assert [page.count(f"Featherstonehaugh-{n}") for n in range(7)] == [len(slots)] * 7
