"""With no timetable: which rules are named, what is said of each, and who gets to see it."""

import copy
import html
import io
import json
import math
import random
from dataclasses import replace
from itertools import islice, repeat

import pytest
from python_calamine import load_workbook

import overnight
from overnight.models.timetable import solving
from overnight.models.timetable import timetable as model
from overnight.models.timetable.formats.conflicts import report_of
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.formats.json.why_not import rule_places
from overnight.models.timetable.impossible import proofs
from overnight.models.timetable.impossible.analysis import Analysis
from overnight.models.timetable.requirements import lessons_of
from overnight.models.timetable.school import Placement
from overnight.models.timetable.scoring import count, score
from overnight.models.timetable.solver.search import solver
from overnight.models.timetable.solver.search.warm_up import warm_up
from overnight.models.timetable.terms import Rooms, Starts
from tests.support.spreadsheets import school_from, xlsx
from tests.timetable.conflicts import Planted, conflicts, school_with
from tests.timetable.planted import MAKERS, Planter, planted_school, with_terms
from tests.timetable.test_proofs import shaken

MOST_STEPS = 3_000
ABEL = conflicts("Abel")


@pytest.fixture(scope="module", autouse=True)
def _compiled():
    warm_up()


def stuck(school):
    blank = [Placement()] * len(school.lessons)
    return list(islice(solving.searcher(0)(school, blank), 5))[-1]


def analysed(school, steps=MOST_STEPS):
    """By steps and not by the clock. Every timetable that it claims is scored here again."""
    analysis, partial = Analysis(school, solving.searcher(0)), stuck(school)
    list(islice(analysis.prove(lambda: partial), MOST_STEPS))
    if analysis.is_proved:
        list(islice(analysis.explain(partial), steps))
    require_true(analysis)
    return analysis


def require_true(analysis):
    everything = (*analysis.conflicts, *analysis.unnamed)
    for conflict in analysis.conflicts:
        aside = {each for other in everything if other is not conflict for each in other.aside}
        for trial in (*conflict.trials, *(x.wider for x in conflict.trials if x.wider)):
            if trial.timetable:
                assert not score(analysis.school, trial.timetable).unset
                broken = {each for each, _ in analysis.requirements.faults(trial.timetable)}
                assert broken <= trial.dropped | aside
                assert broken & trial.dropped or not conflict.proof


def report(document, **more):
    return report_of(analysed(read_school(document), **more), {})


@pytest.mark.parametrize("name", ABEL)
def test_a_planted_conflict_is_named_exactly_and_each_drop_gives_a_timetable(name):
    found = report(school_with(150, ABEL[name]))
    (conflict,) = found.conflicts
    assert (conflict.proved, found.complete) == (True, True)
    assert [x.rule for x in conflict.rules] == [x["rule"] for x in ABEL[name].rules]
    assert {x.if_dropped for x in conflict.rules} == {"timetable"}
    assert set(conflict.lessons) == {x["id"] for x in ABEL[name].lessons}


@pytest.mark.slow
@pytest.mark.parametrize("shape", list(MAKERS)[::3])
def test_a_term_of_any_shape_is_found_out_when_its_lessons_are_held_where_it_breaks(shape):
    school, timetable = planted_school(rng := random.Random(shape))
    made = MAKERS[shape](Planter(school, timetable, rng))
    for term in rng.choices(made, k=2_000):
        lessons = sorted(set(lessons_of(term) or range(6)))
        if count(school, held := shaken(school, timetable, lessons, rng), term):
            break
    else:
        pytest.skip("no move breaks it")
    holds = [Starts((x,), frozenset([held[x].start])) for x in lessons]
    holds += [Rooms((x,), frozenset([held[x].room])) for x in lessons]
    # With no other rule, no clash among the held lessons can be the cause.
    analysis = analysed(with_terms(replace(school, rules=[]), [term, *holds]), steps=300)
    assert term in [each.term for each in analysis.conflicts[0].proof.requirements]


def test_a_lesson_that_the_search_cannot_place_has_no_start():
    school = read_school(school_with(60, ABEL["apart"]))
    waiting = [
        x.id for x, at in zip(school.lessons, stuck(school), strict=True) if at.start is None
    ]
    assert waiting in [[x["id"]] for x in ABEL["apart"].lessons]


