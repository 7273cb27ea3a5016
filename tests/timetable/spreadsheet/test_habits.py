"""What timetablers put in their sheets out of habit: breaks, ticks, merged cells and totals."""

import io

import pytest
import xlsxwriter

import overnight
from overnight.models.timetable.formats import registry
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.formats.json.solutions import solution_of
from overnight.models.timetable.formats.remarks import remarks
from overnight.models.timetable.school import Placement
from tests.support.spreadsheets import faults_in, rules_of, school_from, table, times_of, xlsx

HEADER = "Subject|Teacher|Group|Per week"
ONE = f"{HEADER}\nLatin|Iqbal|5C|2"


def said(school):
    return " ".join(remarks(school, school.given))


def bells(names):
    rows = (f"Mon|{name}|{8 + n}:00|{9 + n}:00" for n, name in enumerate(names.split(",")))
    return "\n".join(["Day|Name|Start|End", *rows])


def closed(school, kind="Unavailable times"):
    return [times_of(school, rule.timeslots) for rule in rules_of(school, kind)]


@pytest.mark.parametrize(
    ("names", "hours"),
    [
        ("Tutor time,1,2,Récré,3", [9, 10, 12]),
        ("1. Stunde,1. Pause,2. Stunde,2. Pause,3. Stunde", [8, 10, 12]),
        ("P1,Pauze 1,P2,P3", [8, 10, 11]),
        ("I,II,Перемена,III", [8, 9, 11]),
        ("第1节,午休,第2节", [8, 10]),
        ("Block A,Advisory,Block B", [8, 10]),
        (",Rast,,", [8, 10, 11]),
        ("1,,2", [8, 10]),
    ],
)
def test_a_row_outside_the_numbering_is_a_break(names, hours):
    school = school_from(xlsx(Lessons=ONE, Timeslots=bells(names)))
    assert [slot.start // 3600 for slot in school.timeslots] == hours
    assert any(slot.break_after for slot in school.timeslots[:-1])
    assert "Taken as breaks" in said(school)


@pytest.mark.parametrize(
    "names",
    ["First,Second,Third", "1st,2nd,3rd,4th", "Morning 1,Morning 2,Evening 1,Evening 2", "1,2,"],
)
def test_periods_may_have_names_of_any_one_kind(names):
    school = school_from(xlsx(Lessons=ONE, Timeslots=bells(names)))
    assert len(school.timeslots) == names.count(",") + 1


@pytest.mark.parametrize("start", ["Chapel", "8:00"])
def test_a_lesson_in_a_break_is_told_how_to_have_it(start):
    lessons, times = f"{HEADER}|Day|Start\nHymns|Iqbal|5C|1|Mon|{start}", bells("Chapel,1,2")
    assert "'Break after'" in faults_in(xlsx(Lessons=lessons, Timeslots=times))[0]
    times = times.replace("End", "End|Break after").replace("8:00|9:00", "8:00|9:00|no")
    assert school_from(xlsx(Lessons=lessons, Timeslots=times)).given[0].start == 0


def test_a_break_may_be_listed_after_the_periods():
    times = "Name|Start|End\n1|8:00|8:45\n2|8:55|9:40\n3|9:40|10:25\nBreak|8:45|8:55"
    school = school_from(xlsx(Lessons=ONE, Timeslots=times))
    assert [slot.break_after for slot in school.timeslots[:3]] == [True, False, True]


def test_a_break_in_place_of_one_days_period_is_refused():
    times = "Day|Name|Start|End\n|1|8:00|8:45\n|2|8:45|9:30\nMon|Assembly|8:00|8:45"
    assert "use an Unavailable sheet" in faults_in(xlsx(Lessons=ONE, Timeslots=times))[0]


def test_a_numbered_period_that_says_lunch_is_named():
    school = school_from(xlsx(Lessons=ONE, Timeslots=bells("P1,P2 / Lunch,P3")))
    assert "not as periods: 'P2 / Lunch'" in said(school)


def test_a_dash_under_a_time_or_a_course_key_is_an_empty_cell():
    lessons = f"{HEADER}|Course key|Day|Start|Length\nLatin|Iqbal|5C|2|-|-|-|-\nArt|Vega|5C|1|-"
    away = "Teacher|Day|From|To\nIqbal|-|8:30|9:15\nVega|Mon|-|-"
    school = school_from(xlsx(Lessons=lessons, Unavailable=away))
    assert list(school.courses) == ["Latin (5C)", "Art (5C)"]
    assert list(map(len, closed(school))) == [5, 8]


def marked(struck=(), hidden=False, change=lambda sheet, look: None):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet, line = book.add_worksheet("Lessons"), book.add_format({"font_strikeout": True})
        for at, row in enumerate(table(f"{HEADER}|Note\nLatin|Iqbal|5C|2|old")):
            for column, cell in enumerate(row):
                sheet.write(at, column, cell, line if at and column in struck else None)
        sheet.set_row(1, options={"hidden": hidden})
        change(sheet, lambda **look: book.add_format(look))
    return file.getvalue()


def test_what_is_struck_through_is_refused_unless_it_is_the_users_own():
    for columns, cell in ((range(5), "A2"), ([1], "B2")):
        (fault,) = faults_in(marked(columns))
        assert f"cell {cell}: is struck through" in fault
    assert len(school_from(marked([4])).lessons) == 2


def test_a_name_that_is_struck_beside_another_and_a_formula_with_no_value_are_refused():
    def change(sheet, look):
        sheet.write_rich_string("B2", look(font_strikeout=True), "Lee", "\nKhan")
        sheet.write_formula("C2", "=E1")

    faults = " ".join(faults_in(marked(change=change)))
    assert "cell B2: is struck through" in faults
    assert "cell C2: a formula whose value was never saved" in faults


def test_looks_that_are_not_read_are_named():
    def change(sheet, look):
        sheet.write_comment("B2", "only on Tuesdays")
        sheet.write("C2", 5, look(num_format='0"C"'))
        sheet.conditional_format("A2:E2", {"type": "blanks", "format": look(font_strikeout=True)})

    remarks = said(school_from(marked(change=change)))
    assert "not kept in the result: sheet 'Lessons', cell B2" in remarks
    assert "a number format adds: sheet 'Lessons', cell C2" in remarks
    assert "conditional formatting strikes through" in remarks


def test_a_total_is_no_room_and_a_teacher_may_be_called_sum():
    rooms, teachers = "Room|Capacity\nA|20\nB|20\nTotal|40", "Teacher\nIqbal\nSum"
    school = school_from(xlsx(Lessons=ONE, Rooms=rooms, Teachers=teachers))
    assert ([room.name for room in school.rooms], "Sum" in school.teachers) == (["A", "B"], True)


def test_the_zero_of_a_formula_is_no_teacher_unless_they_are_numbered():
    [fault] = faults_in(xlsx(Lessons=f"{HEADER}\nArt|Iqbal|5C|1\nPE|0|5C|1"))
    assert "cell B3: '0' is what a formula gives for an empty cell" in fault
    assert len(school_from(xlsx(Lessons=f"{HEADER}\nArt|1|5C|1\nPE|0|5C|1")).teachers) == 2


def test_a_school_in_which_every_count_is_zero_is_refused():
    assert "every row has 0 a week" in faults_in(xlsx(Lessons=f"{HEADER}\nArt|Iqbal|5C|0"))[0]


def test_a_second_sheet_of_lessons_is_named():
    school = school_from(xlsx(Lessons=ONE, Year8=ONE))
    assert "The lessons on 'Year8' are not planned: only 'Lessons' is read." in said(school)


def test_a_hidden_row_counts_and_is_named():
    school = school_from(marked(hidden=True))
    assert len(school.lessons) == 2
    assert "although hidden: sheet 'Lessons', row 2" in said(school)


@pytest.mark.parametrize(("heading", "cell"), [("Hard?", "no"), ("Kind", "soft"), ("Active", "no")])
def test_a_column_of_ones_own_may_not_say_how_much_a_rule_counts(heading, cell):
    book = xlsx(Lessons=ONE, Rules=f"Rule|Limit|{heading}\nMax periods per day|1|{cell}")
    assert "write hard, off or a number under Weight" in faults_in(book)[0]
    source = overnight.Source("a.xlsx", book, {"columns": f"{heading}=-"})
    assert registry.READERS["xlsx"](source)["rules"][0]["note"] == cell


def blocks(*labels):
    rows = (f"S{n}|T{n}|5C|1|{label}" for n, label in enumerate(labels))
    return "\n".join([f"{HEADER}|Block", *rows])


def at_once(school):
    return [s for rule in rules_of(school, "Same start") for s in rule.lesson_sets]


@pytest.mark.parametrize("word", ["no", "N", "0", "FALSE", "none", "nein"])
def test_no_is_no_block(word):
    assert at_once(school_from(blocks(word, word, "A", "A"))) == [(2, 3)]


@pytest.mark.parametrize(
    "labels",
    [
        "yes,yes,",
        "x,x,",
        "Y,Y,N",
        "1,1,0",
        "TRUE,TRUE,",
        "ingen,ingen,A,A",
        "ja,ja,",
        "oui,oui,non,non",
    ],
)
def test_an_answer_is_no_label(labels):
    assert "leave it empty for no block" in faults_in(blocks(*labels.split(",")))[0]


@pytest.mark.parametrize("labels", ["X,X,Y,Y", "M,M,N,N", "1,1,2,2", "Arts,Arts,1,1,"])
def test_labels_that_look_like_answers(labels):
    assert at_once(school_from(blocks(*labels.split(",")))) == [(0, 1), (2, 3)]


def test_a_block_of_words_alone_is_spelt_out():
    assert "'ingen' was taken as a block, which runs S0 and S1" in said(
        school_from(blocks("ingen", "ingen", ""))
    )


def option(*counts):
    rows = (f"Drama|T{n}|5C|{count}|A" for n, count in enumerate(counts))
    return "\n".join([f"{HEADER}|Block", *rows, "Music|Vega|5C|3|A"])


def test_teachers_whose_periods_fill_a_block_take_turns():
    school = school_from(option(1, 2))
    assert at_once(school) == [(0, 3), (1, 4), (2, 5)]
    assert len({lesson.parts for lesson in school.lessons[:3]}) == 1
    assert "take turns" in said(school)
    placed = solution_of(school, [Placement(start, None) for start in (0, 8, 16) * 2])
    assert at_once(school_from(registry.WRITERS["xlsx"](school, placed))) == at_once(school)


def test_teachers_with_more_periods_than_the_block_have_sets():
    assert at_once(school_from(option(3, 2))) == [(0, 3, 5), (1, 4, 6), (2, 7)]
    assert at_once(school_from(option(3, 2, 1))) == [(0, 3, 6), (1, 4, 7), (2, 5, 8)]
    assert "Subgroup" in faults_in(option(2, 1, 2, 1))[0]


def merged(text, *ranges):
    file, rows = io.BytesIO(), table(text)
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
        for column, first, last in ranges:
            sheet.merge_range(first, column, last, column, rows[first][column])
    return file.getvalue()


@pytest.mark.parametrize(
    ("second", "columns", "teachers", "groups"),
    [("|Vega||", (0, 2, 3), 2, 1), ("||5D|", (0, 1, 3), 1, 2), ("|Vega|5D|", (0, 3), 2, 2)],
)
def test_a_merged_count_is_one_count(second, columns, teachers, groups):
    school = school_from(merged(f"{ONE}\n{second}", *((at, 1, 2) for at in columns)))
    assert [(len(x.teachers), len(x.groups)) for x in school.lessons] == [(teachers, groups)] * 2
    assert "rows 2 to 3" in said(school)


def test_one_count_for_two_subjects_needs_a_block():
    assert "differ in 'Subject'" in faults_in(merged(f"{ONE}\nGreek|Vega|5C|", (3, 1, 2)))[0]
    text = f"{HEADER}|Block\nLatin|Iqbal|5C|2|A\nGreek|Vega|5C||A"
    assert at_once(school_from(merged(text, (3, 1, 2)))) == [(0, 2), (1, 3)]


THREE = f"{ONE}\nGreek|Vega|5C|2+1\nArt|Vega|5C|4"


@pytest.mark.parametrize(
    "rows",
    [
        "Total|Vega|5C|9",
        "Totaal|||9",
        "||Yhteensä|6",
        "Total 5C|-|5C|9\nGesamt|||9",
        "Sum|-|-|300",
    ],
)
def test_totals_are_left_out(rows):
    school = school_from(f"{THREE}\n{rows}")
    assert len(school.lessons) == 8
    assert "holding no lesson: row 5" in said(school)


def test_a_total_counts_a_row_that_was_a_sum_by_chance():
    school = school_from(f"{ONE}\nArt|Vega|5C|2\nGreek|Vega|5C|4\nGreek|Vega|5D|1\nRazem|||9")
    assert len(school.lessons) == 9
    assert "the sum" not in said(school)


def test_a_sum_that_may_be_lessons():
    assert "write 9x" in faults_in(f"{THREE}\nSuma|-|5C|9")[0]
    assert "9 is the sum" in said(school_from(f"{THREE}\nSuma|Vega|5C|9"))
    assert "'Teacher' is empty" in faults_in(f"{THREE}\nMusic|||8")[0]
    for rows in ("Study|-|5C|9x", "Study|-|5C|9\nMusic|Vega|5C|0", "Total Fitness|Vega|5C|8+1"):
        school = school_from(f"{THREE}\n{rows}")
        assert sum(lesson.periods for lesson in school.lessons) == 18
        assert "the sum" not in said(school)


FORTNIGHT = "Week|Day|Start|End\n" + "\n".join(
    f"{week}|Mon-Tue|{hour}:00|{hour}:45" for week in "AB" for hour in (9, 10)
)


@pytest.mark.parametrize(
    ("headings", "cells", "slots"),
    [
        ("Week|Day", "B|Tue", ["Tuesday B 09:00", "Tuesday B 10:00"]),
        ("Day|Times", "Mon|P2", ["Monday A 10:00", "Monday B 10:00"]),
        ("Week|Period", "A|1", ["Monday A 09:00", "Tuesday A 09:00"]),
        ("Week|Day|From|To", "-|Mon A|9:00|9:45", ["Monday A 09:00"]),
    ],
)
def test_rules_and_absences_say_when_alike(headings, cells, slots):
    for sheet in (
        {"Unavailable": f"Teacher|{headings}\nIqbal|{cells}"},
        {"Rules": f"Rule|Teachers|{headings}\nUnavailable times|Iqbal|{cells}"},
    ):
        assert closed(school_from(xlsx(Lessons=ONE, Timeslots=FORTNIGHT, **sheet))) == [slots]


def rule(row):
    return xlsx(Lessons=ONE, Rules=f"Rule|Limit|Teachers|Subjects|Day|Times\n{row}")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Even days||Iqbal||Fri", "takes no times"),
        ("Max periods per day|25|Iqbal", "no day has more than 8 periods"),
        ("Max days per week|6|Iqbal", "no week has more than 5 days"),
        ("Same day|1||Latin", "'Same day' has no use for it: it takes Lessons, Courses, Subjects"),
    ],
)
def test_a_rule_that_cannot_be_meant(row, cause):
    assert cause in " ".join(faults_in(rule(row)))


