"""An iCalendar file for each teacher and group. dateutil, which wrote none of it, expands them."""

import datetime as dt
import io
import re

import pytest
from dateutil import rrule, tz
from icalendar import Calendar

import overnight
from overnight.models.timetable import configure, timetable
from overnight.models.timetable.formats import registry
from overnight.models.timetable.formats.ical import calendars
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.formats.json.solutions import solution_of
from overnight.models.timetable.formats.remarks import remarks
from overnight.models.timetable.school import Placement
from tests.support.spreadsheets import cells, faults_in, school_from, xlsx
from tests.timetable.schools import NO_HABITS, document, lesson

LESSONS = "Subject|Teacher|Group|Per week|Room\nArt|Ada; Bo|7A|2+1|Studio"
WEDNESDAY = dt.datetime(2027, 9, 1, 12, tzinfo=dt.UTC)
FORTNIGHT = ["Mon A", "Mon B", "Thu A", "Thu B"]
OCTOBER = {"firstDay": "2027-10-06", "lastDay": "2027-11-09"}
HALF_TERM = ["2027-10-18..2027-10-22"]


def events(data):
    return Calendar.from_ical(data).walk("VEVENT")


def starts(data):
    """Each event's first occurrences, by its summary, from the file's own text and time zone."""
    text = data.decode().replace("\r\n ", "")
    zones = tz.tzical(io.StringIO(text)) if "VTIMEZONE" in text else None
    found = {}
    for event in re.findall("BEGIN:VEVENT(.*?)END:VEVENT", text, re.DOTALL):
        lines = [x for x in event.split("\r\n") if x.startswith(("DTSTART", "RRULE", "EXDATE"))]
        moments = rrule.rrulestr("\n".join(lines), forceset=True, tzids=zones and zones.get)
        found[re.search(r"SUMMARY:(.*) \(", event)[1]] = list(moments[:40])
    return found


def school_with(days, calendar, **params):
    """A lesson at 08:00 on each day, with the day's name as its subject."""
    slots = [{"id": d, "dayOfWeek": d, "startTime": "8:00", "endTime": "9:00"} for d in days]
    lessons = [lesson(day, subject=day) for day in days]
    school = read_school(document(lessons, NO_HABITS, slots, days=days, calendar=calendar))
    return configure(school, timetable.read_params(params))


def dates(days, calendar, **params):
    school = school_with(days, calendar, **params)
    found = starts(calendars(school, school.given, WEDNESDAY)["group-7A.ics"])
    return [" ".join(f"{start:%d.%m}" for start in found.get(day, ())) for day in days]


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
    assert double["rrule"].to_ical() == b"FREQ=WEEKLY;UNTIL=20271213T235959;INTERVAL=1"
    texts = [double[key] for key in ("summary", "description", "location")]
    assert texts == ["Art (7A)", "Ada, Bo", "Studio"]


@pytest.mark.parametrize(
    ("days", "first"),
    [
        (["Sunday", "Monday"], ["29.08", "30.08"]),
        (["Viernes", "Miércoles", "Lunes"], ["03.09", "01.09", "30.08"]),
        (["Mo", "Di", "Do"], ["30.08", "31.08", "02.09"]),
    ],
)
def test_with_no_term_weekdays_in_any_language_repeat_from_this_week_on(days, first):
    found = [text.split() for text in dates(days, {})]
    assert [(its[0], len(its)) for its in found] == [(day, 40) for day in first]


@pytest.mark.parametrize(
    ("more", "mondays", "thursdays"),
    [
        ({}, ["18.10 01.11", "11.10 25.10 08.11"], ["07.10 21.10 04.11", "14.10 28.10"]),
        (
            {"startsWith": "week b", "holidays": [{"from": "2027-10-21"}]},
            ["11.10 25.10 08.11", "18.10 01.11"],
            ["14.10 28.10", "07.10 04.11"],
        ),
        (
            {"holidays": HALF_TERM, "holidayWeeks": "counted"},
            ["01.11", "11.10 25.10 08.11"],
            ["07.10 04.11", "14.10 28.10"],
        ),
        (
            {"holidays": HALF_TERM, "holidayWeeks": "skipped"},
            ["25.10 08.11", "11.10 01.11"],
            ["07.10 28.10", "14.10 04.11"],
        ),
    ],
)
def test_the_weeks_of_a_fortnight_take_turns(more, mondays, thursdays):
    assert dates(FORTNIGHT, OCTOBER | more) == mondays + thursdays