def test_separate_conflicts_are_each_named_and_no_single_drop_is_promised():
    names = {"Abel": "1+1+1+2", "Baird": "gaps", "Cole": "order"}
    found = report(school_with(150, *(conflicts(who)[name] for who, name in names.items())))
    assert sorted(len(conflict.rules) for conflict in found.conflicts) == [2, 3, 4]
    for number, conflict in enumerate(found.conflicts, 1):
        for rule in conflict.rules:
            others = {int(label[0]) for label in rule.also_dropped}
            assert (rule.if_dropped, others) == ("timetable", {1, 2, 3} - {number})
    assert next(found.sentences()) == "No timetable exists. There are 3 conflicts to resolve."


def test_a_rule_whose_drop_leaves_another_conflict_is_not_offered_as_a_cure():
    lessons, (apart, two_days) = ABEL["days"]
    greek = [x | {"id": f"g{n}", "subject": "Greek"} for n, x in enumerate(lessons)]
    rules = [apart, apart | {"lessons": [x["id"] for x in greek]}, two_days]
    (conflict,) = report(school_with(60, Planted(lessons + greek, rules))).conflicts
    outcomes = {rule.rule: rule.if_dropped for rule in conflict.rules}
    assert outcomes == {"Max days per week": "timetable", "Min days between": "impossible"}


def test_a_rule_for_a_divided_class_is_one_rule_under_the_class_name():
    halves = [{"name": "9Z", "subgroups": ["9Z1", "9Z2"]}, {"name": "9Z1"}, {"name": "9Z2"}]
    lessons, (apart, _) = ABEL["days"]
    lessons = [x | {"studentGroup": "9Z"} for x in lessons]
    rules = [apart, {"rule": "Max days per week", "groups": ["9Z"], "limit": 2}]
    (conflict,) = report(school_with(60, Planted(lessons, rules)) | {"groups": halves}).conflicts
    assert (conflict.rules[1].text, conflict.rules[1].if_dropped) == (
        "Max days per week for 9Z: limit 2",
        "timetable",
    )


def test_a_rule_with_a_term_for_each_day_is_named_once():
    lessons, (_, two_days) = ABEL["days"]
    first = {"rule": "Starts the day", "lessons": [x["id"] for x in lessons]}
    (conflict,) = report(school_with(60, Planted(lessons, [first, two_days]))).conflicts
    assert [(x.rule, x.if_dropped) for x in conflict.rules] == [
        ("Starts the day", "timetable"),
        ("Max days per week", "timetable"),
    ]


def test_a_kept_timetable_that_an_edit_made_impossible_gets_its_answer_while_replanning(
    monkeypatch,
):
    solved = overnight.run_inline(model, school_with(60), time="1h", target="0hard/-9999soft")
    edited = copy.deepcopy(solved.solution)
    edited["lessons"] += ABEL["1+1+1+2"].lessons
    edited["rules"] += ABEL["1+1+1+2"].rules
    monkeypatch.setattr(solver, "FRUITLESS_CHAINS", math.inf)
    monkeypatch.setattr(solver, "REPLANNING_SECONDS", math.inf)
    result = overnight.run_inline(model, edited, time="1h", params={"keep": True})
    assert result.solution["whyNot"]["conflicts"][0]["proved"]


def test_a_rule_that_is_in_two_conflicts_is_also_tried_for_everyone():
    one, other = ABEL["days"], conflicts("Baird")["days"]
    rules = [one.rules[0], other.rules[0], one.rules[1] | {"teachers": ["Abel", "Baird"]}]
    school = read_school(school_with(60, Planted(one.lessons + other.lessons, rules)))

    def search(variant, start):
        """As in a school that is too hard for the time, unless the rule goes altogether."""
        is_kept = any(priced.rule == "Max days per week" for priced in variant.terms)
        return repeat(start) if is_kept else solving.searcher(0)(variant, start)

    analysis = Analysis(school, search)
    list(analysis.prove(lambda: stuck(school)))
    list(islice(analysis.explain(stuck(school)), 1_500))
    require_true(analysis)
    found = report_of(analysis, {})
    first = found.conflicts[-1].rules[0]
    assert (first.rule, first.for_everyone, found.complete) == ("Max days per week", True, False)
    assert first.if_dropped != "timetable"


