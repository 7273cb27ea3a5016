"""Whether a half-made week can still be finished within a track's hard limits.

A gap or a short day is no fault while there are lessons left to fill it. So this counts the periods
that the week still needs, and compares them with the periods that wait. It never counts too many,
and it counts some whenever a limit is broken, so it is exact once the last lesson is placed.

Limits on whole days are counted jointly, the narrowest first, since one period can meet several:
it may fill a gap and lengthen a short day. Any other limit is counted by itself.
"""

from overnight.models.timetable.solver.kernel.compiler import compiled, count_bits, inlined
from overnight.models.timetable.solver.kernel.limits import (
    ANY,
    BUSY,
    GAPS,
    faults,
    gaps,
    lead,
    measure,
    positive,
)
from overnight.models.timetable.solver.kernel.state import Need, State


@compiled
def missing_periods(s: State, track: int) -> int:
    """How many periods the track lacks to finish its week, or has too many on some days."""
    outlook = s.outlooks[track]
    needed = excess = 0
    for day in range(s.now.days):
        rule, plan = s.day_rules[outlook.day_rules + day], s.plans[day]
        busy = s.days[track * s.now.days + day].busy
        plan.loose = plan.gaps = plan.lead = 0
        if not busy:
            plan.periods = rule.if_empty
            needed += rule.if_empty
            continue
        free = ~busy & ~s.days[track * s.now.days + day].closed
        late = lead(busy, free)
        # One early period ends a late start, and turns the rest of the wait into gaps.
        too_late = late > rule.max_lead
        day_gaps = gaps(busy, free) + positive(late - rule.max_lead - 1)
        filled = positive(day_gaps - rule.max_gaps)
        least = count_bits(busy) + too_late + filled
        spare = positive(rule.min_periods - least)
        plan.periods = least + spare
        plan.gaps = positive(day_gaps - filled - spare)
        if not spare and not (too_late and rule.max_gaps):
            plan.lead = rule.max_lead if too_late else late
        needed += too_late + filled + spare
        excess += positive(least + spare - rule.max_periods)
    for row in range(outlook.needs_from, outlook.joint_to):
        more, too_many = _plan(s, track, s.needs[row])
        needed += more
        excess += too_many
    alone = most_alone = 0
    for row in range(outlook.joint_to, outlook.needs_to):
        need = s.needs[row]
        more = (faults(s, track, s.limits[need.limit], True) + need.mended - 1) // need.mended
        alone = alone + more if need.adds else more
        most_alone = alone if alone > most_alone else most_alone
    return excess + positive(needed - outlook.unplaced) + positive(most_alone - outlook.unplaced)


@inlined
def _plan(s: State, track: int, need: Need) -> tuple[int, int]:
    """Add what a limit on several days needs to their plans. Returns that, and any excess.

    It goes to the first of the days: every later limit covers all of them or none.
    """
    limit = s.limits[need.limit]
    # What a `SPARED` limit allows on each day.
    most_lead = s.limits[limit.parts_from].most if limit.measure > GAPS else 0
    periods = placed = loose = open_gaps = late_days = pieces = used = 0
    joined = False
    for row in range(need.parts_from, need.parts_to):
        part = s.parts[row]
        plan = s.plans[part.day]
        used = 0 if part.first else used
        pieces += (plan.periods > 0) & (used == 0)
        used += plan.periods
        joined |= part.first == 0
        periods += plan.periods + plan.loose
        placed += count_bits(s.days[track * s.now.days + part.day].busy)
        loose += plan.loose
        open_gaps += plan.gaps
        late_days += plan.lead > most_lead
    first = s.plans[s.parts[need.parts_from].day]
    if limit.measure == ANY:
        more = positive((limit.least - pieces) * need.day_periods - loose)
        first.loose += more
        return more, 0
    if limit.measure > GAPS:
        more = positive(late_days - limit.size - loose)
        first.periods += more
        return more, 0
    if limit.measure == BUSY:
        more = positive(limit.least - periods) if periods else limit.if_empty
    elif joined:
        more = positive(measure(s, track, limit) - limit.most - (periods - placed))
    else:
        more = positive(open_gaps - limit.most)
    if limit.measure == GAPS and not joined:
        first.periods += more
    else:
        first.loose += more
    first.gaps -= more if more < open_gaps else open_gaps
    return more, positive(periods - limit.most) if limit.measure == BUSY else 0
