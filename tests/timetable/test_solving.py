"""The model as a whole. A clock that ticks when read makes each run the same on any machine."""

import itertools
import json
import math
from collections import Counter
from pathlib import Path

import pytest

import overnight
from overnight.models.timetable import timetable
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.formats.json.solutions import timetable_of
from overnight.models.timetable.generate import six_rule_school
from overnight.models.timetable.rules import KINDS
from overnight.models.timetable.solver.layout import lay_out
from overnight.models.timetable.solver.search import temperatures
from tests.support.basics import ROOT, shared_data
from tests.timetable.schools import NO_HABITS, document, lesson, week

# A slice of the search takes about 2 ms, and reads the clock about five times.
TICK = 0.0004


def solve(problem, time=0.3, **options):
    clock = (tick * TICK for tick in itertools.count())
    return overnight.run_inline(timetable, problem, time=time, clock=clock.__next__, **options)


def remarks(problem, solution, **params):
    school = timetable.load_problem(json.dumps(problem).encode(), params)
    return timetable.options["remarks"](school, solution)


def soft(result):
    return int(result.score.split("/")[1].removesuffix("soft"))


@pytest.mark.parametrize("path", sorted((ROOT / "examples/schools").glob("*.json")), ids=str)
def test_the_example_schools_are_solved(path):
    result = solve(json.loads(path.read_text()))
    assert result.feasible
    assert result.solution["score"] == result.score


@pytest.mark.parametrize(("name", "optimum"), [("demo20", 11), ("demo100", 59)])
def test_the_quickstarts_demos_reach_their_proved_optimum(name, optimum):
    problem = json.loads(shared_data("timetable", f"{name}.json").read_text())
    assert solve(problem, time=5, target=f"0hard/{optimum}soft").score == f"0hard/{optimum}soft"


@pytest.mark.parametrize("size", [1, 7, 36, 250, 2000])
def test_a_generated_school_has_its_size_and_a_timetable(size):
    problem = six_rule_school(size, seed=size)
    assert len(problem["lessons"]) == size
    assert problem == six_rule_school(size, seed=size) != six_rule_school(size, seed=0)
    assert solve(problem, time=5, target="feasible").feasible


def test_construction_gives_each_teacher_one_room():
    problem = six_rule_school(1000, seed=1)
    first = solve(problem, time=5, target="feasible").reports[0]
    assert set(
        Counter(t for t, _ in {(x["teacher"], x["room"]) for x in first["lessons"]}).values()
    ) == {1}


def test_the_same_seed_gives_the_same_timetable():
    first, again, other = (
        solve(six_rule_school(100, 1), 0.1, seed=seed).solution for seed in (1, 1, 2)
    )
    assert first == again != other


def test_a_placed_timetable_is_a_warm_start_and_is_never_made_worse():
    good = solve(six_rule_school(200, 1), time=0.5)
    again = solve(good.solution, time=0.002)
    assert again.reports[0]["lessons"] == good.solution["lessons"]
    assert soft(again) >= soft(good)


def test_a_half_placed_timetable_is_completed_around_what_is_there():
    problem = solve(six_rule_school(200, 1)).solution
    kept = problem["lessons"][:150]
    problem["lessons"][150:] = [row | {"timeslot": None} for row in problem["lessons"][150:]]
    first = solve(problem, target="feasible").reports[0]["lessons"]
    assert sum(row in first for row in kept) > 140


def test_a_resumed_job_goes_on_cooling_where_it_stopped():
    steps = [temperatures.progress(spent, 100 - spent) for spent in (2, 30, 60, 99.9)]
    assert steps == sorted(steps)
    assert steps[2] == pytest.approx(0.6, abs=0.01)
    problem = six_rule_school(400, 1)
    early = solve(problem, time=0.05)
    # Had it been heated again, the last hundredth of its time could not have bettered anything.
    assert soft(solve(problem, time=5, spent=4.95, resume_from=early.solution)) > soft(early)


def test_with_no_time_limit_each_cooling_is_slower_than_the_last():
    for end in (0.2, 1.6, 12.8, 102.4):
        assert temperatures.progress(end * 0.999, math.inf) > 0.99
        assert temperatures.progress(end * 1.001, math.inf) < 0.01


@pytest.mark.parametrize(
    "problem",
    [
        document([]),
        document([lesson(subject=s) for s in "ABC"]),
        document([lesson()] * 8, NO_HABITS),
    ],
)
def test_it_returns_at_once_when_nothing_can_improve(problem):
    result = solve(problem, time=3600)
    assert (result.stopped_by, result.feasible) == ("returned", True)


