"""Simulated annealing on a whole timetable, and the greedy pass that makes a partial one whole."""

import math

from overnight.models.timetable.solver.kernel.chains import begin_move, extend_move
from overnight.models.timetable.solver.kernel.compiler import entry
from overnight.models.timetable.solver.kernel.moves import add_step, try_move
from overnight.models.timetable.solver.kernel.random_numbers import below
from overnight.models.timetable.solver.kernel.state import HARD, LONGEST_MOVE, NONE, State

_ANYTHING = 1 << 62
_GRAIN = 1 << 30
# Staying with one lesson for a while keeps its rows in the cache, and its branches predictable.
_TRIES_PER_LESSON = 16


@entry
def anneal(s: State, tries: int, temperature: float, hard_price: int, roam: bool) -> None:
    """Once no hard rule is broken none is broken again, unless the search may `roam`."""
    now = s.now
    index = 0
    for tried in range(tries):
        if tried % _TRIES_PER_LESSON == 0:
            index = s.movable[below(s, now.movable)]
        strict = now.cost < HARD // 2 and not roam
        if not begin_move(s, index, strict):
            continue
        now.moves += 1
        # Swaps are the best value. Long chains cost most, but only they can stir a full school.
        reach = below(s, 100)
        longest = 2 if reach < 60 else 5 if reach < 97 else LONGEST_MOVE
        if not strict and below(s, 4) == 0:
            longest = 1
        if extend_move(s, longest) or not strict:
            allowance = -temperature * math.log((below(s, _GRAIN) + 1) / _GRAIN)
            try_move(s, int(allowance), HARD if strict else hard_price)


@entry
def put(s: State, steps: int) -> None:
    """Move the first lessons of `steps`, one by one and whatever it costs."""
    for at in range(steps):
        step = s.steps[at]
        s.now.stamp += 1
        s.now.steps = 0
        add_step(s, step.lesson, step.start, step.room)
        try_move(s, _ANYTHING, HARD - 1)


@entry
def complete(s: State) -> None:
    """Give each unplaced lesson the cheapest of its starts, in a free room if it finds one."""
    now = s.now
    for index in range(now.lessons):
        lesson = s.lessons[index]
        if lesson.start != NONE:
            continue
        rooms = lesson.rooms_to - lesson.rooms_from
        for row in range(lesson.starts_from, lesson.starts_to):
            start, first, room = s.numbers[row], below(s, rooms), NONE
            for tried in range(rooms if rooms < 32 else 32):
                room = s.numbers[lesson.rooms_from + (first + tried) % rooms]
                if room == NONE or s.cells[room * now.slots + start].count == 0:
                    break
            now.stamp += 1
            now.steps = 0
            add_step(s, index, start, room)
            try_move(s, _ANYTHING if lesson.start == NONE else -1, HARD - 1)
