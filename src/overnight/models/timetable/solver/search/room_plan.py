"""Plans a room for each set of lessons that should not scatter, such as a teacher's.

Scattering counts pairs, so one lesson that leaves a teacher's room costs as much as the teacher has
lessons, and annealing can hardly move a whole teacher. So it is planned before any is placed.
"""

from __future__ import annotations

import random
from bisect import bisect_left, insort
from heapq import heapify, heappop, heappush

from overnight.models.timetable.school import School
from overnight.models.timetable.terms import RoomTimes, Scatter

_EXCHANGES_PER_SET = 60


def plan_rooms(school: School, lessons: list[int], taken: dict[int, int]) -> dict[int, int]:
    """A room for each of `lessons`, which any room suits. `taken` has other lessons' rooms."""
    sets = [term.lessons for term, _, _ in school.terms if isinstance(term, Scatter)]
    if not lessons or not sets:
        return {}
    # A lesson goes with the first set that it is in, or else alone.
    set_of = {lesson: number for number in reversed(range(len(sets))) for lesson in sets[number]}
    closed = [set[int]() for _ in school.rooms]
    for term, weight, _ in school.terms:
        if isinstance(term, RoomTimes) and weight is None and term.lessons is None:
            closed[term.room] |= term.closed
    free = [len(school.timeslots) - len(slots) for slots in closed]
    settled: dict[int, int] = {}
    for lesson, room in taken.items():
        free[room] -= school.lessons[lesson].periods
        settled[set_of.get(lesson, ~lesson)] = room
    own: dict[int, list[int]] = {}
    for lesson in lessons:
        own.setdefault(set_of.get(lesson, ~lesson), []).append(lesson)
    loads = {key: sum(school.lessons[i].periods for i in found) for key, found in own.items()}
    planned: dict[int, int] = {}
    for key, room in settled.items():
        if key in own and loads[key] <= free[room]:
            free[room] -= loads[key]
            planned.update(dict.fromkeys(own.pop(key), room))
    keys = list(own)
    left_over = []
    for room, owners in enumerate(_pack([loads[key] for key in keys], free)):
        for lesson in (lesson for owner in owners for lesson in own[keys[owner]]):
            if school.lessons[lesson].periods <= free[room]:
                free[room] -= school.lessons[lesson].periods
                planned[lesson] = room
            else:
                left_over.append(lesson)
    spare = sorted((periods, room) for room, periods in enumerate(free))
    for lesson in left_over:
        periods, room = spare[-1]
        if school.lessons[lesson].periods > periods:
            spare.sort()
            periods, room = spare[-1]
        if school.lessons[lesson].periods <= periods:
            spare[-1] = (periods - school.lessons[lesson].periods, room)
            planned[lesson] = room
    return planned


def _pack(loads: list[int], space: list[int]) -> list[list[int]]:
    """The loads in each room, largest first, with as little overflow as could be found."""
    tries = (_emptiest_first(loads, space), _best_fit(loads, space))
    rooms = min(tries, key=lambda rooms: sum(_overflows(rooms, loads, space)))
    excess = [sum(loads[i] for i in room) - size for room, size in zip(rooms, space, strict=True)]
    crowded = [room for room, over in enumerate(excess) if over > 0]
    rng = random.Random(0)
    for _ in range(_EXCHANGES_PER_SET * len(loads) + 2000):
        while crowded and excess[crowded[-1]] <= 0:
            crowded.pop()
        if not crowded:
            break
        a = rng.choice(crowded) if rng.random() < 0.5 else rng.randrange(len(rooms))
        b = rng.randrange(len(rooms))
        if a == b or not rooms[a]:
            continue
        out = rng.choice(rooms[a])
        back = [owner for owner in rooms[b] if rng.random() < 0.5]
        shift = loads[out] - sum(loads[owner] for owner in back)
        before = max(excess[a], 0) + max(excess[b], 0)
        if max(excess[a] - shift, 0) + max(excess[b] + shift, 0) <= before:
            rooms[a] = [owner for owner in rooms[a] if owner != out] + back
            rooms[b] = [owner for owner in rooms[b] if owner not in back] + [out]
            excess[a] -= shift
            excess[b] += shift
            crowded += [room for room in (a, b) if excess[room] > 0 and room not in crowded]
    return [sorted(room, key=lambda owner: -loads[owner]) for room in rooms]


def _overflows(rooms: list[list[int]], loads: list[int], space: list[int]) -> list[int]:
    filled = (sum(loads[owner] for owner in room) for room in rooms)
    return [max(0, used - size) for used, size in zip(filled, space, strict=True)]


def _emptiest_first(loads: list[int], space: list[int]) -> list[list[int]]:
    rooms: list[list[int]] = [[] for _ in space]
    heap = [(-size, room) for room, size in enumerate(space)]
    heapify(heap)
    for owner in sorted(range(len(loads)), key=lambda owner: -loads[owner]):
        lack, room = heappop(heap)
        rooms[room].append(owner)
        heappush(heap, (lack + loads[owner], room))
    return rooms


def _best_fit(loads: list[int], space: list[int]) -> list[list[int]]:
    rooms: list[list[int]] = [[] for _ in space]
    spare = sorted((size, room) for room, size in enumerate(space))
    for owner in sorted(range(len(loads)), key=lambda owner: -loads[owner]):
        size, room = spare.pop(min(bisect_left(spare, (loads[owner], -1)), len(spare) - 1))
        rooms[room].append(owner)
        insort(spare, (size - loads[owner], room))
    return rooms