def test_a_fortnight_with_no_last_day_goes_on_every_other_week():
    assert dates(FORTNIGHT, {"firstDay": "2027-10-09"})[1].startswith("18.10 01.11 15.11 29.11")


def test_a_rotation_skips_weekends_and_holidays_and_the_result_says_so():
    days = ["Day 1", "Day 2", "Day 3"]
    term = {"firstDay": "2027-10-07", "lastDay": "2027-10-26"}
    params = {"holidays": "2027-10-11, 2027-10-18 to 2027-10-22", "starts_with": 2}
    assert dates(days, term, **params) == ["12.10 15.10", "07.10 13.10 25.10", "08.10 14.10 26.10"]
    school = school_with(days, term, **params)
    assert "Thursday 2027-10-07 is Day 2, and the days rotate" in remarks(school, school.given)[1]


def test_days_with_any_names_rotate_once_the_school_days_are_given():
    term = {"firstDay": "2027-10-07", "lastDay": "2027-10-11", "schoolDays": "Mon-Sat"}
    assert dates(["Red", "Blue"], term) == ["07.10 09.10", "08.10 11.10"]


@pytest.mark.parametrize(
    ("zone", "hours"),
    [
        ("europe/madrid", [6, 6, 6, 7, 7]),
        ("America/New York", [12, 12, 12, 12, 13]),
        ("UTC", [8] * 5),
    ],
)
def test_lessons_keep_the_schools_hours_when_its_clocks_change(zone, hours):
    school = school_with(
        ["Monday"], OCTOBER | {"lastDay": "2027-11-15"}, time_zone=zone, holidays="2027-11-15"
    )
    data = calendars(school, school.given, WEDNESDAY)["teacher-Ada.ics"]
    assert [start.astimezone(dt.UTC).hour for start in starts(data)["Monday"]] == hours
    assert re.search(rb"UNTIL=\d{8}T\d{6}Z", data)
    assert all(len(line) <= 75 and b"\n" not in line for line in data.split(b"\r\n"))


def test_a_holiday_is_left_out_in_the_schools_time_zone():
    found = dates(["Monday"], OCTOBER, time_zone="Pacific/Auckland", holidays="2027-10-25")
    assert found == ["11.10 18.10 01.11 08.11"]


@pytest.mark.parametrize(
    ("days", "calendar", "words"),
    [
        (FORTNIGHT, {}, "--param first_day=2027-01-04; or 'First day' on the School sheet"),
        (["Day 1", "Day 2"], {"firstDay": "2027-10-06"}, "calendar.lastDay"),
        (FORTNIGHT, OCTOBER | {"holidays": HALF_TERM}, "week of 2027-10-25 could be either"),
        (FORTNIGHT, OCTOBER | {"startsWith": "C"}, "choose from A or B"),
        (["Red", "Blue"], OCTOBER, "on which weekdays Red and Blue fall"),
        (["Monday"], {"firstDay": "04/10/2027"}, "calendar.firstDay: '04/10/2027' is not a date"),
        (["Monday"], {"timeZone": "Lisbon"}, "did you mean 'Europe/Lisbon'"),
        (["Monday"], {"timezone": "UTC"}, "calendar.timezone: there is no such field"),
        (["Monday"], {"firstDay": "2027-10-06", "lastDay": "2027-10-08"}, "no school day"),
    ],
)
def test_dates_that_are_not_certain_are_asked_for(days, calendar, words):
    school = school_with(days, calendar)
    with pytest.raises(overnight.BadInput, match=re.escape(words)):
        registry.CHECK_WRITABLE["ics"](school)


