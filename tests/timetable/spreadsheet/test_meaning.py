"""What a spreadsheet says is used as it was meant, or its writer is told."""

import json
from itertools import combinations

import pytest

import overnight
from overnight.models.timetable import timetable
from overnight.models.timetable.formats import registry
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.formats.json.solutions import solution_of
from overnight.models.timetable.school import Placement
from overnight.models.timetable.scoring import score
from tests.support.spreadsheets import cells, faults_in, rules_of, school_from, times_of, xlsx

HEADER = "Subject|Teacher|Group|Per week"


def lessons(*rows, more=""):
    return "\n".join([HEADER + more, *rows])


def of_groups(*groups):
    """A lesson for each group, with a subject and a teacher of its own."""
    return lessons(*(f"S{n}|T{n}|{group}|1" for n, group in enumerate(groups)))


def concurrent(school):
    """The pairs of lessons that share no pupils."""
    pairs = combinations(enumerate(school.lessons), 2)
    return {(a, b) for (a, x), (b, y) in pairs if not set(x.parts) & set(y.parts)}


def sets_of(school, kind):
    return [s for rule in rules_of(school, kind) if rule.hard for s in rule.lesson_sets]


def written(school, format="xlsx", starts=None):
    starts = range(len(school.lessons)) if starts is None else starts
    room = 0 if school.rooms else None
    return registry.WRITERS[format](
        school, solution_of(school, [Placement(s, room) for s in starts])
    )


def said(school):
    return " ".join(school.reader_remarks)


TWO_CLASSES = lessons("Theory|A|5A|1", "Lab|B|5A|1", "Theory|A|5B|1", "Lab|B|5B|1", "Art|C|5B|2")


@pytest.mark.parametrize(
    ("rule", "sets"),
    [
        ("Consecutive|Theory; Lab", [(0, 1), (2, 3)]),
        ("Same day|Lab; Theory", [(1, 0), (3, 2)]),
        ("Adjacent|Theory; Lab|5B", [(2, 3)]),
        ("Not overlapping|Lab; Art", [(1, 4, 5), (3, 4, 5)]),
        ("Not overlapping|Lab", [(1, 3)]),
        ("Consecutive|Art", [(4, 5)]),
        ("Min days between|Lab; Art", [(1,), (3,), (4, 5)]),
        ("Min days between||5B", [(2,), (3,), (4, 5)]),
    ],
)
def test_a_rule_for_subjects(rule, sets):
    school = school_from(xlsx(Lessons=TWO_CLASSES, Rules=f"Rule|Subjects|Groups\n{rule}"))
    kind = rule.partition("|")[0]
    assert sets_of(school, kind) == sets
    assert sets_of(school_from(written(school)), kind) == sets


def test_same_start_pairs_the_halves_of_each_class_and_lets_them_meet():
    rows = ["Latin|A|8A L|1+2", "Greek|B|8A Gk|2+1", "Latin|C|8B L|1", "Greek|D|8B Gk|1"]
    school = school_from(
        xlsx(Lessons=lessons(*rows), Rules="Rule|Subjects\nSame start|Latin; Greek")
    )
    assert sets_of(school, "Same start") == [(1, 2), (0, 3), (4, 5)]
    assert {(1, 2), (4, 5)} <= concurrent(school)


@pytest.mark.parametrize(
    ("who", "bound"), [("|5B|Lab", [3]), ("B||Lab; Art", [1, 3]), ("A|5A|all", [0])]
)
def test_a_group_or_a_teacher_beside_subjects_says_whose_lessons(who, bound):
    rules = f"Rule|Times|Teachers|Groups|Subjects\nAllowed times|Mon|{who}"
    school = school_from(xlsx(Lessons=TWO_CLASSES, Rules=rules))
    for found in (school, school_from(written(school))):
        (rule,) = rules_of(found, "Allowed times")
        assert (sorted(rule.lessons), rule.teachers, rule.groups) == (bound, (), ())


