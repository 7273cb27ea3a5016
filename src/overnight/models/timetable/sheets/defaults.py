"""What a school expects of a timetable without saying so."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from overnight.models.timetable.rules import THE_SIX

Rule = dict[str, Any]


class Default(NamedTuple):
    rule: Rule
    # A row of one of these kinds takes its place: for groups any row, else one for all courses.
    replaced_by: tuple[str, ...]


def _wish(rule: str, weight: int, note: str, *also: str, **fields: object) -> Default:
    return Default({"rule": rule, "weight": weight, **fields, "note": note}, (rule, *also))


_GAPS, _WEEKLY_GAPS = "Max gaps per day", "Max gaps per week"
DEFAULTS = (
    _wish("Min days between", 20, "each subject spread over the week", limit=1, courses="all"),
    _wish("Even weeks", 20, "each subject in every week of a cycle", courses="all"),
    _wish(_GAPS, 20, "no gaps for pupils", _WEEKLY_GAPS, limit=0, groups="all"),
    _wish("Even days", 10, "even days for pupils", groups="all"),
    _wish("Start early", 2, "pupils start with the first period", limit=0, groups="all"),
    _wish(_GAPS, 3, "compact days for teachers", _WEEKLY_GAPS, limit=0, teachers="all"),
    _wish(
        "Min free periods", 8, "a free period around midday for teachers", limit=1, teachers="all"
    ),
    _wish("One room per course", 1, "each course in one room", courses="all"),
)


def wishes(rules: Sequence[Rule], general: set[str], *, rooms: bool) -> list[Rule]:
    """The defaults that the given rules leave in force."""
    # Only a workbook that Overnight wrote names all six, and it holds every rule of its school.
    if {kind.name for kind in THE_SIX} <= {rule["rule"] for rule in rules}:
        return []
    named = {key: {r["rule"] for r in rules if key in r} for key in ("groups", "teachers")}
    named["courses"] = general
    return [
        dict(rule)
        for rule, replaced_by in DEFAULTS
        if not any(key in rule and kinds.intersection(replaced_by) for key, kinds in named.items())
        and (rooms or rule["rule"] != "One room per course")
    ]


def switched_off(rules: Sequence[Rule]) -> Iterator[Rule]:
    """The three soft rules of a JSON school count in a spreadsheet only if it names them."""
    named = {rule["rule"] for rule in rules}
    for kind in THE_SIX:
        if kind.weight is not None and kind.name not in named:
            yield {"rule": kind.name, "weight": "off"}
