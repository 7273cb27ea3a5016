"""What `compare` concludes from made-up results whose truth is known."""

import json
import random
from dataclasses import replace

import pytest

from overnight import OvernightError, Score
from overnight.client.experiments import wording
from overnight.client.experiments.comparison import Side, experiment
from overnight.client.experiments.differences import difference, student
from overnight.core.job import State, Variant
from overnight.core.score import Grade
from overnight.ledger.reads.records import JobRecord

TRIALS = 200


def job(score, problem=0, seed=0, setting=None, maximize=False, state=State.DONE, **metrics):
    setting = setting or {}
    name = f"p{problem}@{setting}{seed}"
    grade = None if score is None else Grade.of(score, maximize=maximize)
    return JobRecord(
        0, name, "b", None, 0, name, "m", None, "json", seed, state, grade, "time", None, 1, 1.0,
        None, True, None, 0, 1, False, False, False, False, None,
        metrics=metrics, variant=Variant(f"p{problem}", seed, setting),
    )  # fmt: skip


def jobs(score, problems, seeds, **facts):
    return [job(score(p), p, seed, **facts) for p in range(problems) for seed in range(seeds)]


def compared(a, b):
    return experiment(Side("A", a), Side("B", b)).comparisons[0]


def of_scores(a, b, **facts):
    return compared(*(jobs(scores.__getitem__, len(scores), 1, **facts) for scores in (a, b)))


def with_leaning(dice):
    """Equal on the whole, but each is better on problems of its own, under every seed."""
    leaning = [dice.gauss(0, 5) for _ in range(50)]
    return lambda p: 100 + leaning[p] + dice.gauss(0, 0.1)


EQUALS = {
    "a bell curve": lambda dice: lambda p: dice.gauss(100, 10),
    "scales a million apart": lambda dice: lambda p: 10 ** (p % 7) * dice.gauss(1, 0.1),
    "a long tail": lambda dice: lambda p: dice.lognormvariate(0, 2),
    "around zero": lambda dice: lambda p: dice.gauss(0, 1),
    "0 or -1": lambda dice: lambda p: -dice.randrange(2),
    "hard and soft": lambda dice: lambda p: Score(dice.random() < 0.3, dice.gauss(50, 5)),
    "each with its own problems": with_leaning,
}


@pytest.mark.parametrize(("problems", "seeds"), [(1, 7), (2, 1), (3, 4), (7, 1), (9, 3)])
@pytest.mark.parametrize("noise", EQUALS)
def test_equal_models_are_called_different_at_most_one_time_in_fifteen(noise, problems, seeds):
    if noise == "each with its own problems" and problems == 1:
        problems = 4
    dice = random.Random(1)
    verdicts = [
        compared(*(jobs(EQUALS[noise](dice), problems, seeds) for _ in "AB")).verdict
        for _ in range(TRIALS)
    ]
    assert sum(verdict in ("better", "worse", "mixed") for verdict in verdicts) <= TRIALS / 15


def test_many_equal_settings_seldom_have_a_winner_or_a_loser():
    dice, found = random.Random(1), 0
    for _ in range(TRIALS):
        grid = (jobs(lambda p: dice.gauss(100, 10), 10, 1, setting={"k": k}) for k in range(12))
        comparisons = experiment(Side("A", [each for own in grid for each in own])).comparisons
        found += any(each.verdict != "noise" for each in comparisons)
    assert found <= TRIALS / 15


def test_a_real_difference_is_found_and_measured_whatever_the_scales():
    dice, found, covered = random.Random(1), 0, 0
    for _ in range(TRIALS):
        a, b = (jobs(lambda p, k=k: k * 10**p * dice.gauss(1, 0.02), 8, 3) for k in (1, 0.97))
        result = compared(a, b)
        low, high = result.score.relative_interval
        found, covered = found + (result.verdict == "better"), covered + (low < -0.03 < high)
    assert min(found, covered) >= 0.9 * TRIALS


def test_students_t_is_as_in_the_tables():
    found = [student(*case) for case in ((0.05, 1), (0.05, 2), (0.05, 9), (0.01, 30), (0.05, 1000))]
    assert found == pytest.approx([12.706, 4.303, 2.262, 2.750, 1.962], abs=1e-3)
    # The differences have a mean of 3, and a standard error of the root of a half.
    interval = difference([[(0, n)] for n in range(1, 6)]).interval
    assert interval == pytest.approx([3 + side * 2.776 * 0.5**0.5 for side in (-1, 1)], abs=1e-3)


@pytest.mark.parametrize(
    ("a", "b", "maximize", "worse_by"),
    [
        (100, 110, False, 0.1),
        (100, 110, True, -0.1),
        (-100, -110, True, 0.1),
        (-100, -90, False, 0.1),
        (-5, 0, True, -1),
        (0, 3, False, float("inf")),
        (0, -3, True, float("inf")),
        (1e300, 1e300, False, 0),
    ],
)
def test_worse_means_worse_on_either_side_of_zero(a, b, maximize, worse_by):
    found = of_scores([a] * 6, [b] * 6, maximize=maximize)
    assert found.worse_by == pytest.approx(worse_by)
    assert found.verdict == ("worse" if worse_by > 0 else "better" if worse_by else "same")
    json.dumps(found.document(), allow_nan=False)


