"""Spreadsheets as people type them."""

import datetime as dt

import pytest

from tests.support.spreadsheets import (
    CLEAN,
    EXPECTED,
    LESSONS,
    faults_in,
    lessons_of,
    rules_of,
    school_from,
    times_of,
    xlsx,
)


def csv_of(*rows):
    return "Subject|Teacher|Group|Per week\n" + "".join(f"Art|{row}|1\n" for row in rows)


def test_four_columns_get_a_stated_week_no_rooms_and_a_schools_defaults():
    school = school_from(CLEAN)
    assert lessons_of(school) == EXPECTED
    assert (len(school.timeslots), school.when(0), school.rooms) == (40, "Monday 08:30", [])
    assert "Monday to Friday, with 8 periods" in school.origin["remarks"][0]
    soft = {rule.name for rule in school.rules if not rule.hard}
    assert soft == {"Min days between", "Max gaps per day", "Start early"} | {
        "Even days",
        "Even weeks",
        "Min free periods",
    }


@pytest.mark.parametrize(
    ("cells", "teachers"),
    [
        (["Ms Okafor", "ms. okafor", "MS OKAFOR"], ["Ms Okafor"]),
        (["Ada; Bo", "Ada & Cy", "Bo/Di", "Cy and Ed"], ["Ada", "Bo", "Cy", "Di", "Ed"]),
        (['"Ada\nBo"'], ["Ada", "Bo"]),
        (["Ada", "Cy", "Ada, Bo"], ["Ada", "Cy", "Bo"]),
        (
            ["Okafor, Ada", "Okafor, Bo", "Lind, Cy; Okafor, Bo"],
            ["Okafor, Ada", "Okafor, Bo", "Lind, Cy"],
        ),
        (["Ada", "Bo", "Okafor, A."], ["Ada", "Bo", "Okafor, A."]),
        (["-"], []),
    ],
)
def test_teachers_in_a_cell(cells, teachers):
    assert school_from(csv_of(*(f"{cell}|7A" for cell in cells))).teachers == teachers


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        (["7A", "7 a", "07A"], ["7A", "07A"]),
        (["1.11", "11.1", "7/1"], ["1.11", "11.1", "7/1"]),
        (["7A+7B", "7C, 7D", "Arts and Crafts"], ["7A", "7B", "7C", "7D", "Arts and Crafts"]),
        (["7A", "7B", "7A/7B"], ["7A", "7B"]),
    ],
)
def test_groups_in_a_cell(cells, groups):
    school = school_from(csv_of(*(f"Ada|{cell}" for cell in cells)))
    assert [group.name for group in school.groups] == groups


def share_pupils(school, first, second):
    return bool(set(school.lessons[first].parts) & set(school.lessons[second].parts))


def test_subgroups_are_told_by_name_and_the_result_says_so():
    school = school_from(csv_of("Ada|7A", "Bo|7A Set 1", "Cy|7A Set 2"))
    assert [share_pupils(school, *pair) for pair in ((0, 1), (0, 2), (1, 2))] == [True, True, False]
    assert any("7A into 7A Set 1 and 7A Set 2" in text for text in school.origin["remarks"])


def test_two_ways_of_dividing_a_class_share_pupils():
    groups = "Group|Subgroups\n7A|French; German\n7A|Girls; Boys"
    school = school_from(xlsx(Lessons=csv_of("A|French", "B|German", "C|Boys"), Groups=groups))
    assert [share_pupils(school, *pair) for pair in ((0, 1), (0, 2), (1, 2))] == [False, True, True]


@pytest.mark.parametrize(
    ("day", "start", "end"),
    [
        ("Mon", "8:30", "14:00"),
        ("monday", "8.30", "2 pm"),
        ("MO", 8.3, 14),
        ("Mon.", dt.time(8, 30), dt.time(14)),
        ("Mondays", 8.5 / 24, "2:00"),
        ("Monday", "0830", "14h00"),
        ("Monday", "8:30 \N{EN DASH} 14:00", ""),
    ],
)
def test_days_and_times_in_any_spelling(day, start, end):
    school = school_from(xlsx(Lessons=LESSONS, Bells=[["Day", "Start", "End"], [day, start, end]]))
    assert (times_of(school), school.timeslots[0].end) == (["Monday 08:30"], 14 * 3600)


