"""Two-week and rotating cycles."""

import pytest

import overnight
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.school.cycle import Cycle

ENGLISH = {"Mon": 0, "Tue": 1, "Wed": 2, "Thu": 3, "Sun": 6}.get


def school(cycle, days, **more):
    slots = [{"id": d, "dayOfWeek": d, "startTime": "8:00", "endTime": "9:00"} for d in days]
    return read_school({"cycle": cycle, "timeslots": slots, "rooms": [], "lessons": []} | more)


@pytest.mark.parametrize(
    ("names", "ordered", "weeks"),
    [
        ("Tue,Mon,Thu", "Mon,Tue,Thu", [""]),
        ("Mon,Thu,Sun", "Sun,Mon,Thu", [""]),
        ("Mon B,Mon A,Tue A,Tue B", "Mon A,Tue A,Mon B,Tue B", ["A", "B"]),
        ("Week 2 Mon,Week 1 Mon", "Week 1 Mon,Week 2 Mon", ["Week 1", "Week 2"]),
        ("Mon2,Tue1,Mon1", "Mon1,Tue1,Mon2", ["1", "2"]),
        ("Mon (Red),Mon (Blue)", "Mon (Red),Mon (Blue)", ["Red", "Blue"]),
        ("Day 2,Day 3,Day 1", "Day 1,Day 2,Day 3", [""]),
    ],
)
def test_names_give_a_cycle_that_the_document_holds(names, ordered, weeks):
    cycle = Cycle.named(names.split(","), ENGLISH)
    found = school(cycle.to_json(), names.split(","))
    assert (found.cycle, found.days, list(found.weeks)) == (cycle, ordered.split(","), weeks)
    assert cycle.rotates == names.startswith("Day")


@pytest.mark.parametrize("names", ["Red,Blue", "Mon,Day 1", "Day 1,Day 3", "A1,B2"])
def test_other_names_give_none(names):
    assert Cycle.named(names.split(","), ENGLISH) is None


def test_a_users_own_field_called_cycle_is_left_alone():
    assert school({"weeks": 2}, ["MONDAY"]).cycle is None


@pytest.mark.parametrize(
    ("weekdays", "cause"),
    [(["Mondy"], "did you mean 'Monday'"), (["Monday", "Monday"], "different weekdays")],
)
def test_a_faulty_week_is_refused(weekdays, cause):
    days = [{"name": f"d{n}", "weekday": weekday} for n, weekday in enumerate(weekdays)]
    with pytest.raises(overnight.BadInput, match=cause):
        school({"weeks": [{"days": days}]}, ["d0"])