@pytest.mark.parametrize("row", ["Allowed times||Iqbal|||Mon-Fri", "Max periods per day|8|Iqbal"])
def test_a_rule_that_allows_everything_gets_a_remark(row):
    school = school_from(rule(row))
    assert said(school).count("binds nothing") == 1
    in_json = {key: value for key, value in school.document.items() if key != "origin"}
    assert said(read_school(in_json)).count("binds nothing") == 1


def test_capacities_without_sizes_get_a_remark():
    sheets = {"Lessons": ONE, "Rooms": "Room|Capacity\nAttic|12"}
    assert "unknown size: 5C" in said(school_from(xlsx(**sheets)))
    assert "unknown size" not in said(school_from(xlsx(**sheets, Groups="Group|Students\n5C|9")))


def test_holidays_outside_the_term():
    sheets = {"Lessons": ONE, "School": "First day|Last day\n2028-01-10|2028-03-31"}
    assert "its year" in faults_in(xlsx(**sheets, Holidays="From\n2027-02-14"))[0]
    school = school_from(xlsx(**sheets, Holidays="From|Name\n2028-05-01|May Day"))
    assert "no effect: May Day 2028-05-01" in said(school)


TIMETABLE = "Subject|Teacher|Group|Day|Start|End|Length\n" + "\n".join(
    f"Latin|Iqbal|5C|{day}|{hour}:00|{hour}:45|1" for day in ("Mon", "Tue") for hour in (9, 10)
)


