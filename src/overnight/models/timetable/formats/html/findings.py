"""What is wrong with a timetable, sorted for a reader: by rule, and by lesson."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from overnight.models.tabular.table import grouped
from overnight.models.timetable.school import School, Timetable
from overnight.models.timetable.scoring import Violation, violations
from overnight.models.timetable.words import counted

# A wish about a whole week would mark every lesson of it, and so point at none.
_MOST_LESSONS_MARKED = 3


@dataclass(frozen=True)
class RuleCases:
    rule: str
    hard: bool
    cost: float
    cases: list[Violation]


class Findings:
    def __init__(self, school: School, timetable: Timetable) -> None:
        self.started = any(placement.start is not None for placement in timetable)
        self.unplaced = [i for i, placement in enumerate(timetable) if school.unset(i, placement)]
        found = violations(school, timetable) if self.started else []
        self.broken = [case for case in found if case.score.hard]
        self.unmet = [case for case in found if case.score.soft < 0]
        self._broken_by_lesson = _by_lesson(self.broken)
        self._unmet_by_lesson = _by_lesson(
            case for case in self.unmet if len(case.lessons) <= _MOST_LESSONS_MARKED
        )

    @property
    def feasible(self) -> bool:
        return not self.broken and not self.unplaced

    @property
    def verdict(self) -> str:
        if self.feasible:
            return "Every lesson is placed, and no hard rule is broken"
        if not self.started:
            return f"Not solved yet: {counted(len(self.unplaced), 'lesson')} to place"
        faults = [f"{counted(len(self.broken), 'violation')} of hard rules"] * bool(self.broken)
        faults += [counted(len(self.unplaced), "unplaced lesson")] * bool(self.unplaced)
        return f"Not feasible: {' and '.join(faults)}"

    def by_rule(self) -> list[RuleCases]:
        """Hard rules first, and then the costliest."""
        cases = grouped(((c.rule, bool(c.score.hard)), c) for c in self.broken + self.unmet)
        rules = [
            RuleCases(rule, hard, -sum(case.score.hard + case.score.soft for case in found), found)
            for (rule, hard), found in cases.items()
        ]
        return sorted(rules, key=lambda rule: (not rule.hard, -rule.cost))

    def broken_by(self, lesson: int) -> list[str]:
        return self._broken_by_lesson.get(lesson, [])

    def unmet_by(self, lesson: int) -> list[str]:
        return self._unmet_by_lesson.get(lesson, [])


def _by_lesson(cases: Iterable[Violation]) -> dict[int, list[str]]:
    return grouped((lesson, case.text) for case in cases for lesson in case.lessons)
