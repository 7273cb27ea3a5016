"""A Boolean formula in the making, and the SAT solver that decides it.

A literal is a variable's number, or its negative for "not". Equal gates are built once, so terms
that count the same thing share their variables, and the solver can tell that they do.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from itertools import combinations

TRUE, FALSE = 1, -1
# A number in unary: the literal at position n says that it is more than n.
Count = tuple[int, ...]

# Some hundredths of a second, so that a stop is soon seen.
_PROPAGATIONS_PER_STEP = 100_000
_MOST_COMPARED_IN_PAIRS = 5


class Formula:
    def __init__(self) -> None:
        from pysat.solvers import Glucose3

        self._solver = Glucose3(bootstrap_with=[[TRUE]])
        self._variables = 1
        self._gates: dict[frozenset[int], int] = {}
        self._sums: dict[tuple[Count, Count, int], Count] = {}
        self.clauses = 0

    def variable(self) -> int:
        self._variables += 1
        return self._variables

    def require(self, *literals: int) -> None:
        """At least one of them is true."""
        if TRUE not in literals:
            self.clauses += 1
            self._solver.add_clause(literals)

    def any(self, literals: Iterable[int]) -> int:
        inputs = frozenset(literals) - {FALSE}
        if TRUE in inputs:
            return TRUE
        if len(inputs) < 2:
            return next(iter(inputs), FALSE)
        if inputs not in self._gates:
            gate = self._gates[inputs] = self.variable()
            self.require(-gate, *inputs)
            for literal in inputs:
                self.require(gate, -literal)
        return self._gates[inputs]

    def all(self, *literals: int) -> int:
        return -self.any(-literal for literal in literals)

    def so_far(self, literals: Iterable[int]) -> list[int]:
        """For each position, and for the end, whether any literal before it is true."""
        found = [FALSE]
        for literal in literals:
            found.append(self.any((found[-1], literal)))
        return found

    def at_most_one(self, literals: Iterable[int], when: int = TRUE) -> None:
        live = [literal for literal in literals if literal != FALSE]
        few = len(live) <= _MOST_COMPARED_IN_PAIRS
        pairs = combinations(live, 2) if few else zip(self.so_far(live[:-1]), live, strict=True)
        for one, other in pairs:
            self.require(-when, -one, -other)

    def count(self, literals: Iterable[int], cap: int) -> Count:
        return self.sum([(literal,) for literal in literals if literal != FALSE], cap)

    def sum(self, counts: Sequence[Count], cap: int) -> Count:
        """Bailleux and Boufkhad's totalizer. It counts no higher than `cap`."""
        if len(counts) < 2:
            return counts[0][:cap] if counts else ()
        half = len(counts) // 2
        left, right = self.sum(counts[:half], cap), self.sum(counts[half:], cap)
        size = min(cap, len(left) + len(right))
        if (left, right, size) not in self._sums:
            total = self._sums[left, right, size] = tuple(self.variable() for _ in range(size))
            for a in range(len(left) + 1):
                for b in range(min(len(right), size - a) + 1):
                    self.require(-at_least(left, a), -at_least(right, b), at_least(total, a + b))
                    if a + b < size:
                        self.require(at_least(left, a + 1), at_least(right, b + 1), -total[a + b])
        return self._sums[left, right, size]

    def decide(self, assumed: Sequence[int]) -> Generator[None, None, set[int] | None]:
        """Some of these literals that cannot all be true, or None if they all can."""
        while True:
            self._solver.prop_budget(_PROPAGATIONS_PER_STEP)
            # Otherwise the library takes over Ctrl-C, and holds the GIL.
            possible = self._solver.solve_limited(assumed, expect_interrupt=True)
            if possible is not None:
                return None if possible else set(self._solver.get_core() or ())
            yield


def at_least(count: Count, number: int) -> int:
    return TRUE if number <= 0 else count[number - 1] if number <= len(count) else FALSE
