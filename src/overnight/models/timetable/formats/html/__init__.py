"""A timetable as HTML: a page to print, and a fragment for the web page."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from overnight.models.timetable.formats.html.figures import summary
from overnight.models.timetable.formats.html.findings import Findings
from overnight.models.timetable.formats.html.grids import BY, Grid, Layout
from overnight.models.timetable.school import School, Timetable
from overnight.models.timetable.scoring import score
from overnight.models.words import counted

if TYPE_CHECKING:
    import jinja2

# The fragment is sent again at each better solution, so its lists are cut short.
LISTED_IN_FRAGMENT = 100
# What a printed page holds of the smallest text, with and without notes under its grid.
_LETTERS_ACROSS, _LINES_DOWN, _LINES_ABOVE_NOTES = 150, 42, 34


def fragment(school: School, timetable: Timetable) -> str:
    return _render("timetable.html", school, timetable, most=LISTED_IN_FRAGMENT, printable=False)


def page(school: School, timetable: Timetable, why_not: Sequence[str] = ()) -> str:
    total = score(school, timetable)
    return _render(
        "page.html",
        school,
        timetable,
        most=None,
        printable=True,
        remarks=school.reader_remarks,
        why_not=why_not,
        score=total,
    )


def _render(template: str, school: School, timetable: Timetable, **values: object) -> str:
    layout, findings = Layout(school, timetable), Findings(school, timetable)
    unplaced = set(findings.unplaced)

    def notes(grid: Grid) -> list[str]:
        """The explanation of each red mark in a grid, and of each lesson that it lacks."""
        texts = [text for lesson in grid.lessons for text in findings.broken_by(lesson)]
        texts += findings.broken_for(grid.by, grid.owner)
        if findings.started:
            texts += [
                f"{school.describe(lesson)} has no {'room' if lesson in layout.spans else 'time'}"
                for lesson in grid.lessons
                if lesson in unplaced
            ]
        return list(dict.fromkeys(texts))

    panels = {by: [(grid, notes(grid)) for grid in layout.grids(by)] for by in BY}
    return (
        _templates()
        .get_template(template)
        .render(
            school=school,
            layout=layout,
            findings=findings,
            figures="" if findings.broken else summary(school, timetable),
            unplaced=unplaced,
            # The tabs stay the same while a solution grows, so that the chosen one stays too.
            panels={by: found for by, found in panels.items() if by != "room" or school.rooms},
            counted=counted,
            zoom=partial(_zoom, layout),
            **values,
        )
    )


def _zoom(layout: Layout, grid: Grid, notes: list[str]) -> float:
    """How far a grid must shrink to be printed on one page."""

    def length(lesson: int) -> int:
        details = layout.details(lesson, grid.by, grid.owner)
        return len(" · ".join([layout.school.lessons[lesson].subject, *details]))

    rows = [[[length(x) for x in box.lessons] for box in row] for row in grid.boxes]
    for percent in range(100, 20, -5):
        across = _LETTERS_ACROSS * 100 / percent / len(layout.days)
        lines = sum(max(3, *(sum(-(-n // across) for n in box) for box in row)) for row in rows)
        if lines * percent / 100 <= (_LINES_ABOVE_NOTES if notes else _LINES_DOWN):
            break
    return percent / 100


@cache
def _templates() -> jinja2.Environment:
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
