import datetime as dt

import pytest

from overnight.models.tabular.cells import Unreadable
from overnight.models.tabular.clocks import clock, sure_clock
from overnight.models.tabular.numbers import number
from overnight.models.words import listed


@pytest.mark.parametrize(
    "cell", ["14:30", "14:30:00.000", "2:30 PM", "2.30p.m.", "14h30", "14:30 Uhr", dt.time(14, 30)]
)
def test_a_time_that_is_nothing_else(cell):
    assert clock(cell) == sure_clock(cell) == 14.5 * 3600


@pytest.mark.parametrize("cell", ["14.30", "14,3", 14.3, "1430", dt.datetime(2027, 1, 4, 14, 30)])
def test_a_time_that_might_be_a_quantity_or_have_a_day(cell):
    assert (clock(cell), sure_clock(cell)) == (14.5 * 3600, None)


@pytest.mark.parametrize("cell", ["24:01", "8:60", "14:30 am", "half past"])
def test_no_time(cell):
    with pytest.raises(Unreadable):
        clock(cell)


@pytest.mark.parametrize(
    ("cell", "mark", "value"),
    [
        ("1,250", ".", 1250),
        ("1,250", ",", 1.25),
        (1.125, "", 1.125),
        ("1 250,5", "", 1250.5),
        ("1'250.5", "", 1250.5),
        ("\N{MINUS SIGN}2,5", "", -2.5),
    ],
)
def test_numbers(cell, mark, value):
    assert number(cell, mark) == value


@pytest.mark.parametrize("cell", ["1,250", "1e999", "nan", "1_0", "1,2,3", True])
def test_no_number(cell):
    with pytest.raises(Unreadable):
        number(cell)


def test_a_list_is_whole():
    assert listed("ABCDEFGHIJ") == "A, B, C, D, E, F, G, H, I and J"
