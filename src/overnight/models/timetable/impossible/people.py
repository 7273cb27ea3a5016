"""A teacher or a group whose lessons cannot fit their week."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain, islice

from overnight.models.timetable.impossible.choices import Choices
from overnight.models.timetable.impossible.crowding import crowding, load
from overnight.models.timetable.school import SchoolRule
from overnight.models.timetable.words import counted, listed


def overloaded_people(choices: Choices) -> Iterator[str]:
    school = choices.school
    limits: dict[tuple[str, int], list[SchoolRule]] = {}
    for rule in choices.hard:
        if rule.kind.startswith(("Max periods", "Min periods", "Max days per", "Min days per")):
            parts = school.parts_of(rule.groups)
            for key in [*(("T", t) for t in rule.teachers), *(("G", part) for part in parts)]:
                limits.setdefault(key, []).append(rule)
    made: dict[str, list[int]] = {}
    groups = [group.name for group in school.groups]
    for tag, names, lessons, conflict in (
        ("T", school.teachers, school.teacher_lessons, "Teacher conflict"),
        ("G", groups, school.part_lessons, "Student group conflict"),
    ):
        for index, name in enumerate(names):
            if own := [lesson for lesson in lessons[index] if choices.starts[lesson]]:
                rules = limits.get((tag, index), [])
                found = _too_few(choices, own, rules) if own == lessons[index] else iter(())
                # Clashing pins have a better explanation of their own.
                if conflict in choices.in_force and not all(school.lessons[i].pinned for i in own):
                    found = chain(crowding(choices, own), _too_many(choices, own, rules), found)
                for reason in islice(found, 1):
                    if tag == "G" and index in school.made_groups:
                        made.setdefault(reason, []).append(index)
                    else:
                        yield f"{name} has {reason}"
    for reason, parts in made.items():
        yield from (f"{name} has {reason}" for name in school.made_groups.named(parts))


def _too_many(choices: Choices, lessons: list[int], rules: list[SchoolRule]) -> Iterator[str]:
    if not (most := _tightest(rules, "Max", min)):
        return
    longest = max(lessons, key=lambda lesson: choices.school.lessons[lesson].periods)
    length, open_slots = choices.periods([longest]), choices.reach_of(lessons)
    for kind in ("Max periods per day", "Max periods in a row"):
        if length > most.get(kind, length):
            lesson = choices.school.describe(longest)
            yield f"{counted(length, 'period')} of {lesson} in one go, but {_said(kind, most)}"
    in_a_row, days = most.get("Max periods in a row"), []
    for day in choices.days:
        runs = choices.runs(open_slots & day)
        usable = sum(run if in_a_row is None else run - run // (in_a_row + 1) for run in runs)
        days.append(min(usable, most.get("Max periods per day", usable)))
    room = sum(
        sum(sorted((days[day] for day in week), reverse=True)[: most.get("Max days per week")])
        for week in choices.school.weeks.values()
    )
    if choices.periods(lessons) > room:
        said = listed(_said(kind, most) for kind in most)
        yield f"{load(choices, lessons)} but only {counted(room, 'available period')}, with {said}"


def _too_few(choices: Choices, lessons: list[int], rules: list[SchoolRule]) -> Iterator[str]:
    if not (least := _tightest(rules, "Min", max)):
        return
    days, daily = least.get("Min days per week", 1), least.get("Min periods per day", 1)
    days *= len(choices.school.weeks) if "Min days per week" in least else 1
    if max(days, 1) * daily > choices.periods(lessons) or days > len(lessons):
        yield f"only {load(choices, lessons)}, too few for {listed(_said(k, least) for k in least)}"
    if days > (possible := len(choices.days_of(lessons))):
        yield f"only {counted(possible, 'available day')}, but must come on {days}"


def _tightest(rules: list[SchoolRule], prefix: str, pick: Callable[..., int]) -> dict[str, int]:
    found: dict[str, int] = {}
    for rule in rules:
        if rule.kind.startswith(prefix):
            found[rule.kind] = pick(rule.limit, found.get(rule.kind, rule.limit))
    return found


def _said(kind: str, limits: dict[str, int]) -> str:
    """From "Max periods per day" to "at most 4 periods per day"."""
    bound, noun, rest = kind.split(" ", 2)
    return f"at {'most' if bound == 'Max' else 'least'} {counted(limits[kind], noun[:-1])} {rest}"
