"""The sheets that are for reading alone: the grids and the violations."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence
from typing import Any

from overnight.models.timetable.pages.findings import Findings
from overnight.models.timetable.pages.grids import Box, By, Grid, Layout
from overnight.models.timetable.school import School
from overnight.models.timetable.sheets import forms
from overnight.models.timetable.sheets.book import Cell
from overnight.models.timetable.sheets.paper import DANGER, DANGER_SOFT, LINE, MUTED, Paper

REPORT_TAB = "#1F9D61"
MOST_VIOLATIONS = 20_000

_HUES = (215, 240, 265, 290, 318, 30, 48, 75, 110, 148, 172, 194)
_LINE_HEIGHT, _HIGHEST_ROW, _DAY_WIDTH, _LESSONS_IN_A_CELL = 13, 409, 28, 12
_GRID_HEIGHT = 430


def write_grids(paper: Paper, layout: Layout, findings: Findings, by: By) -> None:
    """One grid under another, each on a printed page of its own."""
    if not (grids := layout.grids(by)):
        return
    sheet = paper.sheet(f"By {by}", REPORT_TAB)
    sheet.hide_gridlines(2)
    sheet.center_horizontally()
    sheet.set_column(0, 0, 12)
    sheet.set_column(1, len(layout.days), _DAY_WIDTH)
    tops = [index * (len(layout.rows) + 3) for index in range(len(grids))]
    sheet.set_h_pagebreaks(tops[1:])
    for top, grid in zip(tops, grids, strict=True):
        sheet.set_row(top, 28)
        paper.write(sheet, top, 0, grid.name, bold=True, font_size=16)
        paper.header(sheet, top + 1, ["", *layout.days])
        for at, (row, boxes) in enumerate(zip(layout.rows, grid.boxes, strict=True), top + 2):
            edges = {"border": 1, "border_color": LINE, "valign": "top", "text_wrap": True}
            label = f"{row.label}\n{row.hours}"
            paper.write(sheet, at, 0, label, font_color=MUTED, font_size=10, **edges)
            lines = 3
            for column, box in enumerate(boxes, 1):
                if box.height:
                    pieces = _box_texts(layout, grid, box)
                    text = "".join(pieces)
                    look = edges | {"font_size": 10} | _box_colours(layout, findings, box)
                    if box.height > 1:
                        last = at + box.height - 1
                        sheet.merge_range(at, column, last, column, "", paper.format(**look))
                    paper.write_with_bold(sheet, at, column, pieces, **look)
                    wrapped = sum(len(line) // (_DAY_WIDTH + 3) + 1 for line in text.split("\n"))
                    lines = max(lines, -(-wrapped // box.height))
            usual = _GRID_HEIGHT // max(len(layout.rows), 8)
            sheet.set_row(at, min(max(lines * _LINE_HEIGHT + 3, usual), _HIGHEST_ROW))


def _box_texts(layout: Layout, grid: Grid, box: Box) -> list[str]:
    """A subject, its details, the next subject, and so on."""
    pieces: list[str] = []
    for lesson in box.lessons[:_LESSONS_IN_A_CELL]:
        details = " · ".join(layout.details(lesson, grid.by, grid.owner))
        pieces.append("\n" * bool(pieces) + layout.school.lessons[lesson].subject[:500])
        pieces.append(details and f"\n{details[:500]}")
    if (more := len(box.lessons) - _LESSONS_IN_A_CELL) > 0:
        pieces.append(f"\nand {more} more")
    return pieces


def _box_colours(layout: Layout, findings: Findings, box: Box) -> dict[str, Any]:
    if any(map(findings.broken_by, box.lessons)):
        return {"bg_color": DANGER_SOFT, "font_color": DANGER}
    if box.lessons:
        hue = _HUES[layout.colours[layout.school.lessons[box.lessons[0]].subject]]
        red, green, blue = (round(255 * part) for part in colorsys.hls_to_rgb(hue / 360, 0.92, 0.6))
        return {"bg_color": f"#{red:02X}{green:02X}{blue:02X}"}
    return {"bg_color": "#E4E6EB"} if box.closed or box.slot is None else {}


def write_violations(
    paper: Paper, school: School, findings: Findings, score: object, remarks: Sequence[str]
) -> Any:
    sheet = paper.sheet(forms.VIOLATIONS, REPORT_TAB if findings.feasible else DANGER)
    for column, width in enumerate((30, 8, 8, 120)):
        sheet.set_column(column, column, width)
    colour = REPORT_TAB if findings.feasible else DANGER
    paper.write(sheet, 0, 0, findings.verdict, bold=True, font_size=14, font_color=colour)
    paper.write(sheet, 1, 0, f"Score {score}", font_color=MUTED)
    for row, remark in enumerate(remarks, 2):
        sheet.merge_range(row, 0, row, 3, "")
        sheet.set_row(row, min(15 * (len(remark) // 170 + 1), _HIGHEST_ROW))
        paper.write(sheet, row, 0, remark[:5000], text_wrap=True, valign="top")
    paper.header(sheet, top := len(remarks) + 3, ["Rule", "Kind", "Cost", "What"])
    lines: list[list[Cell]] = [
        ["Unplaced lesson", "hard", "", school.describe(lesson)] for lesson in findings.unplaced
    ]
    lines += [
        [rule.rule, "hard" if rule.hard else "soft", -case.score.hard - case.score.soft, case.text]
        for rule in findings.by_rule()
        for case in rule.cases
    ]
    if (more := len(lines) - MOST_VIOLATIONS) > 0:
        lines[MOST_VIOLATIONS:] = [["", "", "", f"and {more:,} more: see `overnight score --all`"]]
    for row, line in enumerate(lines, top + 1):
        look = {"font_color": DANGER} if line[1] == "hard" else {}
        for column, cell in enumerate(line):
            cell = cell[:5000] if isinstance(cell, str) else cell
            paper.write(
                sheet, row, column, cell, align="left", valign="top", text_wrap=True, **look
            )
    return sheet
