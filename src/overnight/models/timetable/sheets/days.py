"""Which days a school has, from the Day cells of a sheet."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import get_close_matches

from overnight.models.tabular.cells import Cell, Unreadable, folded, quoted, tidy
from overnight.models.tabular.clocks import RANGE
from overnight.models.tabular.numbers import whole
from overnight.models.tabular.table import Row
from overnight.models.tabular.weekdays import english_weekday
from overnight.models.timetable.reading import limits
from overnight.models.timetable.reading.week import WEEKDAYS


def weekday(cell: Cell) -> str | None:
    number = english_weekday(tidy(cell))
    return None if number is None else WEEKDAYS[number]


def weekdays(cell: Cell) -> list[str] | None:
    """The English weekdays in `Mon`, `Mon-Thu`, `Mon Wed` or `Mon, Wed & Fri`."""
    text = tidy(cell).lower()
    if text in ("all", "daily", "every day", "weekdays"):
        return list(WEEKDAYS[:5])
    found: list[str] = []
    for piece in re.split(r"[,;/&+ ]+", RANGE.sub("-", text).replace(" and ", " ").strip(",; ")):
        ends = [weekday(end) for end in piece.split("-")]
        if None in ends or len(ends) > 2:
            return None
        first, last = (WEEKDAYS.index(str(end)) for end in (ends[0], ends[-1]))
        found += [WEEKDAYS[(first + step) % 7] for step in range((last - first) % 7 + 1)]
    return list(dict.fromkeys(found))


def days_of(rows: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
    """The days in order, and those of each row."""
    if any(row.has("Day number") for row in rows):
        return _numbered_days(rows)
    texts = [row.text("Day") for row in rows]
    english = {text: weekdays(text or "weekdays") for text in dict.fromkeys(texts)}
    odd = [text for text, days in english.items() if days is None]
    # One odd name among weekdays is a slip. Many are another language, or a cycle of days.
    if 2 * len(odd) > len(english) or len(odd) > 2:
        own: dict[str, str] = {}
        for text in filter(None, texts):
            own.setdefault(folded(text), text)
        days = list(own.values())
        return days, [[own[folded(text)]] if text else days for text in texts]

    def parse(cell: Cell) -> list[str]:
        if (days := weekdays(cell)) is None:
            near = get_close_matches(tidy(cell).title()[:100], WEEKDAYS, n=1, cutoff=0.5)
            advice = f"did you mean '{near[0]}'?" if near else "add a column 'Day number' to use it"
            raise Unreadable(f"{quoted(cell)} is not an English weekday: {advice}")
        return days

    by_row = [row.read("Day", parse, [] if row.has("Day") else list(WEEKDAYS[:5])) for row in rows]
    used = {day for days in by_row for day in days} or set(WEEKDAYS[:5])
    first = next((days[0] for days in by_row if days), "")
    # The week begins after its longest rest, so Sunday to Thursday is five days in a row.
    turns = [[*WEEKDAYS[n:], *WEEKDAYS[:n]] for n in (0, 6, 5)]
    spans = [[n for n, day in enumerate(turn) if day in used] for turn in turns]
    options = [turn[span[0] : span[-1] + 1] for turn, span in zip(turns, spans, strict=True)]
    return min(options, key=lambda days: (len(days), days[0] != first)), by_row


def _numbered_days(rows: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
    names: dict[int, str] = {}
    by_row: list[list[str]] = []
    for row in rows:
        by_row.append([])
        number = row.read("Day number", lambda cell: whole(cell, 1, limits.DAYS), 0)
        if row.require("Day number") and row.require("Day") and number:
            name = row.text("Day")
            if any((n == number) != (other == name) for n, other in names.items()):
                row.fault("Day number", f"an earlier row gives {name} or day {number} differently")
            else:
                by_row[-1].append(names.setdefault(number, name))
    return [names.get(n, f"(day {n})") for n in range(1, max(names, default=0) + 1)], by_row
