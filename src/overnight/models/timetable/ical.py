"""A timetable as one iCalendar file for each teacher and group."""

from __future__ import annotations

import datetime as dt
import re
import uuid
from collections.abc import Iterable

from overnight.models.tabular.cells import tidy
from overnight.models.timetable.pages.grids import Layout, group_lessons, shown_groups
from overnight.models.timetable.reading.week import WEEKDAYS
from overnight.models.timetable.school import School, Timetable
from overnight.models.timetable.sheets.days import weekday

_NAME_BYTES = 120


def calendars(school: School, timetable: Timetable, now: dt.datetime) -> dict[str, bytes]:
    """By file name. Times have no zone, so 08:30 stays 08:30 when the clocks change."""
    groups = {*shown_groups(school), *(g for lesson in school.lessons for g in lesson.groups)}
    owners = [
        ("teacher", name, lessons)
        for name, lessons in zip(school.teachers, school.teacher_lessons, strict=True)
        if lessons
    ]
    owners += [("group", school.groups[g].name, group_lessons(school, g)) for g in sorted(groups)]
    events = _Events(Layout(school, timetable), now)
    taken: set[str] = set()
    return {
        _file_name(kind, name, taken): events.calendar(kind, name, lessons)
        for kind, name, lessons in owners
    }


def _term_of(school: School) -> tuple[dt.date | None, dt.date | None]:
    """The first and last day of teaching, where the school gives them."""

    def day(key: str) -> dt.date | None:
        try:
            return dt.date.fromisoformat(str(school.origin.get(key)))
        except ValueError:
            return None

    return day("firstDay"), day("lastDay")


class _Events:
    def __init__(self, layout: Layout, now: dt.datetime) -> None:
        self._layout, self._school, self._now = layout, layout.school, now
        first, self._last = _term_of(self._school)
        offsets = _days_from_monday(self._school.days)
        self._weeks = (max(offsets) - min(offsets)) // 7 + 1 if offsets else 1
        today = first or now.date()
        monday = today - dt.timedelta(today.weekday())
        if offsets and offsets[0] > today.weekday() and offsets[-1] > 6:
            monday -= dt.timedelta(7)  # This week began on the Saturday or Sunday before.
        self._dates = [monday + dt.timedelta(offset) for offset in offsets]
        if first:
            cycle = dt.timedelta(weeks=self._weeks)
            self._dates = [date + cycle if date < first else date for date in self._dates]

    def calendar(self, kind: str, name: str, lessons: Iterable[int]) -> bytes:
        from icalendar import Calendar, Event

        calendar = Calendar()
        calendar.add("prodid", "-//Overnight//Timetable//EN")
        calendar.add("version", "2.0")
        calendar.add("x-wr-calname", tidy(" · ".join(filter(None, (name, self._school.name)))))
        for lesson in lessons:
            if lesson in self._layout.spans:
                event = Event()
                for key, value in self._properties(lesson, f"{kind}/{name}").items():
                    event.add(key, value)
                calendar.add_component(event)
        written: bytes = calendar.to_ical()
        return written

    def _properties(self, index: int, owner: str) -> dict[str, object]:
        school, span = self._school, self._layout.spans[index]
        lesson, room = school.lessons[index], self._layout.timetable[index].room
        first, last = school.timeslots[span[0]], school.timeslots[span[-1]]
        midnight = dt.datetime.combine(self._dates[first.day], dt.time())
        repeat: dict[str, object] = {"freq": "weekly", "interval": self._weeks}
        if self._last:
            repeat["until"] = dt.datetime.combine(self._last, dt.time(23, 59, 59))
        groups = ", ".join(school.groups[group].name for group in lesson.groups)
        properties = {
            # The same from one solve to the next, so that a new import moves the old events.
            "uid": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{school.name}/{owner}/{lesson.id}")),
            "dtstamp": self._now.astimezone(dt.UTC),
            "dtstart": midnight + dt.timedelta(seconds=first.start),
            "dtend": midnight + dt.timedelta(seconds=last.end),
            "rrule": repeat,
            "summary": tidy(f"{lesson.subject} ({groups})" if groups else lesson.subject),
            "description": tidy(", ".join(school.teachers[t] for t in lesson.teachers)),
            "location": "" if room is None else tidy(school.rooms[room].name),
        }
        return {key: value for key, value in properties.items() if value}


def _days_from_monday(days: Iterable[str]) -> list[int]:
    """English names fall on their weekdays. Others fill weeks of five, six or seven in order."""
    names = [weekday(day) for day in days]
    if None in names:
        count = len(names)
        week = next((n for n in (5, 6) if count > 7 and count % n == 0), 7)
        return [day // week * 7 + day % week for day in range(count)]
    offsets: list[int] = []
    for name in names:
        after = offsets[-1] + 1 if offsets else 0
        offsets.append(after + (WEEKDAYS.index(str(name)) - after) % 7)
    return offsets


def _file_name(kind: str, name: str, taken: set[str]) -> str:
    """Letters, digits and hyphens only, and distinct even where a disk ignores letter case."""
    words = re.sub(r"[\W_]+", "-", tidy(name)).strip("-")
    stem = f"{kind}-{words.encode()[:_NAME_BYTES].decode(errors='ignore')}".rstrip("-")
    unique, copy = stem, 1
    while unique.casefold() in taken:
        unique = f"{stem}-{(copy := copy + 1)}"
    taken.add(unique.casefold())
    return f"{unique}.ics"