def test_one_batch_may_minimize_some_problems_and_maximize_others():
    def side(step):
        return [job(100 + (step if p % 2 else -step), p, maximize=p % 2 == 1) for p in range(8)]

    found = compared(side(0), side(1))
    assert (found.verdict, found.tally.wins) == ("better", 8)
    assert found.worse_by == pytest.approx(-0.01, abs=2e-4)
    found = compared(side(0), [job(100, 0, maximize=True), *side(1)[1:]])
    assert (found.tally.uncompared, found.score.pairs) == (1, 7)


def test_opposite_directions_have_no_verdict_though_one_is_unbounded_and_the_other_0():
    a = [replace(job(None), stopped_by="unbounded"), job(5, 1, maximize=True)]
    assert compared(a, [job(0), job(0, 1)]).verdict == "none"


def test_unbounded_is_not_counted_as_infeasible():
    b = [replace(job(None, n), stopped_by=why) for n, why in enumerate(["unbounded", "infeasible"])]
    found = compared([job(1), job(1, 1)], b)
    assert found.document()["unbounded"] == found.document()["infeasible"] == {"a": 0, "b": 1}
    assert "B fails, is infeasible or is unbounded where" in " ".join(wording.details(found))


def test_few_pairs_prove_nothing():
    found = of_scores([10] * 5, [5] * 5)
    assert "at least 6 must differ" in wording.verdict(found)


def test_hard_rules_outrank_any_soft_score():
    found = of_scores([Score(0, 99)] * 20, [Score(1, 1)] * 10 + [Score(0, 1)] * 10)
    assert (found.verdict, len(found.lost_by_b), found.score.pairs) == ("worse", 10, 10)
    assert of_scores([Score(0, 99)] * 20, [Score(1, 1)] + [Score(0, 1)] * 19).verdict == "mixed"


def test_metrics_are_compared_and_words_and_infinity_counted():
    a = jobs(lambda p: 1, 9, 1, trucks=8, gap=float("inf"), status="limit")
    found = compared(a, jobs(lambda p: 1, 9, 1, trucks=6, gap=0, status="optimal"))
    assert (found.metrics["trucks"].mean, found.metrics["trucks"].finding) == (-2, "lower")
    assert found.words == {"gap": ({"Infinity": 9}, {}), "status": ({"limit": 9}, {"optimal": 9})}


def test_a_leader_is_named_with_those_that_it_may_not_beat():
    dice, levels = random.Random(1), {"base": 100, "good": 90, "twin": 90.1, "fair": 95}
    grid = [
        each
        for name, level in levels.items()
        for each in jobs(lambda p, level=level: dice.gauss(level, 1), 6, 3, setting={"k": name})
    ]
    best, rivals = experiment(Side("A", grid)).leader
    assert {best.name, *(side.name for side in rivals)} == {"k=good", "k=twin"}


def test_seeds_pair_by_number_and_settings_that_differ_are_sides():
    a = [job(seed, seed=seed) for seed in (1, 2, 3)]
    found = compared(a, [job(seed, seed=seed) for seed in (3, 9, 1)])
    assert [(pair.a.seed, pair.b.seed) for pair in found.pairs] == [(1, 1), (2, 9), (3, 3)]
    grid = [job(1, setting={"k": k}) for k in (1, 2)]
    sides = experiment(Side("A", a), Side("B", grid)).sides
    assert [side.name for side in sides] == ["A", "B k=1", "B k=2"]


def test_what_fails_a_gate():
    def reasons(a, b):
        return list(wording.regressions(experiment(Side("A", a), Side("B", b)), 0.01))

    assert reasons([job(100)], [job(101)]) == reasons([job(Score(1))], [job(Score(0, 9))]) == []
    assert "1.5% worse" in reasons([job(100)], [job(101.5)])[0]
    assert "hard score" in reasons([job(Score(2))], [job(Score(3))])[0]
    for lost in (job(1, state=State.FAILED), job(Score(1))):
        assert "fails or is infeasible" in reasons([job(100)], [lost])[0]
    for unknown in (job(1, state=State.RUNNING), job(1, problem=5), job(1, maximize=True)):
        with pytest.raises(OvernightError, match="cannot tell whether B is worse"):
            reasons([job(100)], [unknown])
    with pytest.raises(OvernightError, match="only one side has scores"):
        reasons([job(100)], [replace(job(100), grade=None)])
    with pytest.raises(OvernightError, match="neither side has any result"):
        reasons([job(1, state=State.FAILED)], [job(1, state=State.FAILED)])
    with pytest.raises(OvernightError, match="it lacks 1 problem of A: p1"):
        reasons([job(100), job(100, problem=1)], [job(100)])
    assert reasons([job(100), job(100, seed=1)], [job(100), job(100, problem=1)]) == []