@pytest.mark.parametrize(
    ("sheets", "cause"),
    [
        ({"Rules": "Rule|Subjects\nMin days between|Lab"}, "has only one"),
        ({"Rules": "Rule\nNot overlapping"}, "a course never overlaps itself"),
        ({"Rules": "Rule|Subjects|Groups|Times\nAllowed times|Art|5A|Mon"}, "no lesson matches"),
        ({"Rules": "Rule|Subjects\nSame day|Lab; Art"}, "class of Lab (5A) has nothing to go"),
        ({"Rules": "Rule|Courses\nSame day|Lab (5B); Art (5B)"}, "Art (5B) has 2"),
        ({"Teachers": "Teacher\nA\nB\nC\nD", "Unavailable": "Teacher|Day\nD|Mon"}, "is for D"),
        ({"Teachers": "Teacher|Days off\nAmy Adams|Fri"}, "no lesson is for Amy Adams"),
        ({"Groups": "Group|Days off\n5A; 5B|Fri"}, "no lesson is for 5A; 5B"),
    ],
)
def test_a_rule_that_binds_nothing_or_is_unclear_is_refused(sheets, cause):
    (fault,) = faults_in(xlsx(Lessons=TWO_CLASSES, **sheets))
    assert cause in fault
    assert "row 2" in fault


def test_a_list_of_staff_may_have_one_who_does_not_teach():
    school = school_from(xlsx(Lessons=TWO_CLASSES, Staff="Name|Day off\nA|Tue, Fri\nB\nC\nD|Mon"))
    assert "no lesson is for D (sheet 'Staff', row 5)" in said(school)
    assert {
        school.timeslots[s].day for s in rules_of(school, "Unavailable times")[0].timeslots
    } == {1, 4}


def test_json_with_such_a_rule_is_refused_when_new_but_loads_when_stored():
    document = school_from(TWO_CLASSES).document | {"origin": None}
    rule = {"rule": "Not overlapping", "subjects": ["Lab", "Art"]}
    body = json.dumps(document | {"rules": [rule]}).encode()
    with pytest.raises(overnight.BadInput, match=r'rules\[0\]: .* add "between": true'):
        timetable.check_problem(body, {})
    stored = timetable.load_problem(body, {})
    assert sets_of(stored, "Not overlapping") == [(1,), (3,), (4, 5)]
    assert score(school_from(written(stored)), [Placement(0)] * 6) == score(
        stored, [Placement(0)] * 6
    )
    timetable.check_problem(
        json.dumps(document | {"rules": [rule | {"between": True}]}).encode(), {}
    )


@pytest.mark.parametrize(
    "row",
    [
        "Ada|5A or 5B",
        "Ada oder Bo|5A",
        '"Ada | Bo"|5A',
        "Ada|5A ou 5B",
    ],
)
def test_a_choice_of_groups_or_in_other_words_is_refused(row):
    (fault,) = faults_in(lessons("Art|Ada|5A|1", "Art|Bo|5B|1", f"Maths|{row}|1"))
    assert "name one" in fault


@pytest.mark.parametrize(
    "groups",
    [
        ("Year 9", "9A", "9B", "10A"),
        ("Y9", "Y9A", "Y9B", "Y10A"),
        ("9", "9a", "9b", "19a"),
        ("9th grade", "9-1", "9-2", "8-1"),
        ("Jahrgang 9", "09a", "09b", "10a"),
        ("9 Choir", "9A", "9B", "10A"),
        ("Grade 9", "Grade 9 A", "Grade 9 B", "Grade 8 A"),
        ("9A", "9A1", "9A2", "9B"),
    ],
)
@pytest.mark.parametrize("is_listed", [False, True])
def test_a_year_has_the_pupils_of_its_classes(groups, is_listed):
    sheets = {"Groups": "\n".join(["Group", *groups])} if is_listed else {}
    school = school_from(xlsx(Lessons=of_groups(*groups), **sheets))
    assert concurrent(school) == {(1, 2), (0, 3), (1, 3), (2, 3)}
    for format in ("xlsx", "csv"):
        assert concurrent(school_from(written(school, format))) == concurrent(school)


