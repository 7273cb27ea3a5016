"""The search for a timetable that breaks no hard rule.

What is placed never breaks one. A waiting lesson takes the start whose occupants weigh least, and
they wait in their turn. A lesson gains weight whenever it finds no free start, so hard ones come
to stay put while easy ones move around them, as in guided ejection search for vehicle routing.
"""

from overnight.models.timetable.solver.kernel.compiler import entry, inlined
from overnight.models.timetable.solver.kernel.conflicts import BLOCKED, find_clashes, undo_trial
from overnight.models.timetable.solver.kernel.moves import own_cost
from overnight.models.timetable.solver.kernel.random_numbers import below
from overnight.models.timetable.solver.kernel.repairs import place_on_trial
from overnight.models.timetable.solver.kernel.room_choice import PLANNED_ROOM_WEIGHT, pick_room
from overnight.models.timetable.solver.kernel.state import HARD, NONE, Option, State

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
        if not _place_cheapest(s, leader, noise if below(s, _LOUD_ONE_IN) else _LOUD_NOISE):
            # Enough to let it leave its planned room, and too little to take every turn.
            s.bundles[leader].weight = PLANNED_ROOM_WEIGHT
            continue
        now.waiting -= 1
        s.waiting[at].value = s.waiting[now.waiting].value
        if now.conflicts:
            s.bundles[leader].weight += UNIT
        for row in range(now.conflicts):
            s.waiting[now.waiting].value = s.conflicts[row].value
            now.waiting += 1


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
            place_on_trial(s, leader, bundle.left, 0)
            if s.now.price == 0:
                continue
            undo_trial(s)
        s.waiting[s.now.waiting].value = leader
        s.now.waiting += 1


@inlined
def _place_cheapest(s: State, leader: int, noise: float) -> bool:
    """Place a bundle, and leave what it ejected in `conflicts`. False if every start is blocked."""
    now, bundle = s.now, s.bundles[leader]
    count = bundle.starts_to - bundle.starts_from
    now.placing, now.lifted = leader, 0
    for at in range(count):
        _estimate(s, leader, s.numbers[bundle.starts_from + at], s.options[at], noise)
    best, lowest, seed, standing = NONE, BLOCKED, now.random, False
    # A trial is dear, so starts get one in the order of their estimates, which are seldom too high.
    while count:
        least = 0
        for at in range(1, count):
            if s.options[at].rank < s.options[least].rank:
                least = at
        option = s.options[least]
        if option.rank >= lowest:
            break
        undo_trial(s)
        start, before = s.numbers[bundle.starts_from + least], now.random
        option.rank = BLOCKED
        place_on_trial(s, leader, start, (lowest - option.extra) * 1024 // option.factor - 1)
        standing = now.price < (lowest - option.extra) * 1024 // option.factor
        if standing:
            best, lowest, seed = start, now.price * option.factor // 1024 + option.extra, before
    if not standing:
        undo_trial(s)
        if best != NONE:
            # The same random numbers find the same conflicts again.
            after, now.random = now.random, seed
            place_on_trial(s, leader, best, BLOCKED - 1)
            now.random = after
    return best != NONE


@inlined
def _estimate(s: State, leader: int, first: int, option: Option, noise: float) -> None:
    """Price a start by its clashes and rooms. Chance, soft costs and not going back break ties."""
    find_clashes(s, leader, first)
    index = leader
    while index != NONE and s.now.price < BLOCKED:
        pick_room(s, index, first + s.bundles[index].offset)
        index = s.bundles[index].next
    bundle, price = s.bundles[leader], s.now.price
    option.factor = 1024 + int(noise * below(s, 1024)) + (1024 if first == bundle.left else 0)
    option.extra = below(s, UNIT // 2)
    if price == 0 and own_cost(s, leader, first, bundle.picked) % HARD:
        option.extra += UNIT // 2
    option.rank = price * option.factor // 1024 + option.extra if price < BLOCKED else BLOCKED
