"""The week that a school gets when it states no wishes, and the figures that describe it."""

from collections import Counter

import pytest

from overnight.models.timetable.formats import registry
from overnight.models.timetable.formats.html.figures import summary
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.formats.json.solutions import timetable_of
from overnight.models.timetable.formats.spreadsheet import defaults
from overnight.models.timetable.generate import generate
from tests.support.spreadsheets import cells, school_from, xlsx
from tests.timetable.schools import NO_HABITS, document, lesson, week
from tests.timetable.test_solving import solve

LOADS = {
    "Maths": "5",
    "Welsh": "4",
    "Biology": "2+1",
    "Pottery": "1x2",
    "Civics": "3",
    "Dance": "4",
}
ONE_CLASS = "Subject,Teacher,Group,Per week\n" + "".join(
    f"{subject},T{number},9C,{load}\n" for number, (subject, load) in enumerate(LOADS.items())
)


def solved(school, time=1):
    """Each lesson with its timeslots."""
    timetable = timetable_of(school, solve(school.document, time).solution)
    return [
        (lesson, [school.timeslots[slot] for slot in school.span(index, timetable[index].start)])
        for index, lesson in enumerate(school.lessons)
    ]


def periods_by_day(lessons):
    days = {}
    for _, slots in lessons:
        days.setdefault(slots[0].day, []).extend(slot.period for slot in slots)
    return [sorted(periods) for periods in days.values()]


def test_a_list_of_lessons_gives_even_days_with_no_gap_and_no_subject_twice():
    lessons = solved(school_from(ONE_CLASS))
    assert sorted(periods_by_day(lessons)) == [[0, 1, 2, 3]] * 4 + [[0, 1, 2, 3, 4]]
    assert max(Counter((x.subject, slots[0].day) for x, slots in lessons).values()) == 1


def test_a_busy_teacher_has_a_free_period_around_midday_and_no_other_gap():
    rows = "".join(f"Duty {n},Ada,-,5\n" for n in range(6))
    for periods in periods_by_day(solved(school_from(f"Subject,Teacher,Group,Per week\n{rows}"))):
        assert not {3, 4, 5} <= set(periods)
        assert periods[-1] - periods[0] + 1 - len(periods) <= 1


def fortnight(lessons, rules):
    names = {w: [f"{day} {w}" for day in ("Monday", "Tuesday", "Wednesday")] for w in "AB"}
    slots = [
        {
            "id": f"{day} {hour}",
            "dayOfWeek": day,
            "startTime": f"{hour}:00",
            "endTime": f"{hour}:50",
        }
        for day in (*names["A"], *names["B"])
        for hour in range(8, 12)
    ]
    weeks = [{"days": [{"name": d, "weekday": d[:-2]} for d in days]} for days in names.values()]
    rules = [*rules, *NO_HABITS]
    return read_school(document(lessons, rules, slots, rooms=4, cycle={"weeks": weeks}))


def test_each_course_is_shared_between_the_weeks_of_a_cycle():
    lessons = [lesson(subject=s, teacher=s) for s in "AABBCCDDEEEE"]
    found = solved(fortnight(lessons, defaults.wishes([], set(), rooms=False)))
    weeks = Counter((x.subject, slots[0].day // 3) for x, slots in found)
    assert weeks == {(s, w): 1 + (s == "E") for s in "ABCDE" for w in (0, 1)}


@pytest.mark.parametrize(
    "rule",
    [
        {"rule": "Max days per week", "teachers": "all", "limit": 2},
        {"rule": "Max gaps per week", "teachers": "all", "limit": 0},
        {"rule": "Even days", "groups": "all"},
        {"rule": "Even weeks", "courses": "all"},
        {"rule": "Min free periods", "teachers": "all", "timeslots": "all", "limit": 1},
    ],
    ids=lambda rule: rule["rule"],
)
def test_a_hard_limit_on_days_or_weeks_is_kept_from_the_first_timetable_on(rule):
    lessons = [lesson(subject=t, teacher=t, group=g) for t in "ABCD" for g in "WXYZ"] * 4
    first = solve(fortnight(lessons, [rule]).document, target="feasible").reports[0]
    assert first["score"] == "0hard/0soft"


def test_a_generated_school_gets_a_week_that_a_school_would_use():
    lessons = solved(read_school(generate(75, 3)))
    for group in {x.groups for x, _ in lessons}:
        days = periods_by_day([(x, slots) for x, slots in lessons if x.groups == group])
        assert all(periods[-1] - periods[0] + 1 == len(periods) for periods in days)
        assert max(map(len, days)) - min(map(len, days)) <= 1


def test_a_workbook_that_names_all_six_rules_gets_no_defaults():
    six = "Rule\nRoom conflict\nTeacher conflict\nStudent group conflict\n"
    six += "Teacher room stability\nTeacher time efficiency\nStudent group subject variety"
    assert len(school_from(xlsx(Lessons=ONE_CLASS.replace(",", "|"), Rules=six)).rules) == 7


def test_the_figures_count_a_class_once_and_are_in_the_workbook_and_on_the_page():
    groups = [{"name": "7A", "subgroups": ["7A1", "7A2"]}]
    lessons = [lesson("mon1"), lesson("mon4"), lesson("mon2", subject="Art", group="7A1")]
    school = read_school(document(lessons, NO_HABITS, week(2, 4), groups=groups))
    said = (
        "Pupils: 2 gaps, days of 2 to 3 periods and some with no lessons, "
        "1 case of a subject twice in a day. "
        "Teachers: 1 gap (1.00 a day), days of 3 periods."
    )
    assert summary(school, school.given) == said
    assert said in registry.WRITERS["html"](school, school.document)
    assert said in str(cells(registry.WRITERS["xlsx"](school, school.document))["Violations"])


def test_a_row_for_some_people_leaves_the_default_to_the_others():
    lessons = "Subject|Teacher|Group|Per week\nArt|Ada|12X|2\nArt|Bo|7A|2\nPE|Cy|7A Girls|1"
    rules = "Rule|Weight|Limit|Teachers|Groups\nMax gaps per day|1|2|Ada|12X"
    groups = "Group|Subgroups\n12X\n7A|7A Girls; 7A Boys"
    found = school_from(xlsx(Lessons=lessons, Rules=rules, Groups=groups)).document["rules"]
    gaps = [r for r in found if r["rule"] == "Max gaps per day" and r["limit"] == 0]
    assert [r.get("groups") or r["teachers"] for r in gaps] == [["7A"], ["Bo", "Cy"]]


@pytest.mark.parametrize("labels", [("10 A", "10 B"), ("10-1", "10-2"), ("A", "B")])
def test_two_option_blocks_of_one_class_share_their_pupils(labels):
    rows = [
        f"{subject},{subject} {label},10A; 10B,1,{label}\n"
        for label, subjects in zip(labels, (("History", "Art"), ("History", "Music")), strict=True)
        for subject in subjects
    ]
    school = school_from("Subject,Teacher,Group,Per week,Block\n" + "".join(rows))
    history, art, _, music = (set(x.parts) for x in school.lessons)
    assert art & music
    assert not art & history
