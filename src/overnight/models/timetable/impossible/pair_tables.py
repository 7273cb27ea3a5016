"""The starts that a term forbids to two lessons, as the plain scorer tells them."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace

from overnight.models.timetable.school import Placement, School
from overnight.models.timetable.scoring import count
from overnight.models.timetable.terms import Slots, Term

# In each row, no start of the first kind may go with one of the second.
Table = list[tuple[Slots, Slots]]


class PairTables:
    def __init__(self, school: School) -> None:
        self._school = school
        self._tables: dict[tuple[Term, tuple[int, ...]], Table] = {}

    def forbidden(self, term: Term, *lengths: int) -> Generator[None, None, Table]:
        """The term is about lessons 0 and 1, which have these lengths."""
        if (term, lengths) not in self._tables:
            plain = replace(self._school.lessons[0], needs_room="no", groups=(), teachers=())
            two = replace(self._school, lessons=[replace(plain, periods=n) for n in lengths])
            firsts, seconds = ([s for s in two.slot_numbers if two.fits(n, s)] for n in lengths)
            rows: dict[Slots, list[int]] = {}
            for a in firsts:
                row = (b for b in seconds if count(two, [Placement(a), Placement(b)], term))
                rows.setdefault(tuple(row), []).append(a)
                yield
            self._tables[term, lengths] = [(tuple(own), row) for row, own in rows.items() if row]
        return self._tables[term, lengths]