def test_a_second_import_moves_an_event_though_its_row_has_changed():
    before = school_from(xlsx(Lessons=LESSONS))
    after = school_from(xlsx(Lessons=LESSONS.replace("\n", "\nPE|Cy|7B|1|Hall\n")))
    later = WEDNESDAY + dt.timedelta(seconds=1)
    [old] = events(calendars(before, [Placement(0, 0), Placement()], WEDNESDAY)["teacher-Bo.ics"])
    files = calendars(after, [Placement(), Placement(8, 0), Placement(0, 0)], later)
    new, other = events(files["teacher-Bo.ics"])
    assert old["uid"] == new["uid"] != other["uid"]
    assert old["sequence"] < new["sequence"] < 2**31
    assert "teacher-Cy.ics" not in files


def test_the_dates_in_a_stored_spreadsheets_origin_still_count():
    school = read_school(document([lesson("mon1")], origin={"format": "xlsx"} | OCTOBER))
    assert len(starts(calendars(school, school.given, WEDNESDAY)["group-7A.ics"])["Maths"]) == 5


def test_names_stay_safe_as_file_names_and_as_text():
    names = ["../../x", "X", "x", "", "a\0b\\c:", "語" * 300, "A\r\nEND:VEVENT"]
    document = school_from(xlsx(Lessons=LESSONS)).document
    lesson = document["lessons"][0] | {"teachers": names, "subject": names[-1]}
    school = read_school(document | {"lessons": [lesson], "rules": []})
    files = registry.WRITERS["ics"](school, solution_of(school, [Placement(0, 0)]))
    assert len({name.casefold() for name in files}) == len(names) + 1
    for name, data in files.items():
        assert re.fullmatch(r"(teacher|group)[\w-]*\.ics", name)
        assert len(name.encode()) < 255
        assert data.splitlines().count(b"END:VEVENT") == 1


def test_a_workbook_gives_its_term_and_holidays_and_gets_them_back():
    about = "First day|Last day|Timezone|Starts with\n2027-10-06|2027-11-09|asia/tokyo|B"
    holidays = "Holiday|From|To\nAutumn|2027-10-18|2027-10-22\nSports day|2027-11-01"
    school = school_from(xlsx(Lessons=LESSONS, School=about, Holidays=holidays))
    again = school_from(registry.WRITERS["xlsx"](school, school.document), "renamed.xlsx")
    assert (
        again.calendar
        == school.calendar
        == OCTOBER
        | {
            "timeZone": "Asia/Tokyo",
            "startsWith": "B",
            "holidays": [
                {"from": "2027-10-18", "to": "2027-10-22", "name": "Autumn"},
                {"from": "2027-11-01", "to": "2027-11-01", "name": "Sports day"},
            ],
        }
    )


def test_a_renamed_file_keeps_its_uids():
    def uids(school):
        files = calendars(school, [Placement(0, 0), Placement(8, 0)], WEDNESDAY)
        return [event["uid"] for event in events(files["group-7A.ics"])]

    school = school_from(xlsx(Lessons=LESSONS))
    assert uids(school) == uids(
        school_from(registry.WRITERS["xlsx"](school, school.document), "v2.xlsx")
    )


@pytest.mark.parametrize(
    ("sheets", "fault"),
    [
        ({"School": "Time zone\nMars"}, "sheet 'School', cell A2: there is no time zone 'Mars'"),
        ({"School": "First day\n2027-01-04\n2027-04-19"}, "row 3: this sheet has one row"),
        ({"Holidays": "From|To\n2027-02-19|2027-02-15"}, "cell B2: it ends on 2027-02-15"),
        ({"Holidays": "From\n1/2/2027"}, "cell A2: '1/2/2027' is not a date"),
    ],
)
def test_a_faulty_term_is_refused_at_its_cell(sheets, fault):
    [found] = faults_in(xlsx(Lessons=LESSONS, **sheets))
    assert fault in found


def test_teachers_holidays_do_not_close_the_school():
    school = school_from(xlsx(Lessons=LESSONS, Holidays="Teacher|From\nAda|2027-02-15"))
    assert not school.calendar
    assert "the sheet 'Holidays'" in " ".join(school.reader_remarks)
    written = cells(registry.WRITERS["xlsx"](school, school.document))
    assert ["Ada", "2027-02-15"] in written["Holidays (2)"]
