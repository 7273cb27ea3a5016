"""Conflicts to plant in a generated school. Each needs all of its rules."""

from typing import NamedTuple

from overnight.models.timetable.generate import generate

DAYS = ("mon", "tue", "wed", "thu", "fri")


class Planted(NamedTuple):
    lessons: list
    rules: list


def _slots(days=DAYS, periods=range(1, 8)):
    return [f"{day}{period}" for day in days for period in periods]


def conflicts(teacher):
    """By name. The lessons are a new teacher's, and their ids begin with that name."""

    def course(subject, *lengths, **more):
        row = {"subject": subject, "teacher": teacher, "studentGroup": f"{teacher}'s {subject}"}
        return [
            row | {"id": f"{teacher} {subject} {n}", "periods": length} | more
            for n, length in enumerate(lengths)
        ]

    def for_(lessons, rule, **more):
        return {"rule": rule, "weight": "hard", "lessons": [x["id"] for x in lessons], **more}

    def own(rule, **more):
        return {"rule": rule, "weight": "hard", "teachers": [teacher], **more}

    latin, three = course("Latin", 1, 1, 1, 2, studentGroup="7A"), course("Latin", 1, 1, 1)
    (a,), (b,), (c,) = course("Latin", 1), course("Greek", 1), course("Logic", 1)
    away = {"teacher": f"{teacher}'s colleague"}
    doubles, many = course("Latin", 2, 2, 2), course("Latin", *[1] * 7)
    return {
        "1+1+1+2": Planted(
            latin, [for_(latin, "Min days between"), own("Min periods per day", limit=2)]
        ),
        "days": Planted(
            three, [for_(three, "Min days between"), own("Max days per week", limit=2)]
        ),
        "gaps": Planted(
            [a, b],
            [
                for_([a], "Allowed starts", timeslots=_slots(periods=[1])),
                for_([b], "Allowed starts", timeslots=_slots(periods=[4, 5])),
                for_([a, b], "Same day"),
                own("Max gaps per week", limit=1),
            ],
        ),
        "order": Planted([a, b, c], [for_(two, "Before") for two in ([a, b], [b, c], [c, a])]),
        "row": Planted(
            [a, b],
            [
                for_([a, b], "Consecutive"),
                own("Max periods in a row", limit=1),
                for_([a], "Allowed times", timeslots=_slots(periods=[1, 3, 5])),
            ],
        ),
        "doubles": Planted(
            doubles,
            [own("Max periods per day", limit=3), own("Max days per week", limit=2)],
        ),
        "odd": Planted(
            many,
            [own("Min periods per day", limit=4), own("Max periods per day", limit=5)],
        ),
        "early": Planted(
            [a], [own("Start early"), for_([a], "Allowed starts", timeslots=_slots(periods=[3]))]
        ),
        "room": Planted(
            [a, b | away],
            [for_([a, b], "Same start"), for_([a, b], "Allowed rooms", rooms=["r1"])],
        ),
        "overload": Planted(
            course("Latin", *[1] * 8),
            [own("Unavailable times", timeslots=_slots(DAYS[1:]))],
        ),
        "apart": Planted(
            [a, b | away],
            [for_([a, b], "Same day"), for_([a, b], "Min days between", limit=1)],
        ),
    }


def school_with(size, *planted, seed=1):
    document = generate(size, seed)
    for each in planted:
        document["lessons"] += each.lessons
        document["rules"] += each.rules
    return document