@pytest.mark.parametrize("first", ["8:55|9:45", "9:10|9:55", "8:50|9:35"])
def test_lessons_and_rules_follow_a_bell_that_was_moved(first):
    times = f"Day|Start|End\nMon-Tue|{first}\nMon-Tue|10:00|10:45"
    rules = "Rule|Groups|Times\nAllowed times|5C|Mon 9:00-9:45"
    school = school_from(xlsx(Lessons=TIMETABLE, Timeslots=times, Rules=rules))
    assert [placement.start for placement in school.given] == [0, 1, 2, 3]
    assert rules_of(school, "Allowed times")[0].timeslots == {0}
    assert "09:00 as" in said(school)


def test_a_slip_or_a_bell_moved_far_is_still_refused():
    times = "Day|Start|End\nMon-Tue|9:00|9:45\nMon-Tue|10:00|10:45"
    slip = f"{TIMETABLE}\nArt|Vega|5D|Mon|9:05|9:45|1"
    assert "did you mean 09:00" in faults_in(xlsx(Lessons=slip, Timeslots=times))[0]
    far = times.replace("9:00|9:45", "8:00|8:45")
    assert "no period starts" in faults_in(xlsx(Lessons=TIMETABLE, Timeslots=far))[0]


@pytest.mark.parametrize(
    ("typed", "days"),
    [("Day 2, 4", "24"), ("Day 2-4", "234"), ("Day 1 & 3-4", "134"), ("Day 1/Day 4; Day 2", "124")],
)
def test_days_of_a_rotation_in_short(typed, days):
    times = "Day|Start|End\n" + "\n".join(f"Day {n}|9:00|9:45" for n in range(1, 6))
    school = school_from(
        xlsx(Lessons=ONE, Timeslots=times, Teachers=f"Teacher|Days off\nIqbal|{typed}")
    )
    assert closed(school) == [[f"Day {n} 09:00" for n in days]]


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("T/R", "write days as 'Monday; Wednesday'"),
        ("Tue or Thu", "'Max days per week'"),
        ("2", "name the days, or for any days use"),
    ],
)
def test_days_that_cannot_be_read_get_advice_on_days(typed, advice):
    assert advice in faults_in(xlsx(Lessons=ONE, Teachers=f"Teacher|Days off\nIqbal|{typed}"))[0]
