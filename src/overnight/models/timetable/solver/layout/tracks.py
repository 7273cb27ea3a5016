"""Gathers lessons into the kernel's tracks and room sets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from overnight.models.timetable.rules import people, sets, shares, whole_school
from overnight.models.timetable.rules.availability import Availability
from overnight.models.timetable.school import School, SchoolRule
from overnight.models.timetable.solver.kernel import limits as limit
from overnight.models.timetable.solver.kernel.state import HARD, NONE
from overnight.models.timetable.solver.layout.tables import Tables, cost_of

_LIMITS = {
    people.MaxGapsPerDay.name: limit.MAX_GAPS_PER_DAY,
    people.MaxGapsPerWeek.name: limit.MAX_GAPS_PER_WEEK,
    people.MinPeriodsPerDay.name: limit.MIN_PERIODS_PER_DAY,
    people.MaxPeriodsPerDay.name: limit.MAX_PERIODS_PER_DAY,
    people.MaxPeriodsInARow.name: limit.MAX_PERIODS_IN_A_ROW,
    people.MaxDaysPerWeek.name: limit.MAX_DAYS_PER_WEEK,
    people.MinDaysPerWeek.name: limit.MIN_DAYS_PER_WEEK,
    people.StartEarly.name: limit.START_EARLY,
    people.IsolatedLessons.name: limit.ISOLATED_LESSONS,
    sets.MinDaysTaught.name: limit.MIN_DAYS_TAUGHT,
    sets.MaxLessonsPerDay.name: limit.MAX_LESSONS_PER_DAY,
    people.EvenDays.name: limit.BUSY_PERIODS,
    people.MinFreePeriods.name: limit.BUSY_PERIODS,
    sets.EvenWeeks.name: limit.BUSY_PERIODS,
}
_WEEKLY = {
    kind.name for kind in (people.MaxGapsPerWeek, people.MaxDaysPerWeek, people.MinDaysPerWeek)
}
_LOOSE = 10_000


class _Limit(NamedTuple):
    """A row of the kernel's `limits`, but for its weight."""

    kind: int
    limit: int
    day_from: int
    day_to: int
    least: int = 0
    mask: int = -1


@dataclass(slots=True)
class _Track:
    members: tuple[int, ...] = ()
    closed: frozenset[int] = frozenset()
    clash: int = 0
    follow: int = 0
    # The weight of each.
    limits: dict[_Limit, int] = field(default_factory=dict)


