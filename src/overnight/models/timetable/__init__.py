"""School timetabling: each lesson gets a timeslot and a room. See docs/reference/timetables.md.

Clients import this package to check files, so nothing here imports NumPy or Numba at the top.
"""

from __future__ import annotations

import overnight
from overnight.models.timetable import formats, scoring
from overnight.models.timetable.generate import generate
from overnight.models.timetable.params import Params, configure
from overnight.models.timetable.reading.unused import refuse_idle_rules
from overnight.models.timetable.remarks import remarks
from overnight.models.timetable.replanning import start_from
from overnight.models.timetable.school import Document, School
from overnight.models.timetable.solutions import solution_of, timetable_of

__all__ = ["timetable"]


def _prepare(school: School) -> None:
    from overnight.models.timetable.solver.search.warm_up import warm_up

    warm_up()


@overnight.model(
    name="timetable",
    version="1",
    maximize=lambda school, solution: scoring.score(school, timetable_of(school, solution)),
    explain=lambda school, solution: scoring.explain(school, timetable_of(school, solution)),
    remarks=lambda school, solution: remarks(school, timetable_of(school, solution)),
    params=Params,
    screen=formats.screen,
    check=refuse_idle_rules,
    configure=configure,
    start_from=start_from,
    prepare=_prepare,
    generate=generate,
    recognize=formats.recognize,
    readers=formats.READERS,
    writers=formats.WRITERS,
    check_writable=formats.CHECK_WRITABLE,
    problem_writers=formats.PROBLEM_WRITERS,
    answers_in=formats.ANSWERS_IN,
    write_back_only=["fet"],
    read_solution=formats.read_solution,
    view=formats.view,
)
def timetable(school: School, run: overnight.Run) -> Document:
    from overnight.models.timetable.solver.search.solver import Solver

    return Solver(school, run).solve() if school.lessons else solution_of(school, [])
