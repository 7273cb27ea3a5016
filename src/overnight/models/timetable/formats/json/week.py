"""Reads a document's days and timeslots."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import groupby, pairwise

from overnight.models.tabular.clocks import DAY, sure_clock
from overnight.models.tabular.weekdays import WEEKDAYS
from overnight.models.timetable.formats.json.fields import Fields
from overnight.models.timetable.school import Id, Timeslot, limits
from overnight.models.timetable.school.cycle import Cycle, Day
from overnight.models.words import clock

# A shorter pause is only the change between two lessons.
BREAK_SECONDS = 15 * 60

_ISO_TIME = re.compile(r"(?:[-\dW]*T)?(.{1,30}?)(?:Z|[-+][\d:]+)?")


@dataclass(frozen=True)
class _Row:
    fields: Fields
    id: Id
    day: int
    start: int
    end: int


def read_cycle(document: Fields) -> Cycle | None:
    given = document.values.get("cycle")
    # A field of that name with other contents is the user's own, and comes back unchanged.
    if not isinstance(given, dict) or not any(
        isinstance(given.get(key), list) for key in ("weeks", "rotation")
    ):
        return None
    fields = Fields(given, "cycle", document.faults)
    if fields.has("weeks") and fields.has("rotation"):
        fields.fault("", "has both weeks and a rotation: give one of them")
    days = [Day(name) for name in fields.names("rotation")]
    for number, week in enumerate(fields.objects("weeks", limits.DAYS, required=False), 1):
        name = week.text("name", str(number))
        if any(day.week == name for day in days):
            week.fault("name", f"an earlier week is called '{name}' too")
        days += _days_of_week(Fields(week.values, f"cycle.{week.place}", week.faults), name)
    cycle = Cycle(tuple(days))
    if not days or len(set(cycle.names)) < len(days):
        fields.fault("", "should have days, each with a name of its own")
    elif document.has("days") and document.names("days") != cycle.names:
        document.fault("days", "differs from the days of the cycle: leave it out")
    return cycle


def _days_of_week(week: Fields, name: str) -> list[Day]:
    days = []
    for day in week.objects("days", len(WEEKDAYS)):
        fields = Fields(day.values, f"{week.place}.{day.place}", day.faults)
        if (weekday := fields.text("weekday").strip().title()) in WEEKDAYS:
            days.append(Day(fields.text("name"), WEEKDAYS.index(weekday), name))
        elif fields.has("weekday"):
            fields.unknown("weekday", "weekday", weekday, WEEKDAYS)
    steps = [((day.weekday or 0) - (days[0].weekday or 0)) % 7 for day in days]
    if not steps or steps != sorted(set(steps)):
        week.fault("days", "should be different weekdays, in their order")
    return days


def read_week(document: Fields, key: str, cycle: Cycle | None) -> tuple[list[str], list[Timeslot]]:
    own_days = cycle.names if cycle else document.names("days")
    if len(own_days) > limits.DAYS:
        document.fault("days", f"has {len(own_days):,} entries, and the limit is {limits.DAYS}")
    days = own_days or list(WEEKDAYS)
    numbers = {day.lower(): n for n, day in enumerate(days)} | {d: n for n, d in enumerate(days)}
    ids: dict[str, str] = {}
    faults_before = len(document.faults)
    rows = [_row(fields, ids, days, numbers) for fields in document.objects(key, limits.TIMESLOTS)]
    rows.sort(key=lambda row: (row.day, row.start))
    if len(document.faults) == faults_before:
        _refuse_overlaps(rows, days)
    first = rows[0].day if rows and not own_days else 0
    timeslots = []
    for day, found in groupby(rows, key=lambda row: row.day):
        today = list(found)
        if len(today) > limits.PERIODS_PER_DAY:
            cause = f"has {len(today)} timeslots, and the limit is {limits.PERIODS_PER_DAY} a day"
            document.fault(key, f"{days[day]} {cause}")
        number = 0
        for period, (row, later) in enumerate(zip(today, [*today[1:], None], strict=True)):
            pause = later is None or later.start - row.end >= BREAK_SECONDS
            break_after = row.fields.flag("breakAfter", pause) or later is None
            label = row.fields.text("name", "") or clock(row.start)
            number = row.fields.number("periodNumber", number + 1, number + 1, limits.TIMESLOTS)
            timeslots.append(
                Timeslot(
                    row.id, day - first, period, row.start, row.end, label, break_after, number
                )
            )
    return own_days or days[first : rows[-1].day + 1 if rows else 0], timeslots


def _row(fields: Fields, ids: dict[str, str], days: list[str], numbers: dict[str, int]) -> _Row:
    own_id, name = fields.own_id(ids), fields.text("dayOfWeek")
    day = numbers.get(name, numbers.get(name.strip().lower()))
    if day is None and fields.has("dayOfWeek"):
        fields.unknown("dayOfWeek", "day", name.title(), days)
    start, end = _time(fields, "startTime"), _time(fields, "endTime")
    if end == 0 and start:
        end = DAY
    if start is not None and end is not None and end <= start:
        fields.fault("endTime", f"{clock(end)} is not after the start, {clock(start)}")
    return _Row(fields, own_id, day or 0, start or 0, end or 0)


def _time(fields: Fields, key: str) -> int | None:
    """Seconds since midnight, from any of the forms in which Jackson writes a LocalTime."""
    value = fields.values.get(key)
    if isinstance(value, list) and 2 <= len(value) <= 4 and {*map(type, value)} == {int}:
        value = ":".join(f"{part:02}" for part in value[:3])
    # A date before the time, and a zone after it, say nothing about a bell.
    found = isinstance(value, str) and _ISO_TIME.fullmatch(value.strip())
    if not found or (seconds := sure_clock(found[1] + "h" * ("T" in found[0]))) is None:
        fields.wrong(key, 'a time such as "08:30:00" or [8, 30]')
        return None
    return seconds


def _refuse_overlaps(rows: list[_Row], days: list[str]) -> None:
    def name(row: _Row) -> str:
        return f"{row.id!r} ({days[row.day]} {clock(row.start)} to {clock(row.end)})"

    for earlier, later in pairwise(rows):
        if earlier.day == later.day and later.start < earlier.end:
            cause = f"timeslot {name(later)} overlaps timeslot {name(earlier)}"
            later.fields.fault("", f"{cause}, so clashes between them would go unseen")