def test_a_bell_schedule_with_a_break_row_and_a_twelve_hour_clock():
    bells = "Period|Start|End\n1|11:00|11:50\nBreak|11:50|12:00\n"
    bells += "2|12:00|12:50\n3|12:55|1:45\n4|1:50|2:40"
    school = school_from(xlsx(Lessons=LESSONS, Periods=bells))
    monday = [(slot.start // 60, slot.break_after) for slot in school.timeslots[:4]]
    assert monday == [(660, True), (720, False), (775, False), (830, True)]
    assert len(school.timeslots) == 20


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["Sun-Thu"], ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday"]),
        (["Wed", "Mon"], ["Monday", "Tuesday", "Wednesday"]),
        (["Mo", "Di", "Mi", "Do", "Fr"], ["Mo", "Di", "Mi", "Do", "Fr"]),
    ],
)
def test_the_weeks_days(cells, days):
    slots = "Day|Start|End\n" + "\n".join(f"{cell}|8:00|9:00" for cell in cells)
    assert school_from(xlsx(Lessons=LESSONS, Timeslots=slots)).days == days


@pytest.mark.parametrize(
    ("sheet", "closed"),
    [
        ("Teacher|Day|From|To\nms okafor|Tue|9:00|9:30", ["Tuesday 08:30", "Tuesday 09:20"]),
        ("Who|Day|From\nMs Okafor|Mon, Wed|3:15", ["Monday 15:15", "Wednesday 15:15"]),
        ("Teacher|Day|Start\nMs Okafor|Mon|9:20", ["Monday 09:20"]),
        ("Name|Day|Period\nMs Okafor|Fri|7-8", ["Friday 14:25", "Friday 15:15"]),
        ("Teacher|When\nMs Okafor|Mon P1, Tue after 15:15", ["Monday 08:30", "Tuesday 15:15"]),
    ],
)
def test_unavailable_times(sheet, closed):
    school = school_from(xlsx(Lessons=LESSONS, **{"Teacher unavailability": sheet}))
    (rule,) = rules_of(school, "Unavailable times")
    assert (rule.hard, rule.teachers, times_of(school, rule.timeslots)) == (True, (0,), closed)


def test_what_stands_beside_per_week_is_a_demand():
    school = school_from(
        "Subject,Teacher,Group,Per week,Day,Start,Room\n"
        "Assembly,Ada,7A,1,mon,8.30,\nCraft,Bo,7A,2,Thu-Fri,,Design & Technology\n"
    )
    assert (school.lessons[0].pinned, school.given[0].start) == (True, 0)
    assert [lesson.needs_room for lesson in school.lessons] == ["no", "yes", "yes"]
    assert [room.name for room in school.rooms] == ["Design & Technology"]
    assert rules_of(school, "Allowed rooms")[0].lessons == [1, 2]
    assert rules_of(school, "Allowed starts")[0].timeslots == set(range(24, 40))


def test_a_default_gives_way_only_to_a_row_that_replaces_it():
    def spread_and_gaps(rows):
        rules = f"Rule|Weight|Limit|Teachers|Groups|Subjects\n{rows}"
        school = school_from(xlsx(Lessons=LESSONS, Rules=rules))
        kinds = ("Min days between", "Max gaps per day")
        return [[rule.weight for rule in rules_of(school, kind)] for kind in kinds]

    assert spread_and_gaps("min days between|3|2|||Art\nMax gaps per day|1|2|all") == [
        [3, 20],
        [1, 20],
    ]
    assert spread_and_gaps("Min days between|hard\nMax gaps per day|off|||all") == [[None], [3]]
    assert spread_and_gaps("Min days between|7||||all except Art") == [[7], [20, 3]]


