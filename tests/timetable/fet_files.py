"""Small FET files of our own."""

import re
from xml.sax.saxutils import escape


def tags(**fields):
    """A list repeats its tag, and a dict nests."""
    pairs = [(k, v) for k, vs in fields.items() for v in (vs if isinstance(vs, list) else [vs])]
    texts = ((k, tags(**v) if isinstance(v, dict) else escape(str(v))) for k, v in pairs)
    return "".join(f"<{tag}>{text}</{tag}>\n" for tag, text in texts)


def constraint(kind, weight=100, **fields):
    return tags(**{f"Constraint{kind}": {"Weight_Percentage": weight, **fields}})


def activity(number, teacher="Ada", students="7A", duration=1, **more):
    fields = {"Teacher": teacher, "Subject": "Maths", "Students": students, "Duration": duration}
    return fields | {"Total_Duration": duration, "Id": number, "Activity_Group_Id": 0} | more


def times(tag, pairs, prefix=""):
    counter = {"Break_Time": "Break_Times"}.get(tag, f"{tag}s")
    entries = [{f"{prefix}Day": f"d{day}", f"{prefix}Hour": f"h{hour}"} for day, hour in pairs]
    return {f"Number_of_{counter}": len(entries), tag: entries}


def lock(number, day, hour):
    when = {"Preferred_Day": f"d{day}", "Preferred_Hour": f"h{hour}"}
    return constraint(
        "ActivityPreferredStartingTime", Activity_Id=number, **when, Permanently_Locked="false"
    )


def together(kind, numbers, weight=100, **fields):
    return constraint(
        kind, weight, Number_of_Activities=len(numbers), Activity_Id=numbers, **fields
    )


