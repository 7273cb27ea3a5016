"""A teacher or a group whose lessons cannot fit their week."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from overnight.models.timetable.impossible.counting.choices import Choices
from overnight.models.timetable.impossible.counting.crowding import crowding, load
from overnight.models.timetable.terms import UNLIMITED, Measure, Window
from overnight.models.words import counted, listed

# The limits that these arguments understand, by their measure.
_WORDS = {
    Measure.BUSY: ("period", "per day"),
    Measure.RUN: ("period", "in a row"),
    Measure.ANY: ("day", "per week"),
}
_Limits = dict[Measure, int]


def overloaded_people(choices: Choices) -> Iterator[str]:
    school = choices.school
    windows: dict[object, list[Window]] = {}
    for term in choices.hard(Window):
        if term.measure in _WORDS:
            windows.setdefault((term.who.teachers, term.who.groups, term.lessons), []).append(term)
    people = chain(
        ((name, (t,), (), school.teacher_lessons[t]) for t, name in enumerate(school.teachers)),
        ((group.name, (), (g,), school.part_lessons[g]) for g, group in enumerate(school.groups)),
    )
    made: dict[str, list[int]] = {}
    for name, teachers, groups, lessons in people:
        if own := [lesson for lesson in lessons if choices.starts[lesson]]:
            least, most = _tightest(choices, windows.get((teachers, groups, tuple(lessons)), ()))
            found = _too_few(choices, own, least) if own == lessons else iter(())
            # Clashing pins have a better explanation of their own.
            if choices.never_overlap(lessons) and not choices.pinned.issuperset(own):
                found = chain(crowding(choices, own), _too_many(choices, own, most), found)
            for reason in islice(found, 1):
                if groups and groups[0] in school.made_groups:
                    made.setdefault(reason, []).extend(groups)
                else:
                    yield f"{name} has {reason}"
    for reason, parts in made.items():
        yield from (f"{name} has {reason}" for name in school.made_groups.named(parts))


def _too_many(choices: Choices, lessons: list[int], most: _Limits) -> Iterator[str]:
    if not most:
        return
    longest = max(lessons, key=lambda lesson: choices.school.lessons[lesson].periods)
    length, open_slots = choices.periods([longest]), choices.reach_of(lessons)
    for measure in (Measure.BUSY, Measure.RUN):
        if length > most.get(measure, length):
            lesson, said = choices.school.describe(longest), _said("most", {measure: most[measure]})
            yield f"{counted(length, 'period')} of {lesson} in one go, but {said}"
    in_a_row, days = most.get(Measure.RUN), []
    for day in choices.days:
        runs = choices.runs(open_slots & day)
        usable = sum(run if in_a_row is None else run - run // (in_a_row + 1) for run in runs)
        days.append(min(usable, most.get(Measure.BUSY, usable)))
    room = sum(
        sum(sorted((days[day] for day in week), reverse=True)[: most.get(Measure.ANY)])
        for week in choices.school.weeks.values()
    )
    if choices.periods(lessons) > room:
        available = counted(room, "available period")
        yield f"{load(choices, lessons)} but only {available}, with {_said('most', most)}"


def _too_few(choices: Choices, lessons: list[int], least: _Limits) -> Iterator[str]:
    if not least:
        return
    days, daily = least.get(Measure.ANY, 1), least.get(Measure.BUSY, 1)
    days *= len(choices.school.weeks) if Measure.ANY in least else 1
    if days * daily > choices.periods(lessons) or days > len(lessons):
        yield f"only {load(choices, lessons)}, too few for {_said('least', least)}"
    if days > (possible := len(choices.days_of(lessons))):
        yield f"only {counted(possible, 'available day')}, but must come on {days}"


def _tightest(choices: Choices, windows: Sequence[Window]) -> tuple[_Limits, _Limits]:
    least: _Limits = {}
    most: _Limits = {}
    for term in windows:
        measure = term.measure
        if (choices.is_weekly if measure is Measure.ANY else choices.is_daily)(term.frame):
            bound = term.frame[0]
            if bound.least and not (measure is Measure.ANY and term.unless_empty):
                least[measure] = max(bound.least, least.get(measure, 0))
            if bound.most < UNLIMITED and not term.spare:
                most[measure] = min(bound.most, most.get(measure, UNLIMITED))
    return least, most


def _said(side: str, limits: _Limits) -> str:
    """As in "at most 4 periods per day"."""
    words = ((limit, *_WORDS[measure]) for measure, limit in limits.items())
    return listed(f"at {side} {counted(limit, noun)} {span}" for limit, noun, span in words)