def test_same_start_pairs_off_the_lessons_of_two_rows():
    lessons = "Subject|Teacher|Group|Per week|Lesson ID\nFrench|A|X|2|F\nGerman|B|Y|2|G"
    school = school_from(xlsx(Lessons=lessons, Rules="Rule|Lessons\nSame start|F; G"))
    assert [rule.lessons for rule in rules_of(school, "Same start")] == [[0, 2], [1, 3]]


def test_every_fault_is_named_at_once_with_its_cell_and_the_nearest_name():
    book = xlsx(
        Lessons="Subject|Teacher|Group|Per week|Room|Pined\n"
        "Maths|Ms Okafr|7A|four|Lba\nArt||7A|#REF!",
        Timeslots="Day|Start|End\nMon|8:30|9:30\nTeusday|8:30|9:30\nMon|9:00|25:00\nMon|9:15|10:00",
        Teachers="Teacher\nMs Okafor",
        Rooms="Room|Capacity\nLab|lots",
        Unavailable="Teacher|Day\nOkafor|Mon\nMs Okafor|Sat",
        Rules="Rule|Limit|Rooms|Groups\nMax period per day|4\nMax days per week\n"
        "Start early||Lab|7A",
    )
    found = dict(fault.split(": ", 1) for fault in faults_in(book))
    expected = {
        "sheet 'Lessons', cell F1": "did you mean 'Pinned'?",
        "sheet 'Lessons', cell B2": "did you mean 'Ms Okafor'?",
        "sheet 'Lessons', cell D2": "'four' is not a number of periods",
        "sheet 'Lessons', cell E2": "did you mean 'Lab'?",
        "sheet 'Lessons', cell B3": "'Teacher' is empty",
        "sheet 'Lessons', cell D3": "holds the error #REF!",
        "sheet 'Timeslots', cell A3": "did you mean 'Tuesday'?",
        "sheet 'Timeslots', cell C4": "'25:00' is not a time",
        "sheet 'Timeslots', cell B5": "overlaps 08:30 to 09:30 in row 2",
        "sheet 'Rooms', cell B2": "'lots' is not a number",
        "sheet 'Unavailable', cell A2": "did you mean 'Ms Okafor'?",
        "sheet 'Unavailable', cell B3": "the week has no Saturday",
        "sheet 'Rules', cell A2": "did you mean 'Max periods per day'?",
        "sheet 'Rules', cell B3": "needs a number",
        "sheet 'Rules', cell C4": "'Start early' has no use for it",
    }
    assert {place: expected.get(place, "?") in cause for place, cause in found.items()} == (
        dict.fromkeys(expected, True)
    )


def test_what_is_not_read_is_said():
    lessons = LESSONS + "Year 8\nMaths|Ms Okafr|8A|1"
    book = xlsx(Sheet1=lessons, Wishes="Ada|no Fridays", Rooms="Room|Shut on\nLab|Mon")
    said = " ".join(school_from(book).origin["remarks"])
    assert "the sheet 'Wishes' and the column 'Shut on' on 'Rooms'" in said
    assert "row 4 of sheet 'Sheet1'" in said
    assert "'Ms Okafor' and 'Ms Okafr' were taken as two teachers" in said


def test_limits_and_home_rooms_beside_a_teacher():
    teachers = "Name|Max per day|Max days per week|Home room\nMs Okafor|4||lab\nMr Müller||3"
    school = school_from(xlsx(Lessons=LESSONS, Staff=teachers, Rooms="Rooms\n\nRoom\nHall\nLab"))
    home, periods, days, *_ = (r for r in school.rules if r.takes("teachers") and r.teachers)
    assert (home.name, home.weight, home.teachers, home.rooms) == ("Home rooms", 5, (0,), (1,))
    assert [(r.name, r.weight, r.teachers, r.limit) for r in (periods, days)] == [
        ("Max periods per day", None, (0,), 4),
        ("Max days per week", None, (1,), 3),
    ]
