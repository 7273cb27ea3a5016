"""ITC-2007's files, scored by the timetable model's own rules."""

import pytest

import overnight
from overnight.models.timetable import timetable
from overnight.models.timetable.formats.itc import read_ctt, read_sol, write_sol
from overnight.models.timetable.formats.json import read_school
from tests.support.basics import shared_data

TOY = b"""Name: Toy
Courses: 2
Rooms: 2
Days: 2
Periods_per_day: 3
Curricula: 1
Constraints: 1

COURSES:
Algebra Okafor 2 2 30
Music Byrne 2 1 45

ROOMS:
North 30
Hall 40

CURRICULA:
First 2 Algebra Music

UNAVAILABILITY_CONSTRAINTS:
Music 0 0

END.
"""


def source(*parts):
    path = shared_data("itc2007", *parts)
    return overnight.Source(path.name, path.read_bytes())


@pytest.mark.parametrize(
    ("name", "costs"),
    [
        ("comp01", [4, 0, 0, 1]),
        ("comp02", [0, 10, 26, 0]),
        ("comp03", [0, 20, 46, 0]),
        ("comp04", [0, 5, 32, 0]),
        ("comp05", [0, 190, 114, 1]),
        ("comp06", [0, 5, 28, 7]),
        ("comp07", [0, 0, 10, 4]),
    ],
)
def test_the_sample_solutions_cost_what_the_official_validator_says(name, costs):
    school = read_school(read_ctt(source(f"{name}.ctt")))
    sample = source("solutions", f"{name}.sol")
    solution = read_sol(school, sample)
    rules = {rule.name: -rule.score.soft for rule in timetable.options["explain"](school, solution)}
    names = ("Room capacity", "Min days taught", "Isolated lessons", "One room per course")
    assert [rules[name] for name in names] == costs
    assert solution["score"] == f"0hard/-{sum(costs)}soft"
    written = write_sol(school, solution).splitlines()
    assert sorted(map(str.split, written)) == sorted(map(str.split, sample.text().splitlines()))


def test_a_toy_is_solved_to_its_optimum():
    problem = read_ctt(overnight.Source("toy.ctt", TOY))
    result = overnight.run_inline(timetable, problem, time=60, target="0hard/-10soft")
    assert result.score == "0hard/-10soft"
    assert "Music Hall 0 0" not in write_sol(read_school(problem), result.solution)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b"Music Byrne 2 1 45", b"Music Byrne two", "line 11: should hold the course, teacher"),
        (b"First 2 Algebra Music", b"First 2 Algebra Art", "line 18: there is no course 'Art'"),
        (b"Music 0 0", b"Music 2 0", "line 21: there is no course 'Music', day 2"),
        (b"Hall 40\n", b"", "Rooms: the header announces 2, but there are 1"),
        (b"Days: 2\n", b"", "Days: the header needs this line"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(old, new, words):
    with pytest.raises(overnight.BadInput, match=words):
        read_ctt(overnight.Source("toy.ctt", TOY.replace(old, new)))


def test_a_bad_solution_is_refused_with_its_lines():
    school = read_school(read_ctt(overnight.Source("toy.ctt", TOY)))
    with pytest.raises(overnight.BadInput) as caught:
        read_sol(
            school, overnight.Source("toy.sol", b"Art Hall 0 0\nMusic Attic 0 0\nMusic Hall 5 0")
        )
    assert [fault.place for fault in caught.value.faults] == ["line 1", "line 2", "line 3"]


def test_what_is_not_used_is_named():
    text = TOY.replace(b"Days:", b"Min_Max_Daily_Lectures: 2 3\nDays:").replace(
        b"Byrne 2", b"Byrne 0"
    )
    (remark,) = read_school(read_ctt(overnight.Source("a.ctt", text))).reader_remarks
    assert "'Min_max_daily_lectures' and the course Music" in remark
    with pytest.raises(overnight.BadInput, match="line 24: this comes after END"):
        read_ctt(overnight.Source("a.ctt", TOY + b"Algebra 1 1\n"))
