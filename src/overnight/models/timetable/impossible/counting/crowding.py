"""More lessons than periods: the argument that the others share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from overnight.models.timetable.impossible.counting.choices import Choices, members
from overnight.models.timetable.school import School
from overnight.models.words import counted, listed

# Comparing every set with every other is quadratic, so only the commonest are tried.
_SETS_TRIED = 40


def crowding(choices: Choices, lessons: Sequence[int]) -> Iterator[str]:
    """Lessons of which no two may overlap, and which lack the periods for that."""
    school, periods = choices.school, choices.periods
    open_slots = choices.reach_of(lessons)
    if periods(lessons) > open_slots.bit_count():
        room = counted(open_slots.bit_count(), "available period")
        yield f"{load(choices, lessons)} but only {room}"
    for slots, within in confined(lessons, choices.reach.__getitem__):
        if periods(within) > slots.bit_count():
            times = listed(map(school.when, members(slots)), most=3)
            room = f"{counted(slots.bit_count(), 'period')} ({times})"
            yield f"{load(choices, within)} that must share {room}: {some(school, within)}"
    lengths = Counter(school.lessons[lesson].periods for lesson in lessons)
    for length in sorted(lengths.keys() - {1}):
        needed = sum(count * (other // length) for other, count in lengths.items())
        if needed > (fit := sum(run // length for run in choices.runs(open_slots))):
            need = f"lessons that need {needed} runs of {length} periods without a break"
            yield f"{need}, but only {fit} such {'run is' if fit == 1 else 'runs are'} available"


def confined(
    lessons: Iterable[int], options: Callable[[int], int], *also: int
) -> Iterator[tuple[int, list[int]]]:
    """Each set that is some lesson's options, with the lessons that have none outside it."""
    alike: dict[int, list[int]] = {}
    for lesson in lessons:
        alike.setdefault(options(lesson), []).append(lesson)
    commonest = sorted(alike, key=lambda found: -len(alike[found]))[:_SETS_TRIED]
    for wide in sorted({*commonest, *also}, key=int.bit_count):
        yield wide, [i for narrow, found in alike.items() if not narrow & ~wide for i in found]


def load(choices: Choices, lessons: Sequence[int]) -> str:
    periods = choices.periods(lessons)
    return (
        counted(periods, "lesson") if periods == len(lessons) else f"{periods} periods of lessons"
    )


def some(school: School, lessons: Iterable[int]) -> str:
    return listed(dict.fromkeys(map(school.describe, lessons)), most=3)
