"""An experiment in sentences and rows, for the terminal and the page alike."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from overnight.client.experiments.comparison import Comparison, Experiment
from overnight.client.experiments.differences import Difference, Finding, least_pairs
from overnight.client.experiments.pairs import NOISE, Pair
from overnight.client.notices import some_names
from overnight.core.errors import UsageError
from overnight.core.metrics import show_metric
from overnight.core.units import plural
from overnight.ledger.reads.records import JobRecord

MEASURE_HEADERS = "measure", "A", "B", "B - A", "change", "interval", "finding"
MEASURES = (
    "A, B and their difference are plain means. The change, its interval and the finding "
    "weigh every problem alike, whatever its scale."
)
STAR = "A star marks a mean that differs from the baseline's by more than chance."
_WORDS_SHOWN = 3


def verdict(found: Comparison) -> str:
    return " ".join(filter(None, (_verdict(found), other_data(found))))


def other_data(found: Comparison) -> str:
    if not found.changed:
        return ""
    return (
        f"But {found.a.called} and {found.b.called} were not given the same data in "
        f"{plural(len(found.changed), 'problem')}: {some_names(found.changed, 5)}. "
        "The files have changed, or the params or the code read them differently."
    )


def _verdict(found: Comparison) -> str:
    a, b = found.a.called, found.b.called
    match found.verdict:
        case "none":
            cause = found.mismatch or "no job that has a score has a counterpart that has one"
            return f"The scores cannot be compared: {cause}."
        case "same":
            return f"No difference: {a} and {b} score the same in every pair."
        case "too few":
            least = least_pairs(found.risk / 2 if found.outcomes else found.risk)
            return (
                f"Too few pairs to tell a difference from noise: at least {least} must differ. "
                "Add problems or --seeds."
            )
        case "noise":
            return f"The difference is within the noise: neither {a} nor {b} is shown to be better."
        case "mixed":
            how, often = ("worse", "less") if (found.worse_by or 0) > 0 else ("better", "more")
            return f"Mixed: {b} scores {how} than {a}, but fails or is infeasible {often} often."
    if found.outcomes and found.outcomes.is_real:
        return f"{b} is {found.verdict} than {a} at finding a result that breaks no hard rule."
    return f"{b} is {found.verdict} than {a}, and that is more than chance."


def details(found: Comparison) -> Iterator[str]:
    a, b, tally = found.a.called, found.b.called, found.tally
    uncompared = f"; {tally.uncompared:,} cannot be compared" if tally.uncompared else ""
    yield (
        f"{a} is better in {plural(tally.losses, 'job')}, {b} in {tally.wins:,}, "
        f"and they are the same in {tally.ties:,}{uncompared}."
    )
    if (score := found.score) and score.finding is not Finding.SAME:
        mean, interval = change(found)
        within = f" ({confidence(score)} interval: {interval})" if interval else ""
        yield (
            f"On average {b} is {mean}{within}, over {plural(score.pairs, 'feasible pair')} "
            f"of {plural(score.problems, 'problem')}."
        )
        if score.problems == 1:
            yield "That is one problem, so it says nothing of others."
        elif score.finding is Finding.NOISE and score.problems < least_pairs(1 - score.confidence):
            yield "A problem counts once, however many seeds it has: more problems would tell more."
    for name, other, lost in ((b, a, found.lost_by_b), (a, b, found.lost_by_a)):
        if lost:
            yield _lost(name, other, lost)
    if found.missing:
        yield f"{b} lacks {_missing(found)}."
    if unfinished := _unfinished(found):
        yield f"Left out of the means until they end: {plural(unfinished, 'job')}."


def grid_verdict(experiment: Experiment) -> Iterator[str]:
    comparisons, baseline = experiment.comparisons, experiment.sides[0].name
    verdicts = Counter(each.verdict for each in comparisons)
    if experiment.leader:
        best, rivals = experiment.leader
        names = some_names([side.name for side in rivals], 5).replace(", …", " and others")
        rest = (
            f"Its lead over {names} may be noise" if rivals else "It beats every other setting too"
        )
        yield f"{best.name} does best, and is better than {baseline} by more than chance. {rest}."
    elif len(verdicts) == 1 and verdicts.keys() & {"too few", "none"}:
        yield _verdict(comparisons[0])
    else:
        unsure = verdicts["noise"] + verdicts["too few"]
        parts = (
            verdicts["worse"] and f"{verdicts['worse']:,} of {len(comparisons):,} did worse",
            verdicts["mixed"] and f"{verdicts['mixed']:,} had mixed results",
            unsure and f"{plural(unsure, 'difference')} may be noise",
        )
        said = "; ".join(part for part in parts if part) or "they all score the same"
        yield f"No setting is shown to be better than {baseline}: {said}."
    yield from (_verdict(each) for each in comparisons if each.verdict == "mixed")
    yield from [other_data(each) for each in comparisons if each.changed][:1]
    yield (
        f"Each is compared with {baseline}. The intervals are widened so that together "
        "they hold 95% of the time."
    )
    if unfinished := sum(not job.state.finished for s in experiment.sides for job in s.jobs):
        yield f"Left out of the means until they end: {plural(unfinished, 'job')}."


def regressions(experiment: Experiment, tolerance: float) -> Iterator[str]:
    """Why `--fail-if-worse` fails. It never passes for want of anything to compare."""
    for found in experiment.comparisons:
        a, b = found.a.called, found.b.called
        if unfinished := _unfinished(found):
            raise UsageError(
                f"cannot tell whether {b} is worse, with {plural(unfinished, 'job')} unfinished: "
                "run `overnight wait` first"
            )
        if found.mismatch or not found.ended:
            cause = found.mismatch or f"none of its jobs has a counterpart in {a}"
            raise UsageError(f"cannot tell whether {b} is worse: {cause}")
        if found.missing:
            raise UsageError(f"cannot tell whether {b} is worse: it lacks {_missing(found)}")
        if any(
            x.feasible and y.feasible and bool(x.grade) != bool(y.grade) for _, x, y in found.ended
        ):
            raise UsageError(f"cannot tell whether {b} is worse: only one side has scores")
        if found.lost_by_b:
            yield _lost(b, a, found.lost_by_b)
        elif all(job.state.has_no_result for _, _, job in found.ended):
            raise UsageError(f"cannot tell whether {b} is worse: neither side has any result")
        broken = found.broken.relative if found.broken else None
        for worse_by, what in ((found.worse_by, "score"), (broken, "hard score")):
            if worse_by is not None and worse_by > tolerance + NOISE:
                yield (
                    f"The {what} of {b} is {_worse(worse_by)} than that of {a} on average, "
                    f"and {_percent(tolerance)} is allowed."
                )


def change(found: Comparison) -> tuple[str, str]:
    """B's mean score against A's, and the interval."""
    if not found.score or found.worse_by is None:
        return "", ""
    ends = sorted((-found.gain * end for end in found.score.relative_interval or ()), key=abs)
    return _worse(found.worse_by), " to ".join(map(_worse, ends))


def confidence(difference: Difference) -> str:
    return f"{100 * difference.confidence:.4g}%"


def measure_rows(found: Comparison) -> Iterator[list[str]]:
    """Under MEASURE_HEADERS."""
    score = "score (maximized ones negated)" if len(found.directions) > 1 else "score"
    own = {score: found.score, "hard rules broken": found.broken, "seconds": found.seconds}
    for name, each in (*own.items(), *found.metrics.items()):
        if each:
            means = (_number(name, mean) for mean in (each.mean_a, each.mean_b))
            ends = each.relative_interval or ()
            interval = " to ".join(map(_signed, ends)) if all(map(math.isfinite, ends)) else "wide"
            numbers = _number(name, each.mean), _signed(each.relative), interval
            shown = ("", "", "") if each.finding is Finding.SAME else numbers
            yield [name, *means, *shown, each.finding.value]
    for name, sides in found.words.items():
        yield [name, *map(_counted, sides), "", "", "", ""]
    for name in found.a.troubles:
        if any(counts := [side.troubles[name] for side in (found.a, found.b)]):
            yield [name, *(f"{each:,}" for each in counts), "", "", "", ""]


def setting_table(experiment: Experiment) -> tuple[list[str], list[list[str]]]:
    """Headers, and a row for each setting: how it did against the baseline."""
    first, troubles = experiment.sides[0], ["failed", "infeasible"]
    troubles += ["unbounded"] * any(side.troubles["unbounded"] for side in experiment.sides)
    lost = (f"{first.troubles[name]:,}" for name in troubles)
    rows = [[first.name, "", "", "", *lost, "", "", "baseline"]]
    for found in experiment.comparisons:
        counts = (f"{n:,}" for n in (*found.tally[:3], *map(found.b.troubles.get, troubles)))
        rows.append([found.b.name, *counts, *change(found), found.verdict])
    return ["setting", "wins", "ties", "losses", *troubles, "score", "interval", "verdict"], rows


def setting_measures(experiment: Experiment) -> tuple[list[str], list[list[str]]]:
    """Headers, and a row for each setting: how each of its measures differs from the baseline's."""
    rows = [
        {name: each for name, each in (("seconds", found.seconds), *found.metrics.items()) if each}
        for found in experiment.comparisons
    ]
    first = {name: each.mean_a for row in reversed(rows) for name, each in row.items()}
    table = [[experiment.sides[0].name, *(_number(name, mean) for name, mean in first.items())]]
    for found, row in zip(experiment.comparisons, rows, strict=True):
        cells = {n: _number(n, d.mean_b) + ("*" if d.is_real else "") for n, d in row.items()}
        table.append([found.b.name, *(cells.get(name, "") for name in first)])
    return ["setting", *first], table


