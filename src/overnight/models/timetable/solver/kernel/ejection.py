"""The search for a timetable that breaks no hard rule.

What is placed never breaks one. A waiting lesson takes the start whose occupants weigh least, and
they wait in their turn. A lesson gains weight whenever it finds no free start, so hard ones come
to stay put while easy ones move around them, as in guided ejection search for vehicle routing.
"""

from overnight.models.timetable.solver.kernel.compiler import compiled, entry, inlined
from overnight.models.timetable.solver.kernel.conflicts import (
    BLOCKED,
    PLANNED_ROOM_WEIGHT,
    find_clashes,
    find_excesses,
)
from overnight.models.timetable.solver.kernel.moves import enter, own_cost
from overnight.models.timetable.solver.kernel.random_numbers import below
from overnight.models.timetable.solver.kernel.state import HARD, NONE, State

# A bundle's first weight, and what each failure adds.
UNIT = 256
# Now and then prices are blurred so much that ejecting two lessons can beat ejecting one.
_LOUD_ONE_IN = 50
_LOUD_NOISE = 3.0


@entry
def eject(s: State, turns: int, fewest: int, candidates: int, noise: float) -> None:
    """Take some turns, but stop as soon as fewer than `fewest` bundles wait, or none.

    The heaviest of some `candidates` goes next. Each price rises by up to `noise` times itself.
    """
    now = s.now
    for _ in range(turns):
        if now.waiting == 0 or now.waiting < fewest:
            return
        now.turns += 1
        at = _next_in_line(s, candidates)
        leader = s.waiting[at].value
        start = _cheapest_start(s, leader, noise if below(s, _LOUD_ONE_IN) else _LOUD_NOISE)
        if start == NONE:
            # Enough to let it leave its planned room, and too little to take every turn.
            s.bundles[leader].weight = PLANNED_ROOM_WEIGHT
            continue
        now.waiting -= 1
        s.waiting[at].value = s.waiting[now.waiting].value
        if now.conflicts:
            s.bundles[leader].weight += UNIT
        for row in range(now.conflicts):
            ejected = s.conflicts[row].value
            s.bundles[ejected].left = s.lessons[ejected].start
            _set_bundle(s, ejected, NONE)
            s.waiting[now.waiting].value = ejected
            now.waiting += 1
        _set_bundle(s, leader, start)


@inlined
def _next_in_line(s: State, candidates: int) -> int:
    """At first the list is taken from its end, where the hardest lessons are."""
    if s.now.turns <= s.now.lessons and below(s, 10):
        return s.now.waiting - 1
    at = below(s, s.now.waiting)
    for _ in range(1, candidates):
        other = below(s, s.now.waiting)
        if s.bundles[s.waiting[other].value].weight > s.bundles[s.waiting[at].value].weight:
            at = other
    return at


@entry
def place_waiting(s: State) -> None:
    """Place each waiting bundle where it `left`, if nothing is in its way. The rest wait on."""
    count, s.now.waiting = s.now.waiting, 0
    for at in range(count):
        leader = s.waiting[at].value
        bundle = s.bundles[leader]
        if bundle.left != NONE:
            find_clashes(s, leader, bundle.left, 0)
            find_excesses(s, leader, bundle.left, 0)
            if s.now.price == 0:
                _set_bundle(s, leader, bundle.left)
                continue
        s.waiting[s.now.waiting].value = leader
        s.now.waiting += 1


@inlined
def _cheapest_start(s: State, leader: int, noise: float) -> int:
    """Leaves that start's conflicts in `conflicts`, and its rooms in each member's `picked`."""
    bundle = s.bundles[leader]
    count = bundle.starts_to - bundle.starts_from
    for at in range(count):
        start = s.numbers[bundle.starts_from + at]
        find_clashes(s, leader, start, BLOCKED - 1)
        s.prices[at].value = s.now.price
        if s.now.price < BLOCKED:
            s.prices[at].value += _tie_break(s, leader, start, noise)
    best, lowest, seed = NONE, BLOCKED, s.now.random
    # Limits are dear to check, so starts are tried in the order of their price without them.
    while True:
        least = 0
        for at in range(1, count):
            if s.prices[at].value < s.prices[least].value:
                least = at
        if count == 0 or s.prices[least].value >= lowest:
            break
        start, price = s.numbers[bundle.starts_from + least], s.prices[least].value
        s.prices[least].value = BLOCKED
        before = s.now.random
        find_clashes(s, leader, start, BLOCKED - 1)
        price -= s.now.price
        find_excesses(s, leader, start, lowest - price)
        if price + s.now.price < lowest:
            best, lowest, seed = start, price + s.now.price, before
    if best != NONE:
        # The same random numbers find the same conflicts again.
        after, s.now.random = s.now.random, seed
        find_clashes(s, leader, best, BLOCKED - 1)
        find_excesses(s, leader, best, BLOCKED - 1)
        s.now.random = after
    return best if s.now.price < BLOCKED else NONE


@inlined
def _tie_break(s: State, leader: int, start: int, noise: float) -> int:
    """Tells apart starts of equal price: by chance, by soft costs, and against going back."""
    bundle = s.bundles[leader]
    price = below(s, UNIT // 2)
    if s.now.price:
        price += int(s.now.price * noise) * below(s, 1024) // 1024
        if start == bundle.left:
            price += s.now.price
    elif own_cost(s, leader, start, bundle.picked) % HARD:
        price += UNIT // 2
    return price


@compiled
def _set_bundle(s: State, leader: int, first: int) -> None:
    index = leader
    while index != NONE:
        lesson, bundle = s.lessons[index], s.bundles[index]
        enter(s, index, lesson.start, lesson.room, -1, False)
        lesson.start = NONE if first == NONE else first + bundle.offset
        lesson.room = NONE if first == NONE else bundle.picked
        enter(s, index, lesson.start, lesson.room, 1, False)
        index = bundle.next
