"""An iCalendar file for each teacher and group."""

import datetime as dt
import re

import pytest
from icalendar import Calendar

from overnight.models.timetable import formats
from overnight.models.timetable.ical import calendars
from overnight.models.timetable.reading import read_school
from overnight.models.timetable.school import Placement
from overnight.models.timetable.solutions import solution_of
from tests.support.spreadsheets import school_from, xlsx

LESSONS = "Subject|Teacher|Group|Per week|Room\nArt|Ada; Bo|7A|2+1|Studio"
WEDNESDAY = dt.datetime(2027, 9, 1, 12, tzinfo=dt.UTC)


def events(data):
    return Calendar.from_ical(data).walk("VEVENT")


def test_each_lesson_repeats_weekly_through_the_term():
    school = school_from(xlsx(Lessons=LESSONS, School="First day|Last day\n2027-09-08|2027-12-17"))
    files = calendars(school, [Placement(0, 0), Placement(16, 0)], WEDNESDAY)
    assert list(files) == ["teacher-Ada.ics", "teacher-Bo.ics", "group-7A.ics"]
    double, single = events(files["group-7A.ics"])
    assert (double.start, double.end) == (
        dt.datetime(2027, 9, 13, 8, 30),
        dt.datetime(2027, 9, 13, 10, 5),
    )
    assert single.start == dt.datetime(2027, 9, 8, 8, 30)
    assert double["rrule"].to_ical() == b"FREQ=WEEKLY;UNTIL=20271217T235959;INTERVAL=1"
    texts = [double[key] for key in ("summary", "description", "location")]
    assert texts == ["Art (7A)", "Ada, Bo", "Studio"]


def test_an_event_keeps_its_uid_when_it_moves_and_an_unplaced_lesson_has_none():
    school = school_from(xlsx(Lessons=LESSONS))
    before, after = (
        events(calendars(school, [Placement(start, 0), Placement()], WEDNESDAY)["teacher-Bo.ics"])
        for start in (0, 8)
    )
    assert [event["uid"] for event in before] == [after[0]["uid"]]


@pytest.mark.parametrize(
    ("days", "dates", "weeks"),
    [
        (["Sunday", "Monday"], [29, 30], 1),
        (["Lunes", "Martes"], [30, 31], 1),
        ([f"Day {n}" for n in range(10)], [30, 10], 2),
    ],
)
def test_a_schools_own_days_fall_on_dates(days, dates, weeks):
    slots = "Day|Start|End\n" + "\n".join(f"{day}|8:00|9:00" for day in days)
    school = school_from(xlsx(Lessons=LESSONS, Timeslots=slots))
    timetable = [Placement(0, 0), Placement(len(days) - 1, 0)]
    found = events(calendars(school, timetable, WEDNESDAY)["group-7A.ics"])
    assert [event.start.day for event in found] == dates
    assert found[0]["rrule"]["interval"] == [weeks]


def test_names_stay_safe_as_file_names_and_as_text():
    names = ["../../x", "X", "x", "", "a\0b\\c:", "語" * 300, "A\r\nEND:VEVENT"]
    document = school_from(xlsx(Lessons=LESSONS)).document
    lesson = document["lessons"][0] | {"teachers": names, "subject": names[-1]}
    school = read_school(document | {"lessons": [lesson], "rules": []})
    files = formats.WRITERS["ics"](school, solution_of(school, [Placement(0, 0)]))
    assert len({name.casefold() for name in files}) == len(names) + 1
    for name, data in files.items():
        assert re.fullmatch(r"(teacher|group)[\w-]*\.ics", name)
        assert len(name.encode()) < 255
        assert data.splitlines().count(b"END:VEVENT") == 1
