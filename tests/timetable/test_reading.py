"""The two JSON dialects, and what is said about a bad file."""

import copy
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import overnight
from overnight.models.timetable import timetable
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.formats.json.solutions import solution_of, timetable_of
from overnight.models.timetable.formats.remarks import remarks
from overnight.models.timetable.school import Placement, limits
from overnight.models.timetable.scoring import explain
from tests.timetable.schools import chances, document, lesson, random_document, week

SLOTS = [
    {"id": 2, "dayOfWeek": "MONDAY", "startTime": [8, 55], "endTime": "09:40", "bell": "long"},
    {"id": 1, "dayOfWeek": "MONDAY", "startTime": "08:00:00", "endTime": [8, 45, 0, 0]},
]
OPTAPLANNER = {
    "timeslotList": SLOTS,
    "roomList": [{"id": 2**62, "name": "North 1", "floor": 2}],
    "lessonList": [{"id": 4, **lesson(), "colour": "red"}, {"id": 5, **lesson(subject="Art")}],
    "score": None,
    "solverStatus": "SOLVING_SCHEDULED",
}
IN_ORDER = [Placement(0, 0), Placement(1, 0)]


def faults(problem):
    with pytest.raises(overnight.BadInput) as caught:
        timetable.load_problem(json.dumps(problem).encode(), {})
    return str(caught.value).splitlines()


def test_optaplanners_dialect_is_answered_with_whole_objects_and_nothing_else_changed():
    expected = copy.deepcopy(OPTAPLANNER) | {"score": "0hard/1soft"}
    for row, slot in zip(expected["lessonList"], reversed(SLOTS), strict=True):
        row.update(timeslot=slot, room=OPTAPLANNER["roomList"][0])
    assert solution_of(read_school(OPTAPLANNER), IN_ORDER) == expected
    assert OPTAPLANNER["lessonList"][0]["timeslot"] is None


def test_timefolds_dialect_is_answered_with_ids():
    solved = solution_of(read_school(document([lesson(), lesson()], name="Hillside")), IN_ORDER)
    assert [(row["timeslot"], row["room"]) for row in solved["lessons"]] == [
        ("mon1", "r1"),
        ("mon2", "r1"),
    ]
    assert solved["name"] == "Hillside"


def test_another_programs_own_fields_may_share_our_names():
    row = lesson(students=["Ann", "Ben"], course={"code": 7})
    problem = document([row], teachers=[{"id": 1, "name": "Ada"}], groups=["7A"])
    [found] = read_school(problem).lessons
    assert (found.students, found.course) == (2, "Maths (7A)")


def test_a_saved_request_is_answered_inside_its_envelope():
    solved = solution_of(read_school({"problemId": 42, "timeTable": OPTAPLANNER}), IN_ORDER)
    assert (solved["problemId"], solved["timeTable"]["score"]) == (42, "0hard/1soft")


def test_a_problem_is_stored_as_its_own_json():
    body = json.dumps(OPTAPLANNER).encode()
    assert json.loads(timetable.problems.dump(timetable.problems.load(body))) == OPTAPLANNER


def test_private_copies_of_a_timeslot_still_clash():
    solved = json.loads(json.dumps(solution_of(read_school(OPTAPLANNER), [Placement(0, 0)] * 2)))
    assert solved["score"] == "-3hard/0soft"
    assert read_school(solved).given == [Placement(0, 0)] * 2


def test_a_solution_is_matched_by_id_and_may_lack_lessons():
    school = read_school(document([lesson(), lesson()]))
    rows = [{"id": "2", "timeslot": "tue1", "room": "r2"}]
    assert timetable_of(school, {"lessons": rows}) == [Placement(), Placement(4, 1)]
    with pytest.raises(overnight.BadInput, match=r"lessons\[0\].id: the problem has no lesson"):
        timetable_of(school, {"lessons": [{"id": "9"}]})


@pytest.mark.parametrize(
    "start", ["08:30", " 8:30", "08:30:00.000", [8, 30], "2024-03-04T08:30:00"]
)
def test_times_are_read_in_each_form_that_jackson_writes(start):
    slot = {"id": 1, "dayOfWeek": "monday", "startTime": start, "endTime": "09:00"}
    assert read_school(document([], timeslots=[slot])).timeslots[0].start == 8.5 * 3600


def test_every_fault_is_named_at_once_with_its_place():
    problem = document([lesson("mon1", "r11"), lesson(periods=0), lesson()])
    problem["lessons"][1]["id"] = "1"
    del problem["lessons"][2]["teacher"]
    problem["timeslots"][0]["startTime"] = 8
    problem["rules"] = [
        {"rule": "Max gap per day"},
        {"rule": "max gaps per day", "teachers": ["Adda"], "limt": 1},
        {"rule": "Teacher time efficiency", "weight": "hard"},
        {"rule": "Max days per week", "teachers": "all"},
    ]
    assert faults(problem) == [
        'timeslots[0].startTime: should be a time such as "08:30:00" or [8, 30], not 8',
        "lessons[1].id: duplicate id '1': lessons[0] has it too",
        "lessons[1].periods: should be a whole number from 1 to 60, not 0",
        "lessons[2].teacher: this field is missing",
        "lessons[0].room: there is no room with the id 'r11': did you mean 'r1'?",
        "rules[0].rule: there is no rule 'Max gap per day': did you mean 'Max gaps per day'?",
        "rules[1].limt: 'Max gaps per day' has no such field: "
        "it takes teachers, groups, lessons, courses, subjects, tags, timeslots, limit, "
        "exceptions, daysAsOne, weight, note",
        "rules[1].teachers: there is no teacher 'Adda': did you mean 'Ada'?",
        "rules[2].weight: 'Teacher time efficiency' is a reward, so it cannot be hard",
        "rules[3].limit: this field is missing",
    ]