def test_of_many_conflicts_the_first_are_named_and_the_rest_are_owned_up_to():
    staff = [f"Teacher {n}" for n in range(9)]
    planted = [conflicts(teacher)["days"] for teacher in staff]
    document = school_with(60, *(Planted(x.lessons, x.rules[:1]) for x in planted))
    document["rules"].append(planted[0].rules[1] | {"teachers": staff})
    found = report(document)
    assert (len(found.conflicts), found.complete) == (5, False)
    for rule in (rule for conflict in found.conflicts for rule in conflict.rules):
        assert rule.if_dropped == "timetable"
        assert rule.also_dropped[-1] == "Max days per week elsewhere"
    assert "There are at least 6 conflicts" in next(found.sentences())


@pytest.mark.parametrize("steps", [0, 1, 3, 6, 10])
def test_an_analysis_that_is_cut_short_claims_only_what_it_has(steps):
    analysis = analysed(read_school(school_with(60, ABEL["gaps"])), steps)
    found = report_of(analysis, {})
    assert {x["rule"] for x in ABEL["gaps"].rules} <= {x.rule for x in found.conflicts[0].rules}
    promised = sum("gives a timetable" in sentence for sentence in found.sentences())
    assert promised <= len(analysis.timetables)


def test_with_no_proof_the_rules_are_found_by_dropping_them_and_nothing_is_called_proved(
    monkeypatch,
):
    monkeypatch.setattr(proofs, "_MOST_LESSONS_TIMES_TIMESLOTS", 0)
    school = read_school(school_with(60, ABEL["days"]))
    result = overnight.run_inline(model, school, time="0.5s")
    analysis = Analysis(school, solving.searcher(0))
    whole = read_school(result.solution).given
    list(islice(analysis.guess(stuck(school), whole), 300))
    require_true(analysis)
    found = report_of(analysis, {})
    assert {x.rule for x in found.conflicts[0].rules} == {x["rule"] for x in ABEL["days"].rules}
    assert not found.proved
    assert "This is not proved" in next(found.sentences())
    said = " ".join(model.options["remarks"](school, result.solution))
    assert "is proved" not in said
    assert "more time may find a timetable" in said


@pytest.fixture(scope="module")
def abel():
    sheets = {
        "Lessons": "Subject|Teacher|Group|Per week\nArt|Bo|7A|3\nMaths|Abel|7A|1+1+1+2",
        "Teachers": "Teacher|Min periods per day\nBo|\nAbel|2",
        "Rules": "Rule|Subjects|Weight\nMin days between|Maths|hard",
    }
    school = school_from(xlsx(**sheets))
    return school, overnight.run_inline(model, school, time="1h")


CLAIM = (
    "No timetable exists: these 2 rules cannot both hold for 1+1+1+2 periods of Maths (7A, Abel). "
    "This is proved."
)


def test_the_job_ends_with_the_answer_and_the_least_bad_timetable(abel):
    school, result = abel
    assert (result.feasible, result.stopped_by) == (False, "returned")
    assert result.solution["score"].startswith("-2hard")
    said = model.options["remarks"](school, result.solution)
    one, two = said[said.index(CLAIM) + 1 :][:2]
    assert one.startswith(
        "1. Min periods per day for Abel: limit 2 (sheet 'Teachers', row 3). "
        "Dropping it gives a timetable. In the one found, Abel has 1 period on"
    )
    assert two.startswith(
        "2. Min days between for Maths (7A, Abel): limit 1 (sheet 'Rules', row 2). "
        "Dropping it gives a timetable."
    )


def test_the_answer_is_in_the_page_the_workbook_and_the_explanation(abel):
    school, result = abel
    solution = json.loads(json.dumps(result.solution))
    writers = model.options["writers"]
    assert f'role="alert"><p>{CLAIM}' in html.unescape(writers["html"](school, solution))
    book = load_workbook(io.BytesIO(writers["xlsx"](school, solution)))
    assert CLAIM in [
        row[0] for row in book.get_sheet_by_name("Violations", load_merged_cells=False).to_python()
    ]
    # As `overnight score` reads the result's JSON, and then its workbook, which stores no report.
    stored = model.options["explain"](read_school(solution), solution)[-1]
    assert stored.violations[0] == CLAIM
    assert "gives a timetable" in stored.violations[1]
    edited = school_from(writers["xlsx"](school, solution))
    afresh = model.options["explain"](edited, edited.document)[-1]
    assert afresh.violations[0] == CLAIM
    assert "gives a timetable" not in afresh.violations[1]