def test_the_groups_sheet_can_say_that_a_group_has_no_parts():
    school = school_from(xlsx(Lessons=of_groups("1", "1A"), Groups="Group|Subgroups\n1|-\n1A"))
    assert concurrent(school) == {(0, 1)}
    assert "Taken to share no pupils" in said(school)


@pytest.mark.parametrize("year", ["Years 7-9", "Y7/8", "Grade 7", "Year Seven"])
def test_a_year_whose_classes_cannot_be_told_is_refused(year):
    rows = lessons("Maths|A|701|4", "Maths|B|8B|4", f"Assembly|C|{year}|1")
    assert f"who is in '{year}'" in faults_in(rows)[0]
    assert "who is in 'Years 7-9'" in faults_in(of_groups("Years 7-9", "8B"))[0]


def test_any_other_group_with_few_lessons_and_no_ties_is_named():
    school = school_from(lessons("Maths|A|Year 1|6", "Maths|B|Year 2|1", "Song|C|Choir|1"))
    assert "with any other group: Year 2 and Choir" in said(school)


@pytest.mark.parametrize(
    ("groups", "free"),
    [
        (("6B Latin", "6B Girls", "6B"), set()),
        (("6B Latin", "6B Girls"), set()),
        (("Latin 6B", "Girls (6B)", "6B"), set()),
        (("6B Boys", "6B Girls", "6B Set 1", "6B Set 2"), {(0, 1), (2, 3)}),
        (("6B Option 1", "6B Option 2", "6B"), set()),
        (("6A Boys", "6A Girls", "6B", "Year 6 Choir"), {(0, 1), (0, 2), (1, 2)}),
    ],
)
def test_subgroups_meet_at_once_only_where_they_plainly_share_no_pupils(groups, free):
    school = school_from(of_groups(*groups))
    assert concurrent(school) == free
    assert "never meet at once" in said(school)


def test_classes_with_names_are_told_apart_by_their_subjects():
    rows = [f"{s}|{s} {c}|Year 3 {c}|1" for c in ("Oak", "Elm") for s in ("Maths", "Art")]
    assert (0, 2) in concurrent(school_from(lessons(*rows, "Assembly|Head|Year 3|1")))


def test_two_teachers_lessons_without_a_group_are_two_courses():
    school = school_from(lessons("Duty|Ada|-|2", "Duty|Bo|-|1", "Meeting|Ada; Bo|-|1"))
    for found in (school, school_from(written(school, "csv"))):
        assert list(found.courses.values()) == [[0, 1], [2], [3]]


BLOCK = lessons("Art|A|9A; 9B|1+2|K", "Music|B|9A; 9B|2+1|k", "Drama|C|9A|1x2|K", more="|Block")


@pytest.mark.parametrize("format", ["xlsx", "csv"])
def test_a_block_divides_its_classes_and_starts_its_rows_together(format):
    school = school_from(BLOCK + "\nMaths|D|9B|1")
    assert sets_of(school, "Same start") == [(1, 2, 4), (0, 3)]
    assert {pair for pair in concurrent(school) if 5 in pair} == {(4, 5)}
    again = school_from(written(school, format, [0, 8, 8, 0, 8, 16]))
    assert (concurrent(again), score(again, again.given).hard) == (concurrent(school), 0)
    assert sets_of(again, "Same start") == [(1, 2, 4), (0, 3)]


