"""Whether a half-made week can still be finished within a person's hard limits.

A gap in a partial timetable is no fault while there are lessons left to fill it. So this counts the
periods that the week would need, and compares them with the periods that the person has.
"""

from overnight.models.timetable.solver.kernel.compiler import compiled, count_bits
from overnight.models.timetable.solver.kernel.limits import (
    BUSY_PERIODS,
    MAX_DAYS_PER_WEEK,
    MAX_GAPS_PER_WEEK,
    MIN_DAYS_PER_WEEK,
    gaps,
    isolated,
    overrun,
    positive,
    wait,
)
from overnight.models.timetable.solver.kernel.state import HARD, NONE, State


@compiled
def excess_periods(s: State, track: int, kept_day: int) -> int:
    """How many periods too many `trial_week` needs. For a whole week, 0 means all is well.

    `kept_day` is not one of the days that might be emptied.
    """
    bounds = s.bounds[track]
    placed = needed = open_gaps = late_days = days = excess = lone = 0
    lightest = 64
    for day in range(s.now.days):
        busy = s.trial_week[day].value
        if not busy:
            continue
        closed = s.days[track * s.now.days + day].closed
        periods, day_gaps = count_bits(busy), gaps(busy, closed)
        late = 0 if bounds.late_days == NONE else wait(busy, closed)
        to_fill = positive(day_gaps - bounds.day_gaps)
        least = periods + late + to_fill
        extra = positive(bounds.min_periods - least)
        left = positive(day_gaps - to_fill - extra)
        late_days += late > 0 and (least > bounds.min_periods or left > 0)
        placed += periods
        needed += least + extra
        open_gaps += left
        days += 1
        if bounds.week_gaps < day_gaps - to_fill:
            least += day_gaps - to_fill - bounds.week_gaps
        excess += positive(least - (late > 0 and bounds.late_days > 0) - bounds.max_periods)
        if periods > bounds.in_a_row:
            excess += overrun(busy, s.joins[day], bounds.in_a_row)
        lone += isolated(busy) if bounds.no_isolated else 0
        if day != kept_day and periods < lightest:
            lightest = periods
    needed += positive(open_gaps - bounds.week_gaps)
    needed -= late_days if late_days < bounds.late_days else positive(bounds.late_days)
    needed += positive(bounds.min_days - days) * (bounds.min_periods if bounds.min_periods else 1)
    needed += positive(placed + (lone + 1) // 2 - needed)
    if days > bounds.max_days:
        excess += lightest + 64 * (days - bounds.max_days - 1)
    if bounds.windows:
        excess += _window_excess(s, track, kept_day, bounds.periods - placed)
    return excess + positive(needed - bounds.periods)


@compiled
def _window_excess(s: State, track: int, kept_day: int, unplaced: int) -> int:
    """The same for the limits on one day or one week. Those that do not overlap add up."""
    excess = needed = most_needed = reached = 0
    for row in range(s.tracks[track].limits_from, s.tracks[track].limits_to):
        window = s.limits[row]
        whole = window.day_to - window.day_from == s.now.days and window.kind != BUSY_PERIODS
        if window.weight < HARD or whole:
            continue
        periods = days = open_gaps = 0
        lightest = 64
        for day in range(window.day_from, window.day_to):
            busy = s.trial_week[day].value
            periods += count_bits(busy & window.mask)
            open_gaps += gaps(busy, s.days[track * s.now.days + day].closed)
            days += busy != 0
            if busy and day != kept_day and count_bits(busy) < lightest:
                lightest = count_bits(busy)
        needed = needed if window.day_from >= reached else 0
        reached = window.day_to
        if window.kind == BUSY_PERIODS:
            excess += positive(periods - window.limit)
            needed += positive(window.least - periods)
        elif window.kind == MAX_GAPS_PER_WEEK:
            needed += positive(open_gaps - window.limit)
        elif window.kind == MIN_DAYS_PER_WEEK:
            needed += positive(window.limit - days)
        elif window.kind == MAX_DAYS_PER_WEEK and days > window.limit:
            excess += lightest + 64 * (days - window.limit - 1)
        most_needed = needed if needed > most_needed else most_needed
    return excess + positive(most_needed - unplaced)
