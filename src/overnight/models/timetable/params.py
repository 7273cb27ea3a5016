"""The timetable model's `--param` values."""

from __future__ import annotations

from overnight.models.timetable.school.calendar import Term


class Params(Term):
    # Move as few lessons as possible from the timetable that came with the problem.
    # By default, only if that is a spreadsheet that Overnight wrote, and someone has edited since.
    keep: bool | None = None
    # Search for the whole time, even when it is proved that some hard rule must be broken.
    persist: bool = False
    # Kinds of FET constraint to go on without, separated by commas.
    ignore: str = ""
    # What a spreadsheet's own headings stand for: "Fach=Subject, Lehrer=Teacher".
    columns: str = ""
