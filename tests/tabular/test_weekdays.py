import pytest

from overnight.models.tabular.weekdays import weekday, weekdays


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("Mo", 0),
        ("TUES.", 1),
        ("Weds", 2),
        ("Thursdays", 3),
        ("Martes", 1),
        ("miercoles", 2),
        ("Donnerstag", 3),
        ("vendredi", 4),
        ("Poniedziałek", 0),
        ("segunda", 0),
        ("Terça-feira", 1),
        ("lørdag", 5),
        ("Среда", 2),
        ("الأحد", 6),
        ("星期五", 4),
        ("火曜日", 1),
        ("Day 1", None),
        ("Mon A", None),
        ("", None),
        # Tuesday in German, and Sunday in French.
        ("Di", None),
    ],
)
def test_a_name_in_any_language(name, number):
    assert weekday(name) == number


def test_names_are_read_as_one_language():
    assert weekdays(["Mo", "Di", "Mi", "Do", "Fr"]) == [0, 1, 2, 3, 4]
    assert weekdays(["di", "lu", "ma", "me"]) == [6, 0, 1, 2]
    assert weekdays(["Lunes", "Dienstag"]) is None
