"""Finds the lessons that must be ejected for a bundle to start in a given timeslot."""

from overnight.models.timetable.solver.kernel.compiler import compiled, count_bits, inlined
from overnight.models.timetable.solver.kernel.links import broken, stop_of
from overnight.models.timetable.solver.kernel.lookahead import excess_periods
from overnight.models.timetable.solver.kernel.random_numbers import below
from overnight.models.timetable.solver.kernel.rooms import room_cost
from overnight.models.timetable.solver.kernel.state import HARD, NONE, State

# The price of a start that no ejection can free.
BLOCKED = 1 << 40
# A bundle keeps to its planned room until its weight passes this.
PLANNED_ROOM_WEIGHT = 1 << 14
_ROOMS_TRIED = 64


@inlined
def _price(s: State, lesson: int) -> int:
    bundle = s.bundles[s.bundles[lesson].leader]
    return 0 if bundle.mark == s.now.stamp else bundle.weight


@inlined
def _add_conflict(s: State, lesson: int) -> None:
    leader = s.bundles[lesson].leader
    if s.bundles[leader].mark != s.now.stamp:
        s.bundles[leader].mark = s.now.stamp
        s.now.price += s.bundles[leader].weight
        s.conflicts[s.now.conflicts].value = leader
        s.now.conflicts += 1


@inlined
def _stays(s: State, lesson: int) -> bool:
    leaves = s.bundles[s.bundles[lesson].leader].mark == s.now.stamp
    return s.lessons[lesson].start != NONE and not leaves


@inlined
def _add_occupants(s: State, track: int, start: int, stop: int) -> None:
    for slot in range(start, stop):
        cell = s.cells[track * s.now.slots + slot]
        if cell.count == 1:
            _add_conflict(s, cell.who)
        elif cell.count:
            s.now.price += BLOCKED


@compiled
def find_clashes(s: State, leader: int, first: int, ceiling: int) -> None:
    """List what clashes with the bundle or breaks its links. Gives up above the `ceiling`."""
    now = s.now
    now.stamp += 1
    now.conflicts = 0
    now.price = 0
    index = leader
    while index != NONE and now.price <= ceiling:
        lesson, start = s.lessons[index], first + s.bundles[index].offset
        stop = stop_of(s, index, start)
        for row in range(lesson.tracks_from, lesson.exclusive_to):
            _add_occupants(s, s.numbers[row], start, stop)
        for row in range(lesson.links_from, lesson.links_to):
            if s.links[row].weight >= now.forbidden and broken(s, s.links[row], index, start):
                _add_conflict(s, s.links[row].other)
        index = s.bundles[index].next
    index = leader
    while index != NONE and now.price <= ceiling:
        _pick_room(s, leader, index, first)
        index = s.bundles[index].next


@inlined
def _pick_room(s: State, leader: int, index: int, first: int) -> None:
    lesson, bundle = s.lessons[index], s.bundles[index]
    start = first + bundle.offset
    stop = stop_of(s, index, start)
    rooms = lesson.rooms_to - lesson.rooms_from
    if rooms == 1 and s.numbers[lesson.rooms_from] == NONE:
        bundle.picked = NONE
        return
    tries = rooms if rooms < _ROOMS_TRIED else _ROOMS_TRIED
    if bundle.planned_room != NONE and s.bundles[leader].weight < PLANNED_ROOM_WEIGHT:
        tries = 0
    best, lowest, at = NONE, BLOCKED, below(s, rooms)
    for tried in range(0 if bundle.planned_room == NONE else -1, tries):
        at = at + 1 if at + 1 < rooms else 0
        room = bundle.planned_room if tried < 0 else s.numbers[lesson.rooms_from + at]
        price = 0
        if room != NONE and s.tracks[room].clash >= HARD:
            for slot in range(start, stop):
                cell = s.cells[room * s.now.slots + slot]
                price += _price(s, cell.who) if cell.count == 1 else cell.count * BLOCKED
            mate = leader
            while mate != index:
                ahead = s.bundles[mate].offset - bundle.offset
                if (
                    s.bundles[mate].picked == room
                    and -s.lessons[mate].length < ahead < stop - start
                ):
                    price += BLOCKED
                mate = s.bundles[mate].next
        if price < lowest:
            cost = room_cost(s, index, start, stop, room)
            price += BLOCKED if cost >= s.now.forbidden else cost > 0
            if price < lowest:
                best, lowest = room, price
            if price == 0:
                break
    bundle.picked = best
    if lowest >= BLOCKED:
        s.now.price += BLOCKED
    elif lowest > 1:
        _add_occupants(s, best, start, stop)