def test_every_option_of_many_blocks_shares_pupils_with_every_option_of_another():
    rows = [f"S{b}{n}|T{n}|10A|1|{b}" for b in "VWXYZ" for n in range(6)]
    school = school_from(lessons(*rows, more="|Block"))
    assert concurrent(school) == {(a, b) for a, b in combinations(range(30), 2) if a // 6 == b // 6}
    assert len(school.groups[0].parts) <= 49


@pytest.mark.parametrize(
    ("row", "cause"),
    [("PE|D|9A|1|L", "nothing else is in the block 'L'"), ("PE|A|8A|1|K", "row 2")],
)
def test_a_block_that_cannot_be_meant_is_refused(row, cause):
    assert cause in faults_in(f"{BLOCK}\n{row}")[0]


ROOMS = "Room|Type\nN1\nN2|Classroom\nL1|Lab\nL2|lab; IT"


def test_a_room_type_stands_for_its_rooms_and_comes_back():
    rows = lessons("Physics|A|5A|1|LAB", "Code|B|5A|1|IT", "Maths|C|5A|1", more="|Room type")
    school = school_from(xlsx(Lessons=rows, Rooms=ROOMS))
    book = written(school)
    assert "Allowed rooms" not in cells(book)["Lessons"][0]

    def wanted(school):
        rules = rules_of(school, "Allowed rooms")
        return [(r.hard, r.lessons, sorted(school.rooms[x].name for x in r.rooms)) for r in rules]

    expected = [(True, [0], ["L1", "L2"]), (True, [1], ["L2"]), (False, [2], ["N1", "N2"])]
    assert wanted(school) == wanted(school_from(book)) == expected
    assert wanted(school_from(written(school, "csv"))) == expected[:2]


def test_a_room_type_that_no_room_has_is_refused():
    rows = lessons("Physics|A|5A|1|Labs", more="|Room type")
    assert "did you mean 'Lab'?" in faults_in(xlsx(Lessons=rows, Rooms=ROOMS))[0]
    assert "no room has a type" in faults_in(rows)[0]


def test_every_column_that_is_not_read_is_named_and_comes_back():
    own = [f"Extra {n}" for n in range(30)] + ["Week"]
    school = school_from(xlsx(Lessons=lessons("Art|A|5A|1" + "|A" * 31, more="|".join(["", *own]))))
    assert all(f"'{heading}'" in said(school) for heading in own)
    again = school_from(written(school))
    assert (again.origin["headings"]["Lessons"], again.was_edited) == (own, False)


def test_a_year_that_is_added_to_a_workbook_of_ours_has_its_classes():
    sheets = cells(written(school_from(TWO_CLASSES)))
    sheets["Lessons"].append(["Assembly", "Head", "Year 5", "", "", "", "", 1])
    assert not any(
        6 in pair
        for pair in concurrent(
            school_from(
                xlsx(
                    **{
                        name: [[str(cell) for cell in row] for row in sheets[name]]
                        for name in ("Lessons", "Groups")
                    }
                )
            )
        )
    )


def test_the_param_columns_names_sheets_too_and_says_what_it_did_not_find():
    book = xlsx(
        Stunden="Fach|Lehrkraft|Klasse|Std.|Teacher\nKunst|Abt|5a|2|7",
        Kollegium="Lehrkraft|Frei\nAbt|Mon",
    )
    columns = "Fach=Subject, Lehrkraft=Teacher, Klasse=Group, Std=Per week, "
    columns += "Kollegium=Teachers, Frei=Unavailable, Raum=Room"
    school = read_school(
        registry.READERS["xlsx"](overnight.Source("a.xlsx", book, {"columns": columns}))
    )
    assert (school.teachers, len(rules_of(school, "Unavailable times"))) == (["Abt"], 1)
    assert "names 'Raum', which this file lacks" in said(school)
    assert school_from(written(school)).teachers == ["Abt"]


def slots(*days, heading="Day"):
    return "\n".join([f"{heading}|Start|End", *(f"{day}|8:00|9:00" for day in days)])


FORTNIGHTS = [
    slots("Mon A", "Mon B", "Tue A", "Tue B"),
    slots("Week B Tuesday", "Week A Monday", "Week A Tuesday", "Week B Monday"),
    slots("Mon-Tue A", "Mon-Tue B"),
    slots("Mo A", "Di A", "Mo B", "Di B"),
    slots("A|Mon", "B|Mon", "AB|Tue", heading="Week|Day"),
    slots("Week A|Mon-Tue", "Week B|Mon", "b|Tue", heading="Week|Day"),
    slots("Red|Mon|A", "Tan|Mon|B", "Sky|Tue|A", "Ink|Tue|B", heading="Day|Weekday|Week"),
]


@pytest.mark.parametrize("bells", FORTNIGHTS)
def test_a_fortnight_in_any_spelling(bells):
    away = "Teacher|Unavailable\nA|Mon\nB|Week B\nC|Tue B 8:00"
    school = school_from(xlsx(Lessons=TWO_CLASSES, Timeslots=bells, Teachers=away))
    assert [(day.weekday, day.week[-1]) for day in school.cycle.days] == [
        (weekday, week) for week in "AB" for weekday in (0, 1)
    ]
    for found in (school, school_from(written(school, starts=[0] * 6))):
        assert found.cycle == school.cycle
        closed = [sorted(rule.timeslots) for rule in rules_of(found, "Unavailable times")]
        assert sorted(s for slots in closed for s in slots) == [0, 2, 2, 3, 3]


def test_the_week_of_a_lesson():
    rows = lessons("Art|A|5A|1|B", "Maths|B|5A|1|AB", "PE|C|5A|1", more="|Week")
    school = school_from(xlsx(Lessons=rows, Timeslots=FORTNIGHTS[0]))
    for found in (school, school_from(written(school, "csv"))):
        starts = [(r.lessons, sorted(r.timeslots)) for r in rules_of(found, "Allowed starts")]
        assert (len(found.lessons), starts) == (4, [([0, 2], [2, 3]), ([1], [0, 1])])


@pytest.mark.parametrize(
    "bells",
    [slots("Day 2", "Day 1", "Day 3"), slots("X|any", "Y|any", "Z|any", heading="Day|Weekday")],
)
def test_a_rotation(bells):
    school = school_from(xlsx(Lessons=TWO_CLASSES, Timeslots=bells))
    assert (school.cycle.rotates, school.days) == (True, sorted(school.days))
    assert school_from(written(school, starts=[0] * 6)).cycle == school.cycle


def test_weekdays_in_another_language():
    rows = lessons("Art|A|5A|1|mercoledì", more="|Day")
    for sheets in ({}, {"Timeslots": slots("Lun-Ven")}):
        school = school_from(xlsx(Lessons=rows, **sheets))
        starts = times_of(school, rules_of(school, "Allowed starts")[0].timeslots)
        assert (len(school.days), starts[0][:9]) == (5, "Wednesday")
    school = school_from(xlsx(Lessons=rows, Timeslots=slots("Mercoledi", "Lunedì", "Martedì")))
    assert [day.weekday for day in school.cycle.days] == [0, 1, 2]
    assert school.days == ["Lunedì", "Martedì", "Mercoledi"]


def test_a_lesson_with_half_a_time_is_named():
    assert "row 2" in said(school_from("Subject,Teacher,Group,Day,Start\nArt,A,5A,Mon,"))


@pytest.mark.parametrize(
    ("sheets", "remark"),
    [
        ({"Lessons": lessons("Art|Lind|5A|1", "PE|Bo Lind|5B|1")}, "'Bo Lind' and 'Lind' were"),
        ({"Lessons": lessons("Art|J. Roe|5A|1", "PE|Jan Roe|5B|1")}, "'J. Roe' and 'Jan Roe' were"),
        ({"Lessons": lessons("Art|Mr Roe|5A|1", "PE|Jan Roe|5B|1")}, "'Jan Roe' and 'Mr Roe' were"),
        ({"Lessons": lessons("Art|Roe J|5A|1", "PE|Ms Roe|5B|1")}, "'Ms Roe' and 'Roe J' were"),
        ({"Lessons": lessons("Art|Dr J Roe|5A|1", "PE|Jan Roe|5B|1")}, "'Dr J Roe' and 'Jan Roe'"),
        ({"Lessons": lessons("Art|Dr Li|5A|1", "PE|Ms Li|5B|1")}, "'Dr Li' and 'Ms Li' were"),
        ({"Lessons": f"{TWO_CLASSES}\nLab|B|5A|1"}, "each of them counts: row 3 and 7"),
        (
            {
                "Lessons": f"{TWO_CLASSES}\nThoery|A|5C|1",
                "Rules": "Rule|Subjects|Times\nAllowed times|Theory|Mon",
            },
            "Rules name 'Theory', but not 'Thoery'",
        ),
        ({"Lessons": of_groups("05A", "5-a")}, "'05A' and '5-a' were taken as two groups"),
        ({"Lessons": "Art|Ada|5B|2\n" + TWO_CLASSES}, "above the header: sheet 'Lessons', row 1"),
        ({"Lessons": lessons("Art|A|5A|1|Mon|8:30|3", more="|Day|Start|Period")}, "Period was"),
        ({"Lessons": TWO_CLASSES, "By teacher": "Ada|no Fridays"}, "'By teacher'"),
    ],
)
def test_what_may_be_a_slip_is_named(sheets, remark):
    assert remark in said(school_from(xlsx(**sheets)))


@pytest.mark.parametrize(
    ("sheets", "cause"),
    [
        ({"Unavailable": "Teacher|Period|From\nA|1|14:00"}, "give the time in one way"),
        ({"Groups": "Group|Students\n5A|20\n5A|25"}, "another size"),
    ],
)
def test_two_cells_that_disagree_are_refused(sheets, cause):
    assert cause in faults_in(xlsx(Lessons=TWO_CLASSES, **sheets))[0]


def test_a_day_that_is_called_daily_comes_back():
    school = school_from(
        xlsx(Lessons=TWO_CLASSES, Bells=slots("Daily|1", heading="Day|Day number"))
    )
    assert len(school_from(written(school, "csv", [0] * 6)).timeslots) == 1


def test_a_column_week_of_ones_own_makes_no_cycle_of_the_result():
    school = school_from(lessons("Art|A|5A|1|A", "PE|B|5A|2|B", more="|Week"))
    again = school_from(written(school, "csv"))
    assert (again.days, again.was_edited) == (school.days, False)


def test_a_timetable_of_a_fortnight_needs_no_timeslots():
    rows = "Art,A,5A,Mon,B,8:00,9:00\nPE,B,5A,Tue,AB,8:00,9:00"
    school = school_from(f"Subject,Teacher,Group,Day,Week,Start,End\n{rows}")
    assert [school.when(start)[:-6] for start, *_ in school.given] == [
        "Monday B",
        "Tuesday A",
        "Tuesday B",
    ]


def test_csv_says_when_its_groups_were_tied_by_one_that_has_no_lessons():
    school = school_from(xlsx(Lessons=of_groups("7 Choir", "7 Band"), Groups="Group\nYear 7"))
    assert concurrent(school) == set()
    assert "(Subgroups)" in faults_in(written(school, "csv"))[0]


def test_a_length_must_agree_with_the_lengths_under_per_week():
    lessons = "Subject|Teacher|Group|Per week|Length\nLatin|Ada|4A|{}|2".format
    (fault,) = faults_in(lessons("1+1+1"))
    assert "has no lesson of Length 2" in fault
    assert [lesson.periods for lesson in school_from(lessons("2+1")).lessons] == [2, 1]