def lay_out_tracks(school: School, tables: Tables) -> None:
    tracks = _gather(school)
    days, timeslots = len(school.days), school.timeslots
    tables.blank("cells", len(tracks) * len(timeslots))
    tables.blank("touched", len(tracks))
    tables.blank("tracks", len(tracks))
    closed_masks = tables.blank("days", len(tracks) * days)["closed"]
    limit_rows: list[tuple[int, ...]] = []
    rows = []
    exclusive: list[list[int]] = [[] for _ in school.lessons]
    shared: list[list[int]] = [[] for _ in school.lessons]
    savings = [0] * len(school.lessons)
    fan = max(map(len, school.followers))
    for number, track in enumerate(tracks):
        first, members = len(limit_rows), (0, 0)
        if track.limits:
            limit_rows += [(*key, weight) for key, weight in track.limits.items()]
            members = tables.numbers(track.members)
            for slot in track.closed:
                closed_masks[number * days + timeslots[slot].day] |= 1 << timeslots[slot].period
        rows.append((track.clash, track.follow, first, len(limit_rows), *members))
        most_saved = 2 * fan * (abs(track.follow) if abs(track.follow) < HARD // 2 else 0)
        most_saved += HARD // 2 if 0 < track.clash < HARD else 0
        for lesson in track.members:
            (exclusive if track.clash >= HARD else shared)[lesson].append(number)
            savings[lesson] += most_saved
    tables.columns("tracks", "clash follow limits_from limits_to members_from members_to", rows)
    tables.fill("limits", limit_rows)
    # No move touches the track of someone who has no lessons, so its cost is there from the start.
    idle = (item for track in tracks if not track.members for item in track.limits.items())
    least_days = (key.limit * weight for key, weight in idle if key.kind == limit.MIN_DAYS_PER_WEEK)
    tables.arrays["now"]["cost"] = sum(least_days)
    # Where clashes are allowed, a move can save any amount.
    soft = any(r.kind.endswith("conflict") and not r.hard for r in school.rules)
    soft |= sum(rule.kind.endswith("conflict") for rule in school.rules) < 3
    lessons = []
    for own, others, most_saved in zip(exclusive, shared, savings, strict=True):
        first, stop = tables.numbers(own + others)
        lessons.append((first, first + len(own), stop, HARD // 2 if soft else most_saved))
    tables.columns("lessons", "tracks_from exclusive_to tracks_to most_saved", lessons)
    simple = tables.arrays["lessons"]["simple"]
    simple[:] = (tables.arrays["lessons"]["length"] == 1) & (not soft)
    for track in tracks:
        if track.members and not _fits_in_masks(school, track, exclusive):
            simple[list(track.members)] = False
    tables.blank("bounds", len(tracks))
    tables.columns("bounds", _BOUNDS, [_bounds(school, track) for track in tracks])


def lay_out_room_sets(school: School, tables: Tables) -> None:
    pairs, extras = Counter[tuple[int, ...]](), Counter[tuple[int, ...]]()
    for rule in school.rules if school.rooms else ():
        if rule.kind == whole_school.TeacherRoomStability.name:
            for lessons in school.teacher_lessons:
                pairs[tuple(lessons)] += cost_of(rule)
        elif rule.kind == sets.OneRoomPerCourse.name:
            for course in rule.lesson_sets:
                extras[tuple(sorted(course))] += cost_of(rule)
    rows: list[tuple[int, ...]] = []
    tallies = 0
    own: list[list[int]] = [[] for _ in school.lessons]
    for members in pairs | extras:
        if len(members) > 1:
            for lesson in members:
                own[lesson].append(len(rows))
            rows.append((pairs[members], extras[members], tallies, tallies, 0))
            tallies += len(members)
    tables.fill("room_sets", rows)
    tables.blank("tallies", tallies)
    tables.columns("lessons", "sets_from sets_to", [tables.numbers(sets) for sets in own])


def _gather(school: School) -> list[_Track]:
    """Subgroups that have the same lessons share one track, with their weights added up."""
    found: dict[tuple[tuple[int, ...], frozenset[int]], _Track] = {}

    def track(lessons: Iterable[int], closed: frozenset[int] = frozenset()) -> _Track:
        key = (tuple(sorted(lessons)), closed)
        return found.get(key) or found.setdefault(key, _Track(*key))

    away = Availability.of(school)
    teachers = list(map(track, school.teacher_lessons, away.teachers))
    parts = list(map(track, school.part_lessons, away.parts))
    room_tracks = [_Track() for _ in school.rooms]
    clashing: dict[str, Sequence[_Track]] = {
        whole_school.RoomConflict.name: room_tracks,
        whole_school.TeacherConflict.name: teachers,
        whole_school.GroupConflict.name: parts,
    }
    for rule in school.rules:
        cost = cost_of(rule)
        if rule.kind in clashing or rule.kind == sets.NotOverlapping.name:
            for each in clashing.get(rule.kind, map(track, rule.lesson_sets)):
                each.clash += cost
        elif rule.kind == whole_school.TeacherTimeEfficiency.name:
            for each in teachers:
                each.follow -= cost
        elif rule.kind == whole_school.SubjectVariety.name:
            for term in rule.terms(school):
                track(term.lessons).follow += cost
        elif rule.kind in _LIMITS:
            under = [teachers[teacher] for teacher in rule.teachers]
            under += [parts[part] for part in school.parts_of(rule.groups)]
            for each in (*under, *map(track, rule.lesson_sets)):
                for key in _limits(school, rule, each):
                    each.limits[key] = each.limits.get(key, 0) + cost
    needed = [
        t for t in found.values() if t.limits or (len(t.members) > 1 and (t.clash or t.follow))
    ]
    return room_tracks + _without_twins(school, needed)


def _without_twins(school: School, tracks: list[_Track]) -> list[_Track]:
    """Of tracks that are busy at the same times while `Same start` holds, one bears every cost.

    Three option blocks of four subjects divide a class into 64 subgroups with the same week.
    A twin stays only to keep a lesson from clashing that no earlier one has.
    """
    times = list(zip(school.start_leaders, (x.periods for x in school.lessons), strict=True))
    twins: dict[object, list[_Track]] = {}
    for track in tracks:
        week = tuple(sorted(times[lesson] for lesson in track.members))
        twins.setdefault((week, track.closed), []).append(track)
    kept = []
    for first, *others in twins.values():
        kept.append(first)
        covered = set(first.members)
        while others:
            # The one with the most new lessons first, so that few are needed.
            other = max(others, key=lambda twin: len(set(twin.members) - covered))
            if covered.issuperset(other.members):
                break
            others.remove(other)
            covered.update(other.members)
            _hand_over(other, first, but_clash=True)
            kept += [other] * bool(other.clash)
        for other in others:
            _hand_over(other, first, but_clash=False)
    return kept


def _hand_over(twin: _Track, first: _Track, *, but_clash: bool) -> None:
    first.clash += 0 if but_clash else twin.clash
    first.follow += twin.follow
    for key, weight in twin.limits.items():
        first.limits[key] = first.limits.get(key, 0) + weight
    twin.follow, twin.limits = 0, {}


def _limits(school: School, rule: SchoolRule, track: _Track) -> Iterator[_Limit]:
    if (kind := _LIMITS[rule.kind]) != limit.BUSY_PERIODS:
        spans = school.weeks.values() if rule.kind in _WEEKLY else [range(len(school.days))]
        yield from (_Limit(kind, rule.limit, days[0], days[-1] + 1) for days in spans)
        return
    if rule.kind == people.EvenDays.name:
        found = shares.even_days(school, track.members, track.closed)
    elif rule.kind == sets.EvenWeeks.name:
        found = shares.even_weeks(school, track.members)
    else:
        found = iter(next(iter(rule.terms(school))).frame)
    for window in found:
        slots = [school.timeslots[slot] for slot in window.pieces[0]]
        mask = sum({1 << slot.period for slot in slots})
        yield _Limit(kind, window.most, slots[0].day, slots[-1].day + 1, window.least, mask)


def _fits_in_masks(school: School, track: _Track, exclusive: list[list[int]]) -> bool:
    """Whether its lessons can never share a timeslot, and are all single if following counts."""
    if track.follow and any(school.lessons[lesson].periods > 1 for lesson in track.members):
        return False
    if track.clash >= HARD or len(track.members) == 1:
        return True
    first, *others = (exclusive[lesson] for lesson in track.members)
    return bool(set(first).intersection(*others))


_BOUNDS = """periods day_gaps week_gaps min_periods max_periods in_a_row min_days max_days
    late_days no_isolated max_lessons windows"""


def _bounds(school: School, track: _Track) -> tuple[int, ...]:
    hard = [key for key, weight in track.limits.items() if weight >= HARD]
    if not hard:
        return (0,) * 10 + (NONE, 0)
    whole = [
        key
        for key in hard
        if key.day_to - key.day_from == len(school.days) and key.kind != limit.BUSY_PERIODS
    ]

    def most(kind: int, default: int = _LOOSE) -> int:
        return min((key.limit for key in whole if key.kind == kind), default=default)

    def least(kind: int) -> int:
        return max((key.limit for key in whole if key.kind == kind), default=0)

    periods = sum(school.lessons[lesson].periods for lesson in track.members)
    kinds = {key.kind for key in hard} - {limit.MAX_LESSONS_PER_DAY}
    if periods >= len(school.timeslots) - len(track.closed):
        # A full week has no gaps, and checking for them would only cost time.
        kinds -= {limit.MAX_GAPS_PER_DAY, limit.MAX_GAPS_PER_WEEK, limit.START_EARLY}
    return (
        periods if kinds else 0,
        most(limit.MAX_GAPS_PER_DAY),
        most(limit.MAX_GAPS_PER_WEEK),
        least(limit.MIN_PERIODS_PER_DAY),
        most(limit.MAX_PERIODS_PER_DAY),
        most(limit.MAX_PERIODS_IN_A_ROW),
        least(limit.MIN_DAYS_PER_WEEK),
        most(limit.MAX_DAYS_PER_WEEK),
        most(limit.START_EARLY, NONE),
        limit.ISOLATED_LESSONS in kinds,
        most(limit.MAX_LESSONS_PER_DAY, NONE),
        len(whole) < len(hard),
    )