@compiled
def find_excesses(s: State, leader: int, first: int, ceiling: int) -> None:
    """List more, until every hard limit of the bundle's people and courses can still be kept."""
    now = s.now
    index = leader
    while index != NONE:
        day = s.slots[first + s.bundles[index].offset].day
        for row in range(s.lessons[index].tracks_from, s.lessons[index].tracks_to):
            track = s.numbers[row]
            bounds = s.bounds[track]
            if bounds.mark == now.stamp or now.price > ceiling:
                continue
            bounds.mark = now.stamp
            if bounds.max_lessons != NONE:
                _limit_starts(s, track, leader, day)
            if bounds.periods:
                _remove_excess(s, track, leader, first, day, ceiling)
        index = s.bundles[index].next


@inlined
def _limit_starts(s: State, track: int, leader: int, day: int) -> None:
    while s.now.price < BLOCKED:
        count, cheapest, lowest = 0, NONE, BLOCKED
        for row in range(s.tracks[track].members_from, s.tracks[track].members_to):
            member = s.numbers[row]
            if s.bundles[member].leader == leader:
                count += 1
            elif _stays(s, member) and s.slots[s.lessons[member].start].day == day:
                count += 1
                if _price(s, member) < lowest:
                    cheapest, lowest = member, _price(s, member)
        if count <= s.bounds[track].max_lessons:
            return
        if cheapest == NONE:
            s.now.price += BLOCKED
        else:
            _add_conflict(s, cheapest)


@inlined
def _bits(s: State, lesson: int, start: int) -> int:
    return ((1 << (stop_of(s, lesson, start) - start)) - 1) << s.slots[start].period


@compiled
def _remove_excess(s: State, track: int, leader: int, first: int, kept: int, ceiling: int) -> None:
    members = s.tracks[track]
    while s.now.price <= ceiling:
        for day in range(s.now.days):
            s.trial_week[day].value = 0
        for row in range(members.members_from, members.members_to):
            member = s.numbers[row]
            start = s.lessons[member].start
            if s.bundles[member].leader == leader:
                start = first + s.bundles[member].offset
            elif not _stays(s, member):
                continue
            s.trial_week[s.slots[start].day].value |= _bits(s, member, start)
        excess = excess_periods(s, track, kept)
        if excess == 0:
            return
        cheapest, lowest = NONE, float(BLOCKED) * 1e6
        for row in range(members.members_from, members.members_to):
            member = s.numbers[row]
            if not _stays(s, member) or _price(s, member) >= BLOCKED:
                continue
            start = s.lessons[member].start
            day, bits = s.slots[start].day, _bits(s, member, start)
            busy = s.trial_week[day].value
            rest = busy & ~bits
            if day != kept and rest > bits and rest & (bits - 1):
                continue  # Taking a lesson from the middle of another day cannot help.
            s.trial_week[day].value = rest
            relief = excess - excess_periods(s, track, kept)
            s.trial_week[day].value = busy
            # Where no single lesson helps, emptying a light day does.
            price = _price(s, member) + below(s, 256)
            rate = price / relief if relief > 0 else price * 1e4 * count_bits(busy)
            if rate < lowest:
                cheapest, lowest = member, rate
        if cheapest == NONE:
            s.now.price += BLOCKED
            return
        _add_conflict(s, cheapest)