def test_with_everything_pinned_it_returns_at_once_and_lists_the_clashes():
    problem = document([lesson("mon1", pinned=True), lesson("mon1", "r2", group="7B", pinned=True)])
    result = solve(problem, time=3600)
    assert (result.stopped_by, result.score) == ("returned", "-1hard/-1soft")
    assert "Ada teaches 2 lessons at once on Monday 08:00" in remarks(problem, result.solution)[1]


def test_pinned_lessons_stay_and_get_a_room_if_they_lack_one():
    problem = six_rule_school(100, 1)
    problem["lessons"][0] |= {"pinned": True, "timeslot": "fri7", "room": "r2"}
    problem["lessons"][1] |= {"pinned": True, "timeslot": "wed1"}
    result = solve(problem)
    first, second, *_ = result.solution["lessons"]
    assert result.feasible
    assert (first["timeslot"], first["room"], second["timeslot"]) == ("fri7", "r2", "wed1")


def test_a_school_that_counting_shows_impossible_is_told_so_without_using_its_time():
    problem = document([lesson(teacher="Ms Okafor", group=f"7{n}") for n in range(20)], rooms=5)
    result = solve(problem, time=5)
    assert (result.stopped_by, result.score.split("/")[0]) == ("returned", "-16hard")
    assert "Ms Okafor has 20" in remarks(problem, result.solution)[0]


def test_a_search_that_ends_infeasible_names_the_rule_and_the_people():
    # Five lessons in a ring, each sharing a teacher with the next, cannot fit into two periods.
    ring = [lesson(teacher=f"T{n}", teachers=[f"T{(n + 1) % 5}"], group=f"G{n}") for n in range(5)]
    problem = document(ring, NO_HABITS, week(1, 2), rooms=5)
    result = solve(problem)
    assert result.score == "-1hard/0soft"
    said = remarks(problem, result.solution)
    assert said[0].startswith("No timetable exists: these 5 rules cannot all hold")
    assert said[1].startswith("1. Teacher conflict for T0")
    del result.solution["whyNot"]
    assert remarks(problem, result.solution)[-1].startswith("Not kept: Teacher conflict. T")


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_blocking_a_teachers_afternoon_moves_few_lessons_and_lists_them(seed):
    problem = solve(six_rule_school(400, seed)).solution
    afternoon = ["wed5", "wed6", "wed7"]
    blocked = Counter(x["teacher"] for x in problem["lessons"] if x["timeslot"] in afternoon)
    [(teacher, lessons)] = blocked.most_common(1)
    problem["rules"] = [
        {"rule": "Unavailable times", "teachers": [teacher], "timeslots": afternoon}
    ]
    result = solve(problem, time=1.5, params={"keep": True})
    school = read_school(problem)
    moved = sum(map(tuple.__ne__, school.given, timetable_of(school, result.solution)))
    assert result.feasible
    assert lessons <= moved <= 2 * lessons < 400 * 0.05
    _, heading, *listed = remarks(problem, result.solution, keep=True)
    assert heading == f"{moved} of 400 placed lessons moved."
    assert listed[-1] == f"The soft score includes a charge of {moved * 1000:,} for these moves."
    assert sum(f"{teacher}) moved from Wednesday" in line for line in listed) >= lessons


def test_keep_is_refused_without_a_timetable_to_keep():
    with pytest.raises(overnight.BadInput, match="no lesson is placed"):
        solve(six_rule_school(5, 1), params={"keep": True})


def test_the_kernels_memory_is_linear_in_the_schools_size():
    def size(lessons):
        state = lay_out(read_school(six_rule_school(lessons, 1)), 0)
        return sum(array.nbytes for array in state.arrays.values())

    assert size(10_000) < 10.5 * size(1000)


def test_nothing_under_the_solver_names_a_rule():
    folder = Path(overnight.models.timetable.__file__).parent
    sources = [*folder.glob("solver/**/*.py"), *folder.glob("impossible/**/*.py")]
    # Words of plain English, such as "Before", are the names of some rules too.
    names = [name for name in KINDS if " " in name]
    names += [f'"{name}"' for name in KINDS] + ["timetable.rules", "school.rules", ".title"]
    assert len(sources) > 20
    assert [(x.name, name) for x in sources for name in names if name in x.read_text()] == []
