"""What is kept when a timetable is solved again."""

import json
import re

import pytest

from overnight.models.timetable.generate import generate
from overnight.models.timetable.reading import read_school
from overnight.models.timetable.sheets.matching import carried_over
from tests.support.commands import QuickSite
from tests.support.spreadsheets import school_from, times_of
from tests.timetable.schools import document, lesson


def test_start_from_with_keep_keeps_that_timetable_and_counts_moves_against_it(tmp_path):
    def solve(problem, out, *options):
        (tmp_path / "elm.json").write_text(json.dumps(problem))
        ran = site.run("solve", "elm.json", "--time", "1s", "--workers", 1, "--out", out, *options)
        lessons = json.loads((tmp_path / out / "elm.json").read_text())["lessons"]
        return ran.stdout, [(x["timeslot"], x["room"]) for x in lessons]

    site, problem = QuickSite(tmp_path), generate(40, 2)
    said, before = solve(problem, "a")
    batch = re.search(r"batch (\w+)", said)[1]
    problem["rules"] += [
        {"rule": "Unavailable times", "lessons": ["1"], "timeslots": [before[0][0]]}
    ]
    said, after = solve(problem, "b", "--start-from", batch, "--param", "keep=true")
    moved = sum(map(tuple.__ne__, before, after))
    assert 1 <= moved <= 3
    assert f"{moved} of 40 placed lessons moved." in said


def test_an_earlier_timetable_is_carried_over_new_rows_and_a_change_of_teacher():
    earlier = school_from(
        "Subject,Teacher,Group,Day,Start\nArt,Ada,7A,Mon,8:30\nPE,Bo,7A,Tue,9:20\nRE,Cy,7A,Fri,8:30"
    )
    school = school_from("Subject,Teacher,Group,Per week\nDrama,Di,7A,1\nPE,Ed,7A,1\nArt,Ada,7A,1")
    drama, *others = (start for start, _ in carried_over(school, earlier))
    assert (drama, times_of(school, others)) == (None, ["Monday 08:30", "Tuesday 09:20"])


@pytest.mark.parametrize(("pinned", "start"), [(False, 1), (True, 4)])
def test_in_json_a_lesson_is_known_by_its_id_and_a_new_pin_holds(pinned, start):
    earlier = read_school(document([lesson("mon2")]))
    school = read_school(document([lesson("tue1", subject="Algebra", pinned=pinned)]))
    assert carried_over(school, earlier)[0].start == start
