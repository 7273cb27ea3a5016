"""The user's own columns go to the driver. One that seems meant for the plan is refused instead."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Container, Sequence

from overnight.models.routing.formats.stops.cells import LOAD_UNITS, is_unit, unit_of_distance
from overnight.models.routing.formats.stops.columns import PICKUP_TYPES
from overnight.models.routing.formats.stops.table import TypedTable, is_blank
from overnight.models.routing.formats.stops.values import word_of
from overnight.models.tabular.cells import (
    NO,
    NOTHING,
    YES,
    Cell,
    folded,
    keyword,
    plain,
    quoted,
    tidy,
)
from overnight.models.tabular.table import Row
from overnight.models.words import closest, listed

_RULE = re.compile(
    r"\b(must|only|max|maximum|limit|before|after|deadline|window|capacity|restrict\w*|earliest"
    r"|latest|allowed|forbidden|avoid|weight|volume|priority|break|shift|temperature|required"
    r"|requires|needs|sequence|closed|deliver (first|last)|(first|last) (stop|drop))\b"
)
_HISTORY = re.compile(r"\b(creat|order|receiv|book|updat|modif|invoic|enter|last)")
_DAY = re.compile(r"((delivery|deliver|planned|ship|service|visit) ?)?(date|day|weekday)")
_CLOCK = re.compile(
    r"(?<![\w.,:/])(?:[01]?\d|2[0-4])"
    r"(?:(?:[:h][0-5]\d){1,2}(?: ?(?:[ap]\.?m|h|uhr))?|(?:\.[0-5]\d)? ?(?:[ap]\.?m|h|uhr|uur))\b"
    r"|\bnoon\b"
)
_HOUR = r"(?:[01]?\d|2[0-4])(?:[.,]?[0-5][05])?"
_HOURS = re.compile(rf"(?:{_HOUR} ?[-\u2010-\u2015] ?{_HOUR}(?:[ ,;/&]+|$))+")
# A lone letter with no space before it is more often a flat or a gate: 12g.
_AMOUNT = re.compile(r"\d[\d.,' ]*?(?:([a-z][a-z3]+)| ([a-z])|[a-z])?\.?")
_STATUS = re.compile(r"\b(status|statut|availab\w+|active|in service|on duty)\b")
_NOT_TO_GO = re.compile(
    r"\b(cancell?ed|on.?hold|postponed|rescheduled|(do not|don.t) (deliver|go|visit)\W*$)"
)
_NOT_TO_DRIVE = re.compile(
    r"\b(sick|ill|absent|holiday|vacation|on leave|day off|off.(the.)?road|garage|workshop|repairs?"
    r"|broken|unavailable|not available|out of service)\b"
)


def check_own_columns(table: TypedTable, of_vehicles: Container[int]) -> None:
    """`of_vehicles` has the numbers of the rows that are about vehicles."""
    timed: list[int] = []
    vehicles = [row for row in table.rows if row.number in of_vehicles]
    stops = [row for row in table.rows if row.number not in of_vehicles]
    for at in table.others:
        name, is_type = table.column_name(at), _is_type(table, at, vehicles, stops)
        if table.is_declined(at):
            if is_type:
                table.notes.remarks.append(
                    f"The column {name} is not read, so every stop is a delivery. "
                    "If it marks pickups, use the params columns and values to say so."
                )
            continue
        filled = [row for row in table.rows if tidy(row.at(at)) and not is_blank(row.at(at))]
        if not filled:
            continue
        advice, doubt = "Say which column it is", _doubt(table, at, filled, of_vehicles)
        if is_type:
            doubt = "it seems to be the type, which tells pickups from deliveries"
        if not doubt and (doubt := _who_may_not_go(table, at, vehicles, stops)):
            advice = "Delete the rows that are not to be planned"
        if doubt:
            cause = f"the column {name} is not read, but {doubt}. {advice}, "
            cause += "or to show it to the driver and plan without it,"
            table.advise(cause, f"{table.heading(at) or '...'}={NOTHING}", at)
        if not _HISTORY.search(plain(table.heading(at))):
            timed += [row.number for row in filled if _CLOCK.search(plain(row.at(at)))]
    table.notes.remark("A time in a note is not planned with (row {}).", sorted(timed))


def _doubt(
    table: TypedTable, at: int, rows: Sequence[Row], of_vehicles: Container[int]
) -> str | None:
    heading, cells = plain(table.heading(at)).replace("_", " "), [row.at(at) for row in rows]
    if table.form.match(table.heading(at), table.sheet.renames):
        return None
    if _RULE.search(heading) or closest(table.form.word(heading), ("weight", "volume"), 0.85):
        return "it seems to be a rule for the plan"
    if "cost" in heading and all(row.number in of_vehicles for row in rows):
        return "it seems to be a vehicle's fixed cost, distance cost or hourly cost"
    times = list(filter(_is_time, cells))
    if 2 * len(times) >= len(cells) and not _HISTORY.search(heading):
        return f"it holds times of day, such as {quoted(times[0])}"
    if unit := _unit(table, at, rows):
        return f"it holds {'loads' if unit in LOAD_UNITS else 'amounts'} in {unit}"
    if _DAY.fullmatch(heading) and len({_day(cell) for cell in cells}) > 1:
        return "it has several days, and a file is planned as one"
    return None


def _who_may_not_go(
    table: TypedTable, at: int, vehicles: list[Row], stops: list[Row]
) -> str | None:
    def says(row: Row) -> str:
        return f"{quoted(row.at(at)) if tidy(row.at(at)) else 'nothing'} in row {row.number}"

    heading = plain(table.heading(at)).replace("_", " ")
    if re.search("add?ress|street", heading):
        return None
    for rows, words in ((stops + vehicles, _NOT_TO_GO), (vehicles, _NOT_TO_DRIVE)):
        if row := next((row for row in rows if words.search(plain(row.at(at)))), None):
            return f"it says {says(row)}, which would be planned"
    is_status, is_of_stops = _STATUS.search(heading), any(tidy(row.at(at)) for row in stops)
    for rows in (stops, vehicles):
        first = {folded(table.values.of(row.at(at))): row for row in reversed(rows)}
        is_flag = not is_of_stops and first.keys() <= (YES | NO) - {"0", "1"}
        is_no = any(word in NO for word in first if word)
        if (is_status or is_flag) and (len(first) > 1 or is_no):
            differing = sorted(first.values(), key=lambda row: row.number)
            return f"it says {listed(map(says, differing), 4)}, and each would be planned"
    return None


def _is_type(table: TypedTable, at: int, depots: Sequence[Row], stops: Sequence[Row]) -> bool:
    """Whether its cells name a pickup, or it marks the depot and sorts the stops in a few kinds."""
    if not stops or any(row.has("type") for row in stops):
        return False
    words = {word_of(table.values.of(row.at(at))) for row in stops}
    if table.form.match(table.heading(at), {}) not in (None, ("type", 0)):
        return False
    marks_depot = all(word_of(row.at(at)) == "depot" for row in depots)
    return bool(words & PICKUP_TYPES) or (marks_depot and 1 < len(words) < min(len(stops), 5))


def _is_time(cell: Cell) -> bool:
    """In any language: times, with at most a word to each, as in `avant 12h`."""
    rest, count = _CLOCK.subn("", text := plain(cell)[:200])
    if count:
        return len(re.findall(r"[^\W\d]+", rest)) <= count
    return bool(_HOURS.fullmatch(text)) or keyword(cell) in ("am", "pm", "morning", "afternoon")


def _unit(table: TypedTable, at: int, rows: Sequence[Row]) -> str:
    """Of a column of numbers, from its heading, its cells or their format."""
    amounts = [found for row in rows if (found := _AMOUNT.fullmatch(plain(row.at(at))[:40]))]
    in_cells = [found[1] or found[2] or "" for found in amounts]
    formats = (plain(b + a) for _, column, b, a in table.sheet.looks.words if column == at)
    words = re.findall(r"[^\W\d]\w+", plain(table.heading(at)).replace("_", " "))
    physical = (w for w in words if LOAD_UNITS.get(w, ("", ""))[1] in ("weight", "volume"))
    units = (table.units.get(at, ""), *physical, *in_cells, *formats)
    known = (u for u in units if u in LOAD_UNITS or (is_unit(u) and not unit_of_distance(u)))
    return next(known, "") if 2 * len(amounts) >= len(rows) else ""


def _day(cell: Cell) -> object:
    return cell.date() if isinstance(cell, dt.datetime) else plain(cell)