def result(job: JobRecord | None) -> str:
    if job is None:
        return "absent"
    state = str(job.stopped_by) if job.is_unsolvable else job.state.value
    return " ".join(
        filter(None, (job.score, None if state == "done" and job.score else f"({state})"))
    )


def _lost(name: str, other: str, pairs: Sequence[Pair]) -> str:
    names = some_names([pair.name for pair in pairs], 5)
    jobs = plural(len(pairs), "job")
    is_unbounded = any(job and job.is_unbounded for pair in pairs for job in (pair.a, pair.b))
    what = "fails, is infeasible or is unbounded" if is_unbounded else "fails or is infeasible"
    return f"{name} {what} where {other} is not, in {jobs}: {names}"


def _missing(found: Comparison) -> str:
    count = plural(len(found.missing), "problem")
    return f"{count} of {found.a.called}: {some_names(found.missing, 5)}"


def _unfinished(found: Comparison) -> int:
    return sum(not job.state.finished for job in (*found.a.jobs, *found.b.jobs))


def _worse(fraction: float) -> str:
    if not fraction:
        return "equal"
    size = _percent(abs(fraction)) if math.isfinite(fraction) else "far"
    return f"{size} {'worse' if fraction > 0 else 'better'}"


def _percent(fraction: float) -> str:
    return f"{100 * fraction:,.0f}%" if fraction >= 1 else f"{100 * fraction:.3g}%"


def _number(name: str, value: float) -> str:
    return show_metric(name, float(f"{value:.3g}") if name == "seconds" else value)


def _signed(fraction: float) -> str:
    if not math.isfinite(fraction):
        return "far lower" if fraction < 0 else "far higher"
    return ("-" if fraction < 0 else "+") + _percent(abs(fraction))


def _counted(words: Counter[str]) -> str:
    common = [f"{word:.30} ({count:,})" for word, count in words.most_common(_WORDS_SHOWN + 1)]
    return some_names(common, _WORDS_SHOWN)
