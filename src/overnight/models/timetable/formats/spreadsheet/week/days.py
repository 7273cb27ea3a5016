"""Which days a school has, and how they repeat, from the Day and Week cells of a sheet."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from overnight.models.tabular.cells import (
    Cell,
    Unreadable,
    folded,
    is_nothing,
    keyword,
    nearest,
    quoted,
    tidy,
)
from overnight.models.tabular.clocks import RANGE
from overnight.models.tabular.numbers import whole
from overnight.models.tabular.table import Row
from overnight.models.tabular.weekdays import (
    WEEKDAYS,
    Language,
    english_weekday,
    language_in,
    weekday_range,
)
from overnight.models.timetable.school import limits
from overnight.models.timetable.school.cycle import (
    HALF_DAYS,
    Cycle,
    Day,
    first_weekday,
    named_cycle,
)
from overnight.models.words import listed

EVERY_DAY = ("all", "daily", "every day")
# Under Weekday: the day is one of a rotation.
ANY_WEEKDAY = "any"

_WEEK = re.compile(r"(?i)^(week|wk)\W*(?=\w)")


class Days(NamedTuple):
    names: list[str]
    # Those of each row.
    by_row: list[list[str]]
    cycle: Cycle | None = None


def weekday(cell: Cell) -> str | None:
    number = english_weekday(tidy(cell))
    return None if number is None else WEEKDAYS[number]


def weekdays(text: str, language: Language) -> tuple[list[int], str]:
    """The weekdays in `Mon-Thu`, `Mo, Mi & Fr` or `Week A Mon`, and whatever else it says."""
    if text.lower() in (*EVERY_DAY, "weekdays"):
        return [0, 1, 2, 3, 4], ""
    if (whole_name := language(text)) is not None:
        return [whole_name], ""
    found, rest = list[int](), list[str]()
    spaced = re.sub(r"(?<=[^\W\d_])(?=\d)", " ", RANGE.sub("-", text).replace(" and ", " "))
    for piece in re.findall(r"[^,;/&+ ()\[\]:_]+", spaced):
        ends = [language(word) for word in piece.split("-")]
        days = [end for end in ends if end is not None]
        if len(days) == len(ends) == 2:
            days = weekday_range(*days)
        found += days
        rest += [word for word, end in zip(piece.split("-"), ends, strict=True) if end is None]
    return list(dict.fromkeys(found)), " ".join(filter(None, rest))


def week_key(name: str) -> str:
    """Equal for `Week A` and `a`."""
    return folded(_WEEK.sub("", name))


def weeks_in(cell: Cell, weeks: Sequence[str]) -> list[str]:
    """Those of the weeks that a cell names: `A`, `AB`, `1; 2`. An empty one names them all."""
    known, text = {week_key(week): week for week in weeks}, week_key(tidy(cell))
    if text in known:
        return [known[text]]
    if not text or is_nothing(cell) or text in ("all", "both", "every", "each"):
        return list(weeks)
    pieces = [week_key(tidy(piece)) for piece in re.split(r"[,;/&+]| and ", tidy(cell))]
    for keys in (pieces, list(text)):
        if known.keys() >= set(keys):
            return [week for key, week in known.items() if key in keys]
    raise Unreadable(f"there is no week {quoted(cell)}, only {listed(weeks)}")


def days_of(rows: Sequence[Row]) -> Days:
    if any(row.has("Day number") or (row.has("Weekday") and row.has("Day")) for row in rows):
        return _days_by_name(rows)
    texts = [row.text("Day") or row.text("Weekday") for row in rows]
    language = language_in(set(texts))
    said = {text: weekdays(text or "weekdays", language) for text in dict.fromkeys(texts)}
    labels = [rest for days, rest in said.values() if days and keyword(rest) not in HALF_DAYS]
    weeks = _weeks([*labels, *(row.text("Week") for row in rows)])
    odd = [text for text, (days, rest) in said.items() if not days or (rest and not weeks)]
    # One odd name among weekdays is a typing error. Many are names of the school's own.
    if 2 * len(odd) > len(said) or len(odd) > 2:
        return _days_by_name(rows)
    names: dict[tuple[int, str], str] = {}
    # A range has no names for the days within it.
    is_foreign = language is not english_weekday and all(len(days) < 2 for days, _ in said.values())

    def parse(row: Row, text: str) -> list[tuple[int, str]]:
        days, rest = said[text]
        if text in odd:
            advice = f"{nearest(text, WEEKDAYS)} For names of your own, add a column 'Day number'"
            row.fault("Day", f"{quoted(text)} is not a weekday: {advice}")
            return []
        its = row.read("Week", lambda cell: weeks_in(cell, weeks), weeks) if weeks else [""]
        its = [week for week in its if not rest or week in weeks_in(rest, weeks)]
        if not its:
            row.fault("Week", f"{quoted(text)} is in another week")
        elif len(days) == len(its) == 1 and (rest or is_foreign):
            names.setdefault((days[0], its[0]), text if rest else f"{text} {its[0]}".strip())
        return [(day, week) for week in its for day in days]

    by_row = [parse(row, text) for row, text in zip(rows, texts, strict=True)]
    used = dict.fromkeys(day for days in by_row for day in days)
    if not (names or weeks):
        plain_week = _plain_week([day for day, _ in used])
        return Days(plain_week, [[WEEKDAYS[day] for day, _ in days] for days in by_row])
    for day, week in used:
        names.setdefault((day, week), f"{WEEKDAYS[day]} {week}".strip())
    cycle = Cycle.of_weeks(Day(names[key], *key) for key in used)
    return Days(cycle.names, [[names[key] for key in days] for days in by_row], cycle)


def _weeks(labels: Sequence[str]) -> list[str]:
    """The weeks of a cycle, without `AB` and the like. One week alone is no cycle."""
    found: dict[str, str] = {}
    labels = [week for label in labels for week in (label if label in ("AB", "ABC") else [label])]
    for label in sorted(dict.fromkeys(labels), key=lambda label: len(week_key(label))):
        try:
            weeks_in(label, list(found.values()))
        except Unreadable:
            found[week_key(label)] = label
        if len(found) > limits.DAYS:
            break
    return [label for label in dict.fromkeys(labels) if label in found.values()] * (len(found) > 1)


def _plain_week(used: list[int]) -> list[str]:
    """The week begins after its longest gap, so Sunday to Thursday is five days in a row."""
    used = used or [0, 4]
    first = used[0] if len(set(used)) == 7 and used[0] >= 5 else first_weekday(used)
    steps = [(day - first) % 7 for day in used]
    return [WEEKDAYS[(first + step) % 7] for step in range(min(steps), max(steps) + 1)]


def _days_by_name(rows: Sequence[Row]) -> Days:
    """Each Day is one day's name. Day number, Week and Weekday may say where it stands."""
    weeks = _weeks([row.text("Week") for row in rows])
    language = language_in({row.text("Weekday") for row in rows})
    is_numbered = any(row.has("Day number") for row in rows)
    days: dict[str, tuple[Day, int]] = {}
    by_row: list[list[str]] = []

    def read_weekday(cell: Cell) -> int | None:
        if (found := language(tidy(cell))) is None and keyword(cell) != ANY_WEEKDAY:
            raise Unreadable(f"{quoted(cell)} is not a weekday, or '{ANY_WEEKDAY}' for a rotation")
        return found

    for row in rows:
        by_row.append([])
        name = row.text("Day")
        number = row.read("Day number", lambda cell: whole(cell, 1, limits.DAYS), 0)
        if (is_numbered and not (row.require("Day number") and row.require("Day"))) or not name:
            continue
        week = row.text("Week") if weeks and row.require("Week") else ""
        day = Day(name, row.read("Weekday", read_weekday, None), week)
        first, its_number = days.setdefault(folded(name), (day, number))
        is_taken = number and sum(n == number for _, n in days.values()) > 1
        if (first[1:], its_number) != (day[1:], number) or is_taken:
            row.fault("Day", f"an earlier row gives {name}, or its number, differently")
        by_row[-1].append(first.name)
    found = [day for day, _ in sorted(days.values(), key=lambda pair: pair[1])]
    names = [day.name for day in found]
    if is_numbered:
        numbered = {number: day.name for day, number in days.values()}
        last = max(numbered, default=0)
        names = [numbered.get(n, f"(day {n})") for n in range(1, last + 1)]
    if found and all(day.weekday is not None for day in found):
        cycle: Cycle | None = Cycle.of_weeks(found)
    elif any(keyword(row.cell("Weekday")) == ANY_WEEKDAY for row in rows):
        cycle = Cycle.rotation(names)
    elif weeks or any(row.has("Weekday") for row in rows):
        rows[0].fault("Day", "in a cycle of weeks, every day needs a Weekday beside its name")
        cycle = None
    else:
        cycle = None if any(is_nothing(row.cell("Week")) for row in rows) else named_cycle(names)
        cycle = cycle if cycle and (cycle.names == names or not is_numbered) else None
    names = cycle.names if cycle else names
    every = [] if is_numbered else names
    return Days(names, [[name for name in its or every if name in names] for its in by_row], cycle)
