"""What a school expects of a timetable without saying so."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from overnight.models.timetable.rules import THE_SIX, people
from overnight.models.timetable.school import School
from overnight.models.timetable.words import listed

Rule = dict[str, Any]
# For "teachers" and for "groups", each name with its subgroups.
People = Mapping[str, Mapping[str, Sequence[str]]]


class Default(NamedTuple):
    rule: Rule
    # A row of one of these kinds takes its place: for the people that it names, or all courses.
    replaced_by: tuple[str, ...]


def _wish(rule: str, weight: int, note: str, *also: str, **fields: object) -> Default:
    return Default({"rule": rule, "weight": weight, **fields, "note": note}, (rule, *also))


_GAPS, _WEEKLY_GAPS = "Max gaps per day", "Max gaps per week"
DEFAULTS = (
    _wish("Min days between", 20, "each subject spread over the week", limit=1, courses="all"),
    _wish("Even weeks", 20, "each subject in every week of a cycle", courses="all"),
    _wish(_GAPS, 20, "no gaps for pupils", _WEEKLY_GAPS, limit=0, groups="all"),
    _wish("Even days", 15, "even days for pupils", groups="all"),
    _wish("Start early", 10, "pupils start with the first period", limit=0, groups="all"),
    _wish(_GAPS, 3, "compact days for teachers", _WEEKLY_GAPS, limit=0, teachers="all"),
    _wish(
        "Min free periods", 8, "a free period around midday for teachers", limit=1, teachers="all"
    ),
    _wish("One room per course", 1, "each course in one room", courses="all"),
)


def wishes(
    rules: Sequence[Rule], general: set[str], *, rooms: bool, people: People | None = None
) -> list[Rule]:
    """The defaults that the given rules leave in force.

    Given the `people`, a rule for some of them leaves its default to the others.
    """
    found: list[Rule] = []
    for rule, replaced_by in () if _is_complete(rules) else DEFAULTS:
        if "courses" in rule:
            if general.isdisjoint(replaced_by) and (rooms or rule["rule"] != "One room per course"):
                found.append(dict(rule))
            continue
        key = "groups" if "groups" in rule else "teachers"
        own = [r[key] for r in rules if r["rule"] in replaced_by and key in r]
        if not own:
            found.append(dict(rule))
        elif people and "all" not in own and (rest := _others(people[key], chain(*own))):
            found.append(rule | {key: rest})
    return found


def remarks(rules: Sequence[Rule], added: Sequence[Rule], school: School) -> Iterator[str]:
    if added:
        if notes := [wish["note"] for wish in added if _applies(wish, school)]:
            yield f"Default wishes: {listed(notes)}."
    elif _is_complete(rules) and any(
        rule.get("note") == DEFAULTS[0].rule["note"] for rule in rules
    ):
        rows = {(r["rule"], key) for r in rules for key in ("groups", "teachers") if key in r}
        lacking = [
            f"{rule['note']} ({rule['rule']}, weight {rule['weight']})"
            for rule, _ in DEFAULTS
            for key in ("groups", "teachers")
            if key in rule and (rule["rule"], key) not in rows and _applies(rule, school)
        ]
        if lacking:
            yield f"Only the Rules sheet's wishes count. It has no row for {listed(lacking)}."


def _applies(wish: Rule, school: School) -> bool:
    """Whether any timetable of this school could miss it."""
    if "courses" in wish:
        repeated = any(len(lessons) > 1 for lessons in school.courses.values())
        return repeated and (wish["rule"] != "Even weeks" or len(school.weeks) > 1)
    if wish["rule"] == "Min free periods" and not people.midday(school):
        return False
    return any(school.part_lessons if "groups" in wish else school.teacher_lessons)


def _is_complete(rules: Sequence[Rule]) -> bool:
    """A workbook that Overnight wrote names all six, and holds every rule of its school."""
    return {kind.name for kind in THE_SIX} <= {rule["rule"] for rule in rules}


def _others(subgroups: Mapping[str, Sequence[str]], named: Iterable[str]) -> list[str]:
    """The largest groups that have nobody in common with the named ones."""

    def with_subgroups(names: Iterable[str]) -> set[str]:
        found, waiting = set[str](), list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += subgroups.get(name, ())
        return found

    taken = with_subgroups(named)
    free = [name for name in subgroups if taken.isdisjoint(with_subgroups([name]))]
    inner = {subgroup for name in free for subgroup in subgroups[name]}
    return [name for name in free if name not in inner]


def switched_off(rules: Sequence[Rule]) -> Iterator[Rule]:
    """The three soft rules of a JSON school count in a spreadsheet only if it names them."""
    named = {rule["rule"] for rule in rules}
    for kind in THE_SIX:
        if kind.weight is not None and kind.name not in named:
            yield {"rule": kind.name, "weight": "off"}
