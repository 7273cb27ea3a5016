"""What people read of a school whose classes are divided by blocks and sets."""

import datetime as dt
import io
import re
import zipfile

import pytest

from overnight.models.timetable.formats import registry
from overnight.models.timetable.formats.html.grids import Layout
from overnight.models.timetable.formats.ical import calendars
from overnight.models.timetable.formats.json.solutions import solution_of
from overnight.models.timetable.formats.remarks import remarks
from overnight.models.timetable.formats.spreadsheet.writing.writer import workbook
from overnight.models.timetable.impossible.counting import reasons
from overnight.models.timetable.school import Placement
from overnight.models.timetable.scoring import score, violations
from tests.support.spreadsheets import school_from, xlsx

CLASSES = ["9A", "9B", "9C"]
ROWS = ["Subject|Teacher|Group|Per week|Block"]
ROWS += [f"English|Eve {name}|{name}|12|" for name in CLASSES]
ROWS += [f"{subject}|Mx {subject}|9A; 9B; 9C|1x2|Arts" for subject in ("Art", "Music")]
ROWS += [f"{subject}|Mx {subject}|9A; 9B; 9C|1|Tongues" for subject in ("Latin", "Greek")]
BY_BLOCK = [f"Maths|{teacher}|Year 9|1|Sets" for teacher in ("Ada", "Bo")]
BY_NAME = ["Maths|Ada|Top|1|Sets", "Maths|Bo|Rest|1|Sets"]
YEAR = "Group|Subgroups\nYear 9|9A; 9B; 9C"


def school_with(rows, groups=YEAR, **sheets):
    return school_from(xlsx(Lessons="\n".join(ROWS + rows), Groups=groups, **sheets))


def week_of(school, **starts):
    """English fills Tuesday and half of Wednesday."""
    starts = {"Art": 0, "Music": 0, "Latin": 2, "Greek": 2, "Maths": 3} | starts
    return [Placement(starts.get(x.subject, 8 + i % 12)) for i, x in enumerate(school.lessons)]


def texts(school, timetable, rule):
    return [found.text for found in violations(school, timetable) if found.rule == rule]


@pytest.mark.parametrize("written", [False, True])
@pytest.mark.parametrize(
    ("rows", "groups", "others"),
    [(BY_BLOCK, YEAR, ["Year-9"]), (BY_NAME, YEAR + "\nYear 9|Top; Rest", ["Rest", "Top"])],
)
def test_only_named_groups_get_a_grid_or_a_calendar(rows, groups, others, written):
    school = school_with(rows, groups)
    timetable = week_of(school)
    if written:
        school = school_from(workbook(school, timetable))
    assert [grid.name for grid in Layout(school, timetable).grids("group")] == CLASSES
    files = calendars(school, timetable, dt.datetime(2027, 1, 4, tzinfo=dt.UTC))
    assert sorted(name[6:-4] for name in files if name.startswith("group")) == CLASSES + others
    assert rb"SUMMARY:Art (9A\, 9B\, 9C)" in files["group-9A.ics"]


def test_what_a_whole_year_suffers_is_said_once_at_its_whole_cost():
    school = school_with(BY_BLOCK)
    timetable = week_of(school, Maths=4)
    gaps = [text for text in texts(school, timetable, "Max gaps per day") if "Monday" in text]
    assert gaps == ["Year 9 has 1 gap on Monday, and should have none"]
    found = violations(school, timetable)
    assert sum(each.score.soft for each in found) == score(school, timetable).soft


def test_a_clash_names_the_classes_the_options_or_a_part():
    school = school_with(BY_BLOCK)
    clashes = texts(school, week_of(school, Maths=8), "Student group conflict")
    assert sum(text.startswith("Part of 9A has 2 lessons at once") for text in clashes) == 2
    timetable = week_of(school, Latin=8)
    clashes = texts(school, timetable, "Student group conflict")
    assert clashes[0].startswith("9A Latin (Tongues) has 2 lessons at once")
    assert clashes[0].endswith("English (9A, Eve 9A) and Latin (9A, 9B, 9C, Mx Latin)")
    assert "∩" not in str(remarks(school, timetable))
    assert "∩" not in registry.WRITERS["html"](school, solution_of(school, timetable))


def test_a_class_with_too_many_lessons_is_named_once():
    school = school_with([*BY_BLOCK, "Sport|Cy|9B|30|"])
    assert [reason.partition(" has ")[0] for reason in reasons(school)] == ["9B"]


def test_a_double_block_lists_its_options_in_both_periods():
    school = school_with(BY_BLOCK)
    boxes = Layout(school, week_of(school)).grids("group")[0].boxes
    for box in (boxes[0][0], boxes[1][0]):
        assert box.height == 1
        assert [school.lessons[lesson].subject for lesson in box.lessons] == ["Art", "Music"]


def test_a_long_violation_gets_a_row_high_enough():
    subject = "Very long name " * 20
    school = school_from(f"Subject,Teacher,Group,Per week\n{subject},Ada,7A,2")
    book = zipfile.ZipFile(io.BytesIO(workbook(school, [Placement(0), Placement(1)])))
    titles = re.findall(r'<sheet name="(.*?)"', book.read("xl/workbook.xml").decode())
    sheet = book.read(f"xl/worksheets/sheet{titles.index('Violations') + 1}.xml").decode()
    assert max(map(float, re.findall(r' ht="(.*?)"', sheet))) >= 3 * 15


def test_only_the_default_wishes_that_apply_are_named():
    def said(lessons, **sheets):
        school = school_from(xlsx(Lessons=f"Subject|Teacher|Group|Per week\n{lessons}", **sheets))
        return next(remark for remark in school.reader_remarks if "Default wishes" in remark)

    assert "cycle" not in said("Art|Ada|7A|2")
    assert "midday" in said("Art|Ada|7A|2")
    assert "pupils" not in said("Art|Ada|-|2")
    assert "spread" not in said("Art|Ada|7A|1")
    mornings = said("Art|Ada|7A|2", Timeslots="Week|Start|End\nA|9:00|10:00\nB|9:00|10:00")
    assert "cycle" in mornings
    assert "midday" not in mornings
