"""The cost of the limits on a track's week, from one mask of busy periods for each day."""

from overnight.models.timetable.solver.kernel.compiler import (
    bit_length,
    compiled,
    count_bits,
    inlined,
)
from overnight.models.timetable.solver.kernel.state import State

(
    ISOLATED_LESSONS,
    MIN_DAYS_TAUGHT,
    MAX_LESSONS_PER_DAY,
    MAX_GAPS_PER_DAY,
    MAX_GAPS_PER_WEEK,
    MIN_PERIODS_PER_DAY,
    MAX_PERIODS_PER_DAY,
    MAX_PERIODS_IN_A_ROW,
    MAX_DAYS_PER_WEEK,
    START_EARLY,
    BUSY_PERIODS,
) = range(11)
MIN_DAYS_PER_WEEK = MIN_DAYS_TAUGHT


@inlined
def positive(number: int) -> int:
    return number if number > 0 else 0


@inlined
def gaps(busy: int, closed: int) -> int:
    return count_bits(((1 << bit_length(busy)) - (busy & -busy)) & ~busy & ~closed) if busy else 0


@inlined
def wait(busy: int, closed: int) -> int:
    """The open periods before the day's first lesson."""
    return count_bits(((busy & -busy) - 1) & ~closed) if busy else 0


@inlined
def isolated(busy: int) -> int:
    return count_bits(busy & ~(busy << 1) & ~(busy >> 1))


@inlined
def overrun(busy: int, joins: int, limit: int) -> int:
    """The periods that come after `limit` others in a row."""
    deep = busy
    while limit and deep:
        deep = ((deep & joins) << 1) & busy
        limit -= 1
    return count_bits(deep)


@compiled
def limits_cost(s: State, track: int) -> int:
    cost = 0
    for row in range(s.tracks[track].limits_from, s.tracks[track].limits_to):
        kind, limit = s.limits[row].kind, s.limits[row].limit
        first = track * s.now.days + s.limits[row].day_from
        last = track * s.now.days + s.limits[row].day_to
        times = 0
        if kind == BUSY_PERIODS:
            for day in range(first, last):
                times += count_bits(s.days[day].busy & s.limits[row].mask)
            times = positive(times - limit) + positive(s.limits[row].least - times)
        elif kind == ISOLATED_LESSONS:
            for day in range(first, last):
                times += isolated(s.days[day].busy)
        elif kind == MIN_DAYS_TAUGHT or kind == MAX_DAYS_PER_WEEK:  # noqa: SIM109
            for day in range(first, last):
                times += s.days[day].busy != 0
            times = positive(limit - times if kind == MIN_DAYS_TAUGHT else times - limit)
        elif kind == MAX_LESSONS_PER_DAY:
            for day in range(first, last):
                times += positive(s.days[day].lessons - limit)
        elif kind == MAX_GAPS_PER_DAY:
            for day in range(first, last):
                times += positive(gaps(s.days[day].busy, s.days[day].closed) - limit)
        elif kind == MAX_GAPS_PER_WEEK:
            for day in range(first, last):
                times += gaps(s.days[day].busy, s.days[day].closed)
            times = positive(times - limit)
        elif kind == MIN_PERIODS_PER_DAY:
            for day in range(first, last):
                times += positive(limit - count_bits(s.days[day].busy)) if s.days[day].busy else 0
        elif kind == MAX_PERIODS_PER_DAY:
            for day in range(first, last):
                times += positive(count_bits(s.days[day].busy) - limit)
        elif kind == MAX_PERIODS_IN_A_ROW:
            for day in range(first, last):
                times += overrun(s.days[day].busy, s.joins[day - first], limit)
        elif kind == START_EARLY:
            for day in range(first, last):
                late = wait(s.days[day].busy, s.days[day].closed)
                if late and limit:
                    late, limit = late - 1, limit - 1
                times += late
        cost += times * s.limits[row].weight
    return cost
