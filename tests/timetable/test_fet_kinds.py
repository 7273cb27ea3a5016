"""For each kind of FET constraint, `fet-cl` and our scorer agree on which timetables are allowed.

FET_DRAWS=20 goes deeper than the suite does.
"""

import os
import random
import re

import pytest

import overnight
from overnight.models.timetable.formats.fet.constraints import READERS
from overnight.models.timetable.formats.fet.reader import read_fet
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.scoring import score
from tests.support.basics import missing
from tests.timetable.fet_cl import installed, verdict
from tests.timetable.fet_kinds import HABITS, KINDS, LACKED, locked_files, modes_of

DRAWS = int(os.environ.get("FET_DRAWS", "2"))


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*KINDS, *HABITS])
def test_fet_agrees_on_both_sides_of_the_rules_edge(kind):
    if not installed():
        missing("FET", "apt-get install fet fet-data")
    chance = random.Random(kind)
    first, *others = modes_of(kind)
    modes = [first, *chance.sample(others, len(others))]
    for draw in range(DRAWS):
        mode = modes[draw % len(modes)]
        allowed, broken = locked_files(kind, mode, chance)
        found = verdict(allowed, 5), verdict(broken, 0.015)
        assert found == ("allowed", "impossible"), f"draw {draw}, in the mode {mode}"
    if kind in KINDS:
        _agree_on_a_wish(kind, broken)


def _agree_on_a_wish(kind, broken):
    """At 50%, if FET takes that. Some parts of a constraint stay hard at any weight."""
    weight = rf"(<Constraint{kind}><Weight_Percentage>)100".encode()
    wish = re.sub(weight, rb"\g<1>50", broken, count=1)
    school = read_school(read_fet(overnight.Source("a.fet", wish)))
    is_kept = not score(school, school.given).hard
    found = verdict(wish, 2 if is_kept else 0.015)
    assert found == ("allowed" if is_kept else "impossible") or "100" in found


def test_every_kind_that_is_read_is_judged_if_fet_has_it():
    # Every one of the files has the first three, and most have breaks.
    everywhere = "Basic|ActivityPreferredStartingTime$|BreakTimes"
    in_fet_7 = ".*MaxHoursDailyInInterval"
    unjudged = re.compile(f"{everywhere}|{in_fet_7}|{LACKED}")
    assert {kind for kind in READERS if not unjudged.match(kind)} == set(KINDS)
