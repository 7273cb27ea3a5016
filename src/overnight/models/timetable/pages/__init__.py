"""A timetable as HTML: a page to print, and a fragment for the web page."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from overnight.models.timetable.impossible import reasons
from overnight.models.timetable.pages.figures import summary
from overnight.models.timetable.pages.findings import Findings
from overnight.models.timetable.pages.grids import BY, Grid, Layout
from overnight.models.timetable.school import School, Timetable
from overnight.models.timetable.scoring import score
from overnight.models.timetable.words import counted

if TYPE_CHECKING:
    import jinja2

# The fragment is sent again at each better solution, so its lists are cut short.
LISTED_IN_FRAGMENT = 100


def fragment(school: School, timetable: Timetable) -> str:
    return _render("timetable.html", school, timetable, most=LISTED_IN_FRAGMENT, printable=False)


def page(school: School, timetable: Timetable) -> str:
    total = score(school, timetable)
    remarks = [*school.reader_remarks, *(reasons(school) if total.hard else [])]
    return _render(
        "page.html",
        school,
        timetable,
        most=None,
        printable=True,
        remarks=remarks,
        score=total,
    )


def _render(template: str, school: School, timetable: Timetable, **values: object) -> str:
    layout, findings = Layout(school, timetable), Findings(school, timetable)
    unplaced = set(findings.unplaced)

    def notes(grid: Grid) -> list[str]:
        """The explanation of each red mark in a grid, and of each lesson that it lacks."""
        texts = [text for lesson in grid.lessons for text in findings.broken_by(lesson)]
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
            **values,
        )
    )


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