def test_the_answer_is_forgotten_once_a_rule_is_dropped(abel):
    edited = copy.deepcopy(abel[1].solution)
    edited["rules"] = [x for x in edited["rules"] if x["rule"] != "Min periods per day"]
    school = read_school(edited)
    assert "proved" not in " ".join(model.options["remarks"](school, edited))
    assert all("Why" not in rule.name for rule in model.options["explain"](school, edited))
    again = overnight.run_inline(model, school, time="1h", target="0hard/-1000soft")
    assert again.feasible
    assert "whyNot" not in again.solution


@pytest.mark.parametrize("junk", [3, "text", {"conflicts": [{"proved": True}]}])
def test_a_damaged_report_is_passed_over(abel, junk):
    school, result = abel
    assert CLAIM not in model.options["remarks"](school, result.solution | {"whyNot": junk})


def told(**sheets):
    school = school_from(xlsx(**sheets))
    return report_of(analysed(school), rule_places(school))


def test_a_rule_that_rows_share_is_cited_at_the_row_of_the_lesson_in_conflict():
    lessons = "Subject|Teacher|Group|Per week|Room\nArt|Di|7A|1|Lab\nChem|Cy|8B|1|Lab"
    rules = "Rule|Subjects|Rooms|Times\nAllowed times|Chem||Fri\nUnavailable times||Lab|Fri"
    (conflict,) = told(Lessons=lessons, Rooms="Room\nLab\nHall", Rules=rules).conflicts
    (rooms,) = (rule for rule in conflict.rules if rule.rule == "Allowed rooms")
    assert rooms.place == "sheet 'Lessons', row 3"
    assert rooms.example.startswith("Chem (8B, Cy)")


def test_one_row_that_fails_for_several_courses_is_one_mistake():
    lessons = "Subject|Teacher|Group|Per week\nClub|Gee|7A|1\nClub|Gee|7B|1"
    found = told(Lessons=lessons, Rules="Rule|Limit|Subjects\nMin days taught|2|Club")
    first, *cases, last = found.sentences()
    assert first == "No timetable exists: Min days taught (sheet 'Rules', row 2) cannot hold."
    assert (len(cases), last) == (2, "Dropping it gives a timetable.")


def test_a_rule_about_the_end_of_the_day_is_named_for_its_own_lessons():
    lessons = "Subject|Teacher|Group|Per week|Allowed starts\nArt|Di|7A|1|Mon\nClub|Gee|7A|1|Mon P1"
    (conflict,) = told(Lessons=lessons, Rules="Rule|Subjects\nEnds the day|Club").conflicts
    assert "Ends the day for Club (7A, Gee)" in [rule.text for rule in conflict.rules]


def test_a_conflict_among_the_few_tight_lessons_of_busy_classes_is_proved_in_few_steps():
    """With Tutor every day, a club that ends the day is never first: 4 clubs in 3 periods."""
    rows = [["Subject", "Teacher", "Group", "Per week"]]
    for group in ("7A", "7B", "8A", "8B"):
        rows += [["Club", "Gee", group, 1], ["Tutor", f"Tutor {group}", group, 5]]
        rows += [[subject, f"{subject} {group}", group, 5] for subject in ("Art", "Maths", "Latin")]
    rules = """Rule|Subjects|Teachers|Limit|Times
Ends the day|Club
Same period of the day|Tutor
Max days per week||Gee|1
Allowed times||Gee||P1-P4"""
    school = school_from(xlsx(Lessons=rows, Rules=rules))
    analysis = Analysis(school, solving.searcher(0))
    timetable = [Placement(None if index == 0 else 0) for index in range(len(school.lessons))]
    list(islice(analysis.prove(lambda: timetable), 60))
    (conflict,) = analysis.conflicts
    assert {school.lessons[x].subject for x in conflict.lessons} == {"Club", "Tutor"}
