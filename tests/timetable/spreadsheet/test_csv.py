"""A timetable written as CSV holds its whole school, or else cannot be solved by mistake."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import overnight
from overnight.models.timetable.formats import registry
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.formats.json.solutions import solution_of, timetable_of
from overnight.models.timetable.school import Placement
from overnight.models.timetable.scoring import score
from tests.support.spreadsheets import LESSONS, costs, faults_in, school_from, schools, xlsx

CHOICES = {
    "Teacher": ["Ada", "Bo", "Ada; Bo", "-", "all"],
    "Group": ["7A", "7B", "7A French", "7A; 7B", "all"],
    "Per week": ["1", "2", "2+1"],
    "Day": ["", "", "Mon", "Mon-Tue"],
    "Room": ["", "", "Lab", "Lab; Gym"],
    "Preferred rooms": ["", "", "Hall", "Gym"],
    "Needs room": ["", "", "optional", "yes"],
    "Allowed starts": ["", "", "morning"],
}
WEEKS = ["", "Mon-Wed 8:00-8:45, break, 8:50-9:35, no break, 10:00-10:45; Fri 9:00-9:45"]


def as_csv(school, timetable):
    return registry.WRITERS["csv"](school, solution_of(school, timetable))


def week_of(school):
    return [(school.days[t.day], t.start, t.end, t.break_after) for t in school.timeslots]


def draw_timetable(data, school):
    names = {"yes": ["Lab", "Gym"], "no": [None], "optional": ["Lab", "Gym", None]}
    starts = st.integers(0, len(school.timeslots) - 1)
    return [
        (data.draw(starts), data.draw(st.sampled_from(names[lesson.needs_room])))
        for lesson in school.lessons
    ]


def placed(school, timetable):
    rooms = {room.name: index for index, room in enumerate(school.rooms)}
    return [Placement(start, rooms.get(name)) for start, name in timetable]


@settings(max_examples=40)
@given(
    st.lists(st.tuples(*map(st.sampled_from, CHOICES.values())), max_size=4),
    st.sampled_from(WEEKS),
    st.data(),
)
def test_a_school_that_came_as_csv_loses_nothing(rows, week, data):
    lines = [["Subject", *CHOICES, "Bell times"], ["PE", "Cy", "7A", "1", "", "Lab; Gym"]]
    lines += [["Art", *row] for row in rows] + [[""] * (len(CHOICES) + 1) + [week]]
    school = school_from("\n".join(map("|".join, lines)))
    solved, other = draw_timetable(data, school), draw_timetable(data, school)
    again = school_from(as_csv(school, placed(school, solved)))
    assert (week_of(again), again.given) == (week_of(school), placed(again, solved))
    assert [x.needs_room for x in again.lessons] == [x.needs_room for x in school.lessons]
    assert costs(again, placed(again, other)) == costs(school, placed(school, other))


@pytest.mark.parametrize("year", ["", ".", ".2027"])
def test_days_that_are_named_by_their_dates_come_back(year):
    rows = f"Art,Ada,7A,04.01{year},8:00,8:50\nArt,Ada,7A,05.01{year},9:00,9:50"
    school = school_from(f"Subject,Teacher,Group,Day,Start,End\n{rows}")
    assert week_of(school_from(as_csv(school, school.given))) == week_of(school)


def test_a_column_of_the_school_that_is_left_unread_is_still_read_in_its_timetable():
    school = school_from("Subject,Teacher,Group,Per week,Allowed rooms\nArt,Ada,7A,1,Lab")
    written = as_csv(school, [Placement(0, 0)]).encode()
    source = overnight.Source("solved.csv", written, {"columns": "Room=-"})
    assert registry.read_solution(school, source)["lessons"][0]["room"] == "Lab"


def test_periods_that_a_timetable_leaves_empty_stay_in_its_week():
    rows = "Art,Ada,7A,Lundi,8:00,8:50\nArt,Ada,7A,Mardi,9:00,9:50\nArt,Bo,7B,Jeudi,9:00,9:50"
    school = school_from(f"Subject,Teacher,Group,Day,Start,End\n{rows}")
    assert week_of(school_from(as_csv(school, [Placement(5)] * 3))) == week_of(school)


@pytest.mark.parametrize(
    ("sheets", "lacks"),
    [
        ({"Unavailable": "Teacher|Day\nMs Okafor|Mon"}, "Unavailable times"),
        ({"Teachers": "Teacher|Max periods per day\nMs Okafor|1"}, "Max periods per day"),
        ({"Rules": "Rule|Weight\nMin days between|hard"}, "Min days between"),
        ({"Groups": "Group|Subgroups\n07A|Girls; Boys"}, "Subgroups"),
        ({"Groups": "Group|Students\n07A|30", "Rooms": "Room|Capacity\nLab|9"}, "Room capacity"),
    ],
)
def test_rows_that_lack_their_rules_can_be_scored_against_the_school_but_not_solved(sheets, lacks):
    school = school_from(xlsx(Lessons=LESSONS, **sheets))
    timetable = [Placement(8 * day, 0 if school.rooms else None) for day in range(4)]
    text = as_csv(school, timetable)
    (fault,) = faults_in(text)
    assert f"({lacks})" in fault
    solution = registry.read_solution(school, overnight.Source("a.csv", text.encode()))
    assert timetable_of(school, solution) == timetable


@pytest.mark.parametrize("heading", ["Teacher", "Group", "Room"])
@pytest.mark.parametrize("name", ["Hall, East wing", "Lab 1 & 2", "Art or Music", "X; Y"])
def test_a_name_that_looks_like_a_list_is_never_taken_for_two(heading, name):
    teacher, group, room = (
        {"Teacher": "Ada", "Group": "8A", "Room": "Lab"} | {heading: name}
    ).values()
    school = school_from(
        xlsx(
            Lessons=f"Subject|Teacher|Group|Per week\nArt|{teacher}|{group}|1\nPE|Bo|9B|1",
            Teachers=f"Teacher\n{teacher}\nBo",
            Groups=f"Group\n{group}\n9B",
            Rooms=f"Room\n{room}\nGym",
        )
    )
    text = as_csv(school, timetable := [Placement(0, 0), Placement(1, 1)])
    solution = registry.read_solution(school, overnight.Source("a.csv", text.encode()))
    assert timetable_of(school, solution) == timetable
    (fault,) = faults_in(text)
    assert "(Names that look like lists)" in fault


def test_teachers_with_their_surnames_first_can_be_solved_again():
    school = school_from("Subject|Teacher|Group|Per week\nArt|Okafor, Ada|7A|1\nPE|Lund, Bo|7A|1")
    again = school_from(as_csv(school, [Placement(0), Placement(1)]))
    assert list(again.teachers) == ["Okafor, Ada", "Lund, Bo"]


@settings(max_examples=40)
@given(schools())
def test_rows_that_can_be_solved_again_have_every_hard_rule(document):
    school = read_school(document)
    text = as_csv(school, school.given)
    if "Not in this file" not in text:
        again = school_from(text)
        moved = [(start + 1) % len(school.timeslots) for start, *_ in school.given]
        ours, theirs = (
            score(
                s, [Placement(at, room) for at, (_, room, *_) in zip(moved, s.given, strict=True)]
            )
            for s in (school, again)
        )
        assert ours.hard == theirs.hard
