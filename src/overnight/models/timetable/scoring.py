"""The plain scorer: the model's objective and its explanation, and the kernel's yardstick."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import overnight
from overnight.models.timetable.rules import KINDS
from overnight.models.timetable.rules.kind import Case, Week
from overnight.models.timetable.school import School, Timetable


@dataclass(frozen=True)
class Violation:
    """One case of one rule. A reward is one too, with a score above zero."""

    rule: str
    score: overnight.Score
    text: str
    lessons: Sequence[int]
    teachers: Sequence[int]
    groups: Sequence[int]
    rooms: Sequence[int]


def score(school: School, timetable: Timetable) -> overnight.Score:
    hard = soft = 0
    for _, case_hard, case_soft, _ in _cases(school, timetable):
        hard += case_hard
        soft += case_soft
    unset = sum(school.unset(lesson, placement) for lesson, placement in enumerate(timetable))
    return overnight.Score(hard, soft, unset)


def violations(school: School, timetable: Timetable) -> list[Violation]:
    """What several made-up groups suffer alike is one violation, under a name that people know."""
    found: list[Violation] = []
    alike: dict[tuple[str, bool, str], dict[int, list[Violation]]] = {}
    for rule, hard, soft, case in _cases(school, timetable):
        violation = Violation(rule, overnight.Score(hard, soft), *case[1:])
        if len(case.groups) == 1 and (group := case.groups[0]) in school.made_groups:
            said = case.text.removeprefix(school.groups[group].name)
            if said != case.text and not school.groups[group].subgroups:
                by_part = alike.setdefault((rule, bool(hard), said), {})
                by_part.setdefault(group, []).append(violation)
                continue
        found.append(violation)
    for (rule, _, said), by_part in alike.items():
        for name, parts in school.made_groups.named(by_part).items():
            its = [violation for part in parts for violation in by_part[part]]
            total = sum((violation.score for violation in its), overnight.Score())
            lessons = sorted({lesson for violation in its for lesson in violation.lessons})
            found.append(Violation(rule, total, name + said, lessons, (), parts, ()))
    return found


def explain(school: School, timetable: Timetable) -> list[overnight.Rule]:
    """Each kind of rule in force, with its total and its cases, and any unplaced lessons."""
    in_force = {rule.kind for rule in school.rules}
    cases: dict[str, list[Violation]] = {name: [] for name in KINDS if name in in_force}
    for violation in violations(school, timetable):
        cases[violation.rule].append(violation)
    rules = [
        overnight.Rule(
            name,
            sum((violation.score for violation in found), overnight.Score()),
            [violation.text for violation in found],
        )
        for name, found in cases.items()
    ]
    unset = {i: count for i, place in enumerate(timetable) if (count := school.unset(i, place))}
    if unset:
        texts = [
            f"{school.describe(i)} has no {'timeslot' if timetable[i].start is None else 'room'}"
            for i in unset
        ]
        total = overnight.Score(unset=sum(unset.values()))
        rules.append(overnight.Rule("Unplaced lessons", total, texts))
    return rules


def _cases(school: School, timetable: Timetable) -> Iterator[tuple[str, int, int, Case]]:
    week = Week(school, timetable)
    for rule in school.rules:
        kind = KINDS[rule.kind]
        for case in kind.scorer(week, rule):
            if rule.weight is None:
                yield kind.name, -case.times, 0, case
            else:
                yield kind.name, 0, case.times * rule.weight * (1 if kind.reward else -1), case