def fet_file(
    activities,
    constraints=(),
    days=2,
    hours=5,
    version="6.8.5",
    mode="Official",
    habits=("Unrestricted",) * 3,
):
    def named(*names, **more):
        return [{"Name": name, **more} for name in names]

    halves = named("7A1", "7A2", Number_of_Students=10)
    groups = named("7A", Number_of_Students=20, Subgroup=halves) + named(
        "7B", Number_of_Students=25
    )
    space = [c for c in constraints if re.search("Room|Building", c.split(">")[0])]
    rooms = named("R1", "R2", Building="North", Capacity=50)
    rooms += named("Small & cold", Capacity=20) + named("R3", Building="South", Capacity=50)
    terms = {"Number_of_Terms": days // 2, "Number_of_Days_Per_Term": 2} if mode == "Terms" else {}
    has_habits = "Morn" in mode or re.search(r"-ma\d", version)
    habits = [{"Mornings_Afternoons_Behavior": h} if has_habits else {} for h in habits]
    teachers = [t | h for t, h in zip(named("Ada", "Bo", "Cy"), habits, strict=True)]
    head = tags(
        Mode=[mode] * bool(mode),
        **terms,
        Institution_Name="Hillside",
        Days_List={"Number_of_Days": days, "Day": named(*(f"d{n}" for n in range(days)))},
        Hours_List={"Number_of_Hours": hours, "Hour": named(*(f"h{n}" for n in range(hours)))},
        Subjects_List={"Subject": named("Maths", "Art")},
        Activity_Tags_List={"Activity_Tag": named("lab", "N1", "N2", "N3")},
        Teachers_List={"Teacher": teachers},
        Students_List={"Year": named("7", Number_of_Students=45, Group=groups)},
        Activities_List={"Activity": list(activities)},
        Buildings_List={"Building": named("North", "South")},
        Rooms_List={"Room": rooms},
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<fet version="{version}">
{head}<Time_Constraints_List>
{constraint("BasicCompulsoryTime")}{"".join(c for c in constraints if c not in space)}\
</Time_Constraints_List>
<Space_Constraints_List>
{constraint("BasicCompulsorySpace")}{"".join(space)}</Space_Constraints_List>
</fet>
""".encode()


def random_fet_file(chance):
    """Six activities or so, under a few constraints of any supported kind."""
    slots = [(day, hour) for day in range(3) for hour in range(5)]
    activities = [
        activity(
            number,
            chance.sample(["Ada", "Bo"], chance.choice([1, 1, 1, 2])),
            chance.choice(["7", "7A", "7A", "7A1", "7B"]),
            chance.choice([1, 1, 2]),
            Subject=chance.choice(["Maths", "Art"]),
            Activity_Tag=["lab"] * (number % 2),
        )
        for number in range(1, chance.randint(5, 7))
    ]

    def weight():
        return chance.choice([100, 100, 90])

    def some(least, most):
        return chance.sample(slots, chance.randint(least, most))

    ids = chance.sample(range(1, len(activities) + 1), 3)
    pair = {"First_Activity_Id": ids[0], "Second_Activity_Id": ids[1]}
    who, whose = chance.choice(
        [
            ("Teacher", {"Teacher_Name": "Ada"}),
            ("Teachers", {}),
            ("StudentsSet", {"Students": "7A"}),
            ("Students", {}),
        ]
    )
    away = times("Not_Available_Time", some(1, 4))
    starts = times("Preferred_Starting_Time", some(5, 10), "Preferred_Starting_")
    within = times("Preferred_Time_Slot", some(9, 13), "Preferred_")
    rooms = {"Number_of_Preferred_Rooms": 2, "Preferred_Room": ["R1", "Small & cold"]}
    glued = chance.choice(["true", "false"])
    options = [
        constraint("BreakTimes", **times("Break_Time", some(1, 3))),
        constraint("TeacherNotAvailableTimes", Teacher="Ada", **away),
        constraint("StudentsSetNotAvailableTimes", Students="7A", **away),
        constraint("RoomNotAvailableTimes", weight(), Room="R1", **away),
        constraint("ActivityPreferredStartingTimes", weight(), Activity_Id=ids[0], **starts),
        constraint("ActivitiesPreferredTimeSlots", weight(), Activity_Tag_Name="lab", **within),
        constraint("ActivityTagPreferredRooms", weight(), Activity_Tag="lab", **rooms),
        constraint("TeacherHomeRoom", weight(), Teacher="Ada", Room="R2"),
        constraint("StudentsSetHomeRoom", weight(), Students="7B", Room="R2"),
        together(
            "MinDaysBetweenActivities", ids, weight(), Consecutive_If_Same_Day=glued, MinDays=1
        ),
        together("ActivitiesSameStartingDay", ids[1:], weight()),
        together("ActivitiesNotOverlapping", ids, weight()),
        constraint(
            chance.choice(["TwoActivitiesConsecutive", "TwoActivitiesGrouped"]), weight(), **pair
        ),
        constraint(f"{who}MaxGapsPerWeek", **whose, Max_Gaps=chance.randint(0, 2)),
        constraint(f"{who}MaxGapsPerDay", **whose, Max_Gaps=chance.randint(0, 1)),
        constraint(f"{who}MaxHoursDaily", weight(), **whose, Maximum_Hours_Daily=3),
        constraint(f"{who}MaxHoursContinuously", weight(), **whose, Maximum_Hours_Continuously=2),
        constraint(f"{who}MinHoursDaily", **whose, Minimum_Hours_Daily=2, Allow_Empty_Days="true"),
        constraint(f"{who}MaxDaysPerWeek", **whose, Max_Days_Per_Week=2),
        constraint("TeacherMinDaysPerWeek", Teacher_Name="Ada", Minimum_Days_Per_Week=2),
        constraint(
            "StudentsEarlyMaxBeginningsAtSecondHour",
            Max_Beginnings_At_Second_Hour=chance.randint(0, 2),
        ),
    ]
    return fet_file(activities, chance.sample(options, chance.randint(3, 8)), days=3)


def lesson_of_a_free_teacher(solved):
    """No rule names its teacher, who thus has periods to spare if its own is blocked."""
    named = {name for rule in solved["rules"] for name in rule.get("teachers", ())}
    free = (x for x in solved["lessons"] if x["teachers"] and named.isdisjoint(x["teachers"]))
    return next(lesson for lesson in free if not lesson.get("pinned"))
