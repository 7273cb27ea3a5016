"""Counting arguments: what they say, and that they never accuse a school that has a timetable."""

from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings

import overnight
from overnight.models.timetable import timetable as model
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.generate import generate
from overnight.models.timetable.impossible.counting import reasons
from overnight.models.timetable.school import Placement
from overnight.models.timetable.scoring import score
from tests.support.spreadsheets import school_from, schools, xlsx

HEADER = "Subject|Teacher|Group|Per week|Room|Day|Start|Lesson ID\n"
FIVE_BY_SIX = "Start|End\n" + "\n".join(f"{hour}:00|{hour}:50" for hour in (8, 9, 10, 13, 14, 15))


def why_not(lessons, **sheets):
    return reasons(school_from(xlsx(Lessons=HEADER + lessons, Timeslots=FIVE_BY_SIX, **sheets)))


@pytest.mark.parametrize(
    ("lessons", "sheets", "reason"),
    [
        (
            "Maths|Ms Okafor|7A|14\nMaths|Ms Okafor|7B|13",
            {"Unavailable": "Teacher|Day\nMs Okafor|Fri"},
            "Ms Okafor has 27 lessons but only 24 available periods.",
        ),
        (
            "Maths|Ada|7A|20\nArt|Bo|7A|5x2+1",
            {},
            "7A has 31 periods of lessons but only 30 available periods.",
        ),
        (
            "Maths|Ada|7A|13",
            {"Teachers": "Teacher|Max periods per day|Max days per week\nAda|4|3"},
            "Ada has 13 lessons but only 12 available periods, with at most 4 periods per day and "
            "at most 3 days per week.",
        ),
        (
            "Art|Ada|-|11x2",
            {},
            "Ada has lessons that need 11 runs of 2 periods without a break, but only 10 such runs "
            "are available.",
        ),
        (
            "Art|Ada|7A|1x4",
            {},
            "Art (7A, Ada) is 4 periods long, but no day has that many without a break.",
        ),
        (
            "Art|Ada; Bo|7A|1",
            {"Teachers": "Teacher|Unavailable\nAda|morning\nBo|afternoon"},
            "Art (7A, Ada, Bo) has no time that is allowed and suits all who attend.",
        ),
        (
            "Science|Ada|7A|16|Lab\nScience|Bo|7B|15|Lab\nArt|Cy|7C|1|Studio",
            {},
            "31 lessons must be in Lab, but it has only 30 available periods.",
        ),
        (
            "Art|Ada|7A|21\nArt|Bo|7B|20\nArt|Cy|7C|20",
            {"Rooms": "Room\nNorth\nSouth"},
            "61 lessons need a room, but the 2 rooms have only 60 available periods.",
        ),
        (
            "Art|Ada|7A|1",
            {"Rooms": "Room|Capacity\nNorth|20", "Groups": "Group|Students\n7A|28"},
            "Art (7A, Ada) has no room that is allowed and seats its 28 students.",
        ),
        (
            "Maths|Ada|7A|4",
            {"Rules": "Rule|Weight\nMin days between|hard", "Unavailable": "Who|Day\nAda|Thu-Fri"},
            "Maths (7A, Ada) has 4 lessons that must be on different days, but only 3 available "
            "days (Monday, Tuesday and Wednesday).",
        ),
        (
            "Art|Ada|7A|1||Mon|8:00\nMaths|Ada|7B|1||Mon|8:00\nArt|Bo|7C|1",
            {"Rooms": "Room\nNorth\nSouth"},
            "The pins cannot be kept: Ada teaches 2 lessons at once on Monday 08:00: "
            "Art (7A, Ada) and Maths (7B, Ada).",
        ),
        (
            "Art|Ada|7A|1||||a\nMaths|Ada|7B|1||||b",
            {"Rules": "Rule|Lessons\nSame start|a; b"},
            "Art (7A, Ada) and Maths (7B, Ada) must start together, but Ada has 2 of them.",
        ),
    ],
)
def test_the_reason_is_given_in_a_schools_words(lessons, sheets, reason):
    assert why_not(lessons, **sheets) == [reason]


def test_a_full_week_and_a_mere_wish_are_possible():
    assert why_not("Maths|Ada|7A|30", Unavailable="Teacher|Day|Weight\nAda|Fri|100") == []
    assert why_not("Maths|Ada|-|31", Rules="Rule|Weight\nTeacher conflict|5") == []


def test_an_overfull_school_gets_its_least_bad_timetable_without_using_its_time():
    school = school_from("Subject,Teacher,Group,Per week\nArt,Ada,7A,21\nArt,Ada,7B,20\n")
    result = overnight.run_inline(model, school, time="1h")
    assert (result.feasible, result.stopped_by) == (False, "returned")
    assert all(lesson["timeslot"] for lesson in result.solution["lessons"])
    remarks = model.options["remarks"](school, result.solution)
    assert "Ada has 41 lessons but only 40 available periods." in remarks


def test_a_generated_school_is_never_accused():
    assert reasons(read_school(generate(2000, 1))) == []


@settings(max_examples=250)
@given(schools(most_lessons=3, weights=("hard", "hard", "hard", 2)))
def test_exhaustive_search_finds_no_timetable_for_an_accused_school(document):
    school = read_school(document)
    if reasons(school):
        every_room = list(range(len(school.rooms)))
        rooms = {"yes": every_room, "no": [None], "optional": [None, *every_room]}
        places = [
            [
                Placement(start, room)
                for start in ([given.start] if x.pinned else range(len(school.timeslots)))
                for room in rooms[x.needs_room]
            ]
            for x, given in zip(school.lessons, school.given, strict=True)
        ]
        strict = replace(school, rules=[rule for rule in school.rules if rule.hard])
        assert not any(score(strict, timetable).feasible for timetable in product(*places))


@settings(max_examples=200)
@given(schools(most_lessons=9, weights=("hard",)))
def test_rules_that_one_timetable_keeps_are_never_called_impossible(document):
    school = read_school(document)
    kept = [r for r in school.rules if score(replace(school, rules=[r]), school.given).feasible]
    if all(
        school.fits(x.periods, at.start) for x, at in zip(school.lessons, school.given, strict=True)
    ):
        assert reasons(replace(school, rules=kept)) == []
