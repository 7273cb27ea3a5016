"""One text or cell, given to everything that reads a duration, a deadline, a time or a number."""

import datetime as dt
import json
from contextlib import suppress
from dataclasses import replace
from zoneinfo import ZoneInfo

from overnight import OvernightError, Source
from overnight.core import units
from overnight.models.routing import routing
from overnight.models.routing.formats.stops import cells as of_stops
from overnight.models.tabular import cells, clocks, numbers
from overnight.models.tabular.weekdays import english_weekday
from overnight.models.timetable import timetable
from overnight.models.timetable.formats.spreadsheet.week.times import Times
from overnight.models.timetable.formats.spreadsheet.week.timeslots import default_week
from tests.fuzz.mutations import changed_text
from tests.fuzz.tables import TYPED, cell_of

PARAMS = []
OF_COMMANDS = """30s|1h30m|1.5 hours|7d|06:00|6 pm|6.30am|2027-03-01T06:00|2027-03-01 06:00+01:00
|0001-01-01|9999-12-31T23:59|512M|1.5GiB|1%|1e-4|2027-02-15 to 2027-02-19, 2027-05-03"""
OF_STOPS = """8:30|8.30|0830|8h30|2:15 pm|12 noon|26:00|14 Uhr|08:00-12:00|2-4 pm|9-5|22:00-02:00
|8-12; 14-17|8:00-12:00 14:00-17:00|between 9 and 11|before 10:00|after 2 pm|from 8 to 9|10 min
|1 h 30 min|0:10|0:10:30|90 s|12:00-14:00 30 min|45 min between 11 and 2 pm|30 min at 12:30
|4°53'24"W|52,37 N|52.37, 4.89|1 250,5|12 km|€ 3/h|12 kg|0,5 m³|high|p2|yes|no"""
OF_SCHOOLS = """Mon|Sat-Wed|Tue 8:30-10:05; Wed-Fri afternoon|P3|periods 4, 5 and 7|4th-6th period
|Mon 3-5|every day except Fri|mornings except Mon P1|first 2 periods|last period|after lunch
|from P5|until 11|9:00 on Tuesday|Mon & Wed, P1-2|between P2 and P4|never|Day 1-3|Week A"""
_NOW = [
    dt.datetime(2027, 3, 27, 23, tzinfo=ZoneInfo("Europe/Berlin")),
    dt.datetime(2027, 10, 31, 2, 30),
]


def phrases(text):
    return text.replace("\n", "").split("|")


_PHRASES = phrases("|".join([OF_COMMANDS, OF_STOPS, OF_SCHOOLS]))
_WORDS = [*_PHRASES, *sorted({word for phrase in _PHRASES for word in phrase.split()})]


def seeds():
    return (Source("a", json.dumps(value).encode()) for value in [*_PHRASES, *TYPED])


def mutate(source, chance, scramble):
    value = json.loads(source.data)
    if isinstance(value, float | int) and chance.random() < 0.5:
        value = max(-1e308, min(1e308, value * chance.uniform(-1, 4) + chance.choice([0, 1])))
    else:
        value = changed_text(str(cell_of(value)), _WORDS, chance, scramble)
    return replace(source, data=json.dumps(value, ensure_ascii=False).encode())


def check(source):
    cell = cell_of(json.loads(source.data))
    for reader in (*_OF_TEXT * isinstance(cell, str), *_OF_CELLS):
        with suppress(OvernightError, cells.Unreadable):
            reader(float(cell) if type(cell) is int else cell)


def _duration(text):
    assert 0 <= units.seconds(text) <= units.LONGEST_SECONDS
    units.show_duration(units.seconds(text))


def _deadline(text):
    for now in _NOW:
        assert 0 <= units.seconds_until(text, now) <= units.LONGEST_SECONDS


def _clock(cell):
    assert 0 <= (seconds := clocks.clock(cell)) <= clocks.DAY
    assert clocks.clock(cells.clock_text(seconds)) == seconds


def _windows(cell):
    for opens, closes in of_stops.split_windows(cell):
        of_stops.shows_24_hours(opens, closes)
        assert all(of_stops.read_time(x, ".", "", clock=True) >= 0 for x in (opens, closes) if x)


def _week():
    return Times(default_week(), english_weekday)


_OF_TEXT = [
    _duration,
    _deadline,
    lambda text: units.show_size(units.byte_count(text)),
    lambda text: units.fraction(text, "gap"),
    lambda text: routing.read_params({"max_duration": text}),
    lambda text: timetable.read_params({"holidays": text, "school_days": text}),
]
_OF_CELLS = [
    _clock,
    _windows,
    cells.date,
    numbers.whole,
    lambda cell: numbers.number(cell, numbers.decimal_mark([cell], [], ";")),
    lambda cell: of_stops.read_time(cell, ",", "hours", clock=False),
    lambda cell: of_stops.read_duration(cell, ".", "mm:ss"),
    lambda cell: of_stops.read_duration(cell, "", "", is_long=True),
    lambda cell: of_stops.read_break(cell, 8 * 60),
    lambda cell: of_stops.read_break(cell, 22 * 60),
    lambda cell: of_stops.read_angle(cell, "longitude"),
    lambda cell: of_stops.read_distance(cell, ".", "miles"),
    lambda cell: of_stops.read_money(cell, ","),
    of_stops.read_position,
    of_stops.read_priority,
    lambda cell: _week().read(cell, whole=True),
    lambda cell: _week().periods(["Monday"], cell),
    lambda cell: _week().days(cell),
]