def test_a_null_lesson_id_gives_the_message_that_optaplanners_clients_expect():
    problem = OPTAPLANNER | {"roomList": [{}], "lessonList": [{"id": None, **lesson()}]}
    assert faults(problem)[0].startswith("The planningId (null) of lessonList[0]")


def test_timeslots_that_overlap_are_refused_by_name():
    late = {"id": "late", "dayOfWeek": "MONDAY", "startTime": "08:30", "endTime": "09:00"}
    [fault] = faults(document([], timeslots=[*week(), late]))
    assert "'late' (Monday 08:30 to 09:00) overlaps timeslot 'mon1' (Monday 08:00 to" in fault


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rooms": []}, "there are no rooms"),
        ({"timeslots": []}, "no timeslots"),
        ({"timeslots": week(1, 61, minutes=5)}, "the limit is 60 a day"),
        ({"lessons": [{}] * (limits.LESSONS + 1)}, "the limit is 100,000"),
        ({"lessons": [{"id": 1, **lesson(pinned=True)}]}, "a pinned lesson needs a timeslot"),
        ({"groups": [{"name": "7A", "subgroups": ["7A"]}]}, "a part of itself"),
        ({"groups": [{"name": n, "subgroups": [n + 1]} for n in range(3000)]}, "levels deep"),
    ],
)
def test_what_cannot_be_solved_is_refused(change, words):
    assert words in faults(document([lesson()]) | change)[0]


@given(chances, st.sampled_from([None, True, -1, 1.5, 10**30, "", "all", [], [[]], {}, [{}]]))
def test_a_wrong_value_anywhere_is_read_or_refused_and_never_a_traceback(chance, wrong):
    problem = random_document(chance)
    for holder in [problem, *(row for rows in problem.values() for row in rows)]:
        if isinstance(holder, dict):
            key = chance.choice(list(holder))
            holder[key], kept = wrong, holder[key]
            try:
                school = read_school(problem)
            except overnight.BadInput:
                pass
            else:
                explain(school, school.given)
            holder[key] = kept


def test_importing_the_model_loads_nothing_heavy():
    code = "import sys, overnight.models.timetable; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "overnight.models.timetable" in loaded.split()
    assert not {"numba", "numpy", "python_calamine", "xlrd", "babel"} & set(loaded.split())


def test_names_that_differ_only_in_case_or_spaces_are_remarked_on():
    school = read_school(document([lesson("mon1"), lesson("mon2", teacher="ada ")]))
    assert remarks(school, school.given)[1:] == ["'Ada' and 'ada ' were taken as two teachers."]


def test_timeslots_and_rooms_need_no_ids():
    slots = [
        {"dayOfWeek": "MONDAY", "startTime": f"0{h}:00", "endTime": f"0{h}:45"} for h in (8, 9)
    ]
    lesson = {"id": 1, "subject": "Art", "teacher": "Ada", "studentGroup": "5A"}
    rooms = [{"name": "North"}, {"name": "South"}]
    school = read_school({"timeslotList": slots, "roomList": rooms, "lessonList": [lesson]})
    solution = solution_of(school, [Placement(1, 1)])
    assert solution["lessonList"] == [lesson | {"timeslot": slots[1], "room": rooms[1]}]
    assert timetable_of(school, solution) == read_school(solution).given == [Placement(1, 1)]


def test_fields_that_nothing_reads_are_named():
    lesson = {"id": 1, "subject": "Art", "teacher": "A", "studentGroup": "B", "pined": True}
    slot = {"dayOfWeek": "MONDAY", "startTime": "8:00", "endTime": "9:00"}
    document = {"timeslots": [slot], "rooms": [{"name": "N"}], "lessons": [lesson], "rule": []}
    school = read_school(document)
    assert any("'rule' and 'pined' of lessons" in said for said in remarks(school, school.given))


@pytest.mark.parametrize(
    ("key", "entry", "cause"),
    [
        ("lessons", "{}", "lessons: has more than the limit of 100,000 entries"),
        ("lessonList", '{"id": 1, "subject": "Art"}', "lessonList: has more than the limit"),
        ("extra", "[[[[[[[[[[[]]]]]]]]]]]", "limit of .* objects and lists"),
    ],
)
def test_an_oversized_school_is_refused_before_it_is_parsed(key, entry, cause):
    # Parsing would fail, since the document never ends.
    body = (f'{{"{key}": [' + f"{entry}," * 500_000).encode()
    with pytest.raises(overnight.BadInput, match=cause):
        timetable.check_problem(body, {})


def test_an_id_may_be_written_with_a_point():
    slot = {"id": 1.0, "dayOfWeek": "MONDAY", "startTime": "8:00", "endTime": "9:00"}
    placed = {
        "id": 7,
        "subject": "Art",
        "teacher": "A",
        "studentGroup": "B",
        "timeslot": 1,
        "room": 2.0,
    }
    school = read_school({"timeslots": [slot], "rooms": [{"id": 2}], "lessons": [placed]})
    assert timetable_of(school, solution_of(school, school.given)) == [Placement(0, 0)]
