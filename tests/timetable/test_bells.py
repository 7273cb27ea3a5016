"""Bell times on a twelve-hour clock, wherever they can be typed."""

import datetime as dt

import pytest

import overnight
from overnight.models.timetable.formats import registry
from overnight.models.timetable.formats.fet.reader import read_fet
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.formats.json.solutions import solution_of
from overnight.models.words import clock
from tests.support.spreadsheets import LESSONS, faults_in, rules_of, school_from, times_of, xlsx
from tests.timetable.fet_files import activity, fet_file
from tests.timetable.schools import document, lesson

LONG = "7:00-7:45, 9:00-9:45, 5:30-6:15, 6:20-7:05"
DAWN = [f"{hour}:30-{hour + 1}:15" for hour in range(5, 12)]
DAYS = {
    "1:00-1:45, 1:50-2:35": "13:00-13:45 13:50-14:35",
    "12:10-12:55, 1:00-1:45": "12:10-12:55 13:00-13:45",
    "5:30-6:15, 6:20-7:05, 7:10-7:55": "17:30-18:15 18:20-19:05 19:10-19:55",
    "1:00-1:45, 8:00-8:45, 11:00-11:45": "08:00-08:45 11:00-11:45 13:00-13:45",
    "6:00-6:45, 6:50-7:35": "06:00-06:45 06:50-07:35",
    "17:00-18:00, 6:00-6:45": "06:00-06:45 17:00-18:00",
    LONG: "07:00-07:45 09:00-09:45 17:30-18:15 18:20-19:05",
    "7:00-7:45 pm": "19:00-19:45",
    "4:00 am-4:45, 4:50-5:35": "04:00-04:45 04:50-05:35",
    "1:00-1:45 am": "01:00-01:45",
    ", ".join(DAWN): " ".join(f"{hour:02}:30-{hour + 1:02}:15" for hour in range(5, 12)),
}


def hours(school):
    monday = (school.timeslots[index] for index in school.day_slots[0])
    return " ".join(f"{clock(period.start)}-{clock(period.end)}" for period in monday)


@pytest.mark.parametrize(("typed", "meant"), DAYS.items())
def test_a_sheet_and_a_cell_give_the_day_that_was_meant(typed, meant):
    spans = typed.split(", ")
    sheet = [["Start", "End"], *(span.split("-") for span in spans)]
    cell = f"Subject|Teacher|Group|Per week|Bell times\nArt|Ada|7A|1|{typed}"
    assert hours(school_from(xlsx(Lessons=LESSONS, Timeslots=sheet))) == meant
    assert hours(school_from(cell)) == meant


def as_lessons(typed):
    rows = [f"Art|Ada|7A|Mon|{span.replace('-', '|')}" for span in reversed(typed.split(", "))]
    return "\n".join(["Subject|Teacher|Group|Day|Start|End", *rows])


@pytest.mark.parametrize("typed", [typed for typed in DAYS if typed != LONG])
def test_the_lessons_own_rows_make_the_same_day(typed):
    school = school_from(as_lessons(typed))
    assert hours(school) == DAYS[typed]
    assert len({placement.start for placement in school.given}) == len(school.lessons)


def test_rows_in_no_order_cannot_tell_dawn_from_dusk():
    assert "write 06:20 am or 18:20" in faults_in(as_lessons(LONG))[0]


def test_time_cells_and_closed_times_follow_the_afternoon():
    bells = [["Start", "End"], [dt.time(5, 30), dt.time(6, 15)], ["6:20", "7:05"], ["7:10", "7:55"]]
    away = "Teacher|Day|From|To\nMs Okafor|Mon|7:10|7:55"
    school = school_from(xlsx(Lessons=LESSONS, Timeslots=bells, Unavailable=away))
    assert times_of(school, rules_of(school, "Unavailable times")[0].timeslots) == ["Monday 19:10"]


def test_the_names_of_fets_hours_are_read_alike():
    data = fet_file([activity(1)], hours=2).replace(b"h0", b"1:00").replace(b"h1", b"1:50")
    assert (
        hours(read_school(read_fet(overnight.Source("a.fet", data)))) == "13:00-13:50 13:50-14:40"
    )


@pytest.mark.parametrize("form", ["xlsx", "csv"])
def test_a_night_school_is_written_so_that_it_stays_one(form):
    night = [{"id": 1, "dayOfWeek": "Monday", "startTime": "01:00", "endTime": "02:00"}]
    school = read_school(document([lesson(1)], timeslots=night))
    again = school_from(registry.WRITERS[form](school, solution_of(school, school.given)))
    assert (hours(again), again.given[0].start) == ("01:00-02:00", 0)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("mornings", "is not a period"),
        ("Mon 8:00, 9:00", "is not a period"),
        ("Mon 8:00-9:00, 8:30-9:30", "overlaps 08:00 to 09:00"),
        ("Mon-Thu 8:00-9:00; Firday 8:00-9:00", "did you mean 'Friday'"),
    ],
)
def test_a_fault_in_the_bell_times_is_named_at_their_cell(typed, cause):
    (fault,) = faults_in(f"Subject|Teacher|Group|Per week|Bell times\nArt|Ada|7A|1|{typed}")
    assert fault.startswith("cell E2: ")
    assert cause in fault
