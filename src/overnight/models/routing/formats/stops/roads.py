"""Distances and driving times by road: a square table with names, or a row for each leg."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from statistics import median

import overnight
from overnight.models.routing.formats.stops import cells
from overnight.models.routing.formats.stops.columns import ROADS
from overnight.models.routing.formats.stops.marked_rows import STRUCK
from overnight.models.routing.formats.stops.shown_words import show_units
from overnight.models.routing.formats.stops.values import Values
from overnight.models.routing.measures import Measures
from overnight.models.routing.problem import MAX_MATRIX_PLACES, Place, Problem, refuse_too_many
from overnight.models.tabular.cells import Cell, Unreadable, folded, is_nothing, plain, quoted, tidy
from overnight.models.tabular.looks.marks import Looks
from overnight.models.tabular.numbers import decimal_mark
from overnight.models.tabular.sheets import HEADER_WITHIN_ROWS, Sheet
from overnight.models.tabular.table import Notes, Table
from overnight.models.tabular.unread import check_unread, places_of
from overnight.models.words import listed

Matrix = list[list[float]]

_TIME = re.compile(r"\b(durations?|(drive|travel)?times?|minutes|mins?|seconds|secs|hours)\b")
_DISTANCE = re.compile(r"\b(distances?|km|kilomet\w+|miles|metres|meters|matrix)\b")
_CELLS_FOR_THE_MARK = 5_000


@dataclass
class _Legs:
    """One table. Its cells are by the folded names of their two ends, with a row and a column."""

    sheet: Sheet
    key: str
    # What the user wrote about it, in which its unit may stand.
    about: str
    cells: dict[str, dict[str, tuple[int, int]]] = field(default_factory=dict)


def is_road_table(sheet: Sheet) -> bool:
    """By its shape, or failing that by its name."""
    is_named = _DISTANCE.search(_words(sheet.meant_name))
    return _is_list(sheet) or _top_of_square(sheet) is not None or bool(is_named)


def read_roads(
    tables: Sequence[tuple[Sheet, str]],
    places: list[Place],
    typed: list[str],
    notes: Notes,
    values: Values,
) -> dict[str, tuple[Matrix, str]]:
    """Under "distances" and "durations", a matrix over `places`, and the unit that was stated.

    Each sheet comes with which of the two it is said to be, if it is. `typed` has the name that
    each place was given in the file.
    """
    found: dict[str, tuple[Matrix, str]] = {}
    for sheet, said in tables:
        refuse_too_many(len(places), MAX_MATRIX_PLACES, "places in a table of distances")
        for legs in _list(sheet, notes) if _is_list(sheet) else [_square(sheet, said, notes)]:
            if legs.key in found:
                raise overnight.BadInput(
                    f"a second table of {legs.key}: keep one", place=_of(sheet)
                )
            _follow_looks(legs, notes, values)
            found[legs.key] = _matrix(legs, _labels(legs, places, typed), notes)
    notes.faults.refuse()
    return found


def refuse_wrong_units(problem: Problem, units: dict[str, str]) -> None:
    """A table that states no unit is in kilometres or minutes, and must look like it."""
    if problem.coordinates != "degrees":
        return
    ends = range(1, len(problem.places))
    driven = problem.distances[0][1:] if problem.distances else []
    if problem.depots[0].x is not None:
        measures = Measures(problem.model_copy(update={"distances": None, "durations": None}))
        straight = (measures.legs(0, ends)[0] / measures.distance_scale).tolist()
        ratio = _usual_ratio(driven, straight)
        if units.get("distances") == "" and not 0.95 < ratio < 100:
            guess = "metres" if ratio > 1 else "miles"
            cause = f"are {ratio:.3g} times the straight lines in km: if they are in {guess}"
            raise overnight.BadInput(f"the distances {cause}, write that in the table's first cell")
        driven = driven or straight
    if problem.durations and units["durations"] == "":
        speed = 60 * _usual_ratio(driven, problem.durations[0][1:])
        if not 3 < speed < 200:
            guess = "hours" if speed > 3 else "seconds"
            cause = f"would mean {speed:.3g} km/h as minutes: if they are in {guess}"
            raise overnight.BadInput(f"the durations {cause}, write that in the table's first cell")


def _usual_ratio(above: list[float], below: list[float]) -> float:
    ratios = [a / b for a, b in zip(above, below, strict=False) if a and b > 0.2]
    return median(ratios) if ratios else 1


def _of(sheet: Sheet) -> str:
    return f"sheet '{sheet.name}'"


def _words(text: str) -> str:
    return plain(text).replace("_", " ")


def _is_list(sheet: Sheet) -> bool:
    top, headings = sheet.header(ROADS)
    width = sum(cell != "" for cell in sheet.rows[top]) if sheet.rows else 0
    is_named = "distance" in headings or width == 3
    return headings > {"from", "to"} and is_named and width <= len(headings) + 2


def _list(sheet: Sheet, notes: Notes) -> Iterator[_Legs]:
    table = Table(sheet, ROADS, notes)
    rows = list(table)
    for heading in (heading for heading in ("distance", "duration") if heading in table.columns):
        legs = _Legs(sheet, f"{heading}s", _words(tidy(table.typed_heading(heading))))
        for row in rows:
            start, end = folded(row.cell("from")), folded(row.cell("to"))
            spot = row.index, table.columns[heading]
            earlier = legs.cells.setdefault(start, {}).setdefault(end, spot)
            if _cell(sheet, earlier) != row.cell(heading):
                row.fault(heading, f"row {earlier[0] + 1} has another value for the same leg")
        yield legs


def _top_of_square(sheet: Sheet) -> int | None:
    """The header: a row of which most cells begin the rows below it."""
    starts = [next((folded(c) for c in row if c != ""), "") for row in sheet.rows]
    for at, row in enumerate(sheet.rows[:HEADER_WITHIN_ROWS]):
        names = {folded(cell) for cell in row if cell != ""}
        if (shared := len(names & set(starts[at + 1 :]))) >= 2 and 2 * shared >= len(names):
            return at
    return None


def _square(sheet: Sheet, said: str, notes: Notes) -> _Legs:
    if (top := _top_of_square(sheet)) is None:
        cause = "not a table of roads: write the places' names along its top and down its side"
        raise overnight.BadInput(f"{cause}, or use columns from, to and distance", place=_of(sheet))
    body = [
        (at, row) for at, row in enumerate(sheet.rows) if at > top and any(c != "" for c in row)
    ]
    side = min(next(at for at, cell in enumerate(row) if cell != "") for _, row in body)
    header = sheet.rows[top]
    # Some programs leave out the cell in the corner.
    header = [""] * (len(body[0][1]) == len(header) + 1 and header[side] != "") + header
    above = [cell for row in sheet.rows[:top] for cell in row]
    # The nearest to the numbers counts first.
    texts = [_words(tidy(text)) for text in (header[side], *above, sheet.meant_name, sheet.name)]
    telling = next((t for t in texts if _TIME.search(t) or cells.unit_of_distance(t)), "")
    key = said or ("durations" if _TIME.search(telling) else "distances")
    legs, columns = _Legs(sheet, key, " ".join(texts)), dict[str, int]()
    for at, cell in enumerate(header):
        if at > side and cell != "" and columns.setdefault(folded(cell), at) != at:
            notes.faults.add(sheet.place(top, at), f"{quoted(cell)} has two columns")
    for at, row in body:
        if (start := folded(row[side])) in legs.cells and start:
            notes.faults.add(sheet.place(at, side), f"{quoted(row[side])} has two rows")
        legs.cells[start] = {end: (at, column) for end, column in columns.items()}
    return legs


def _follow_looks(legs: _Legs, notes: Notes, values: Values) -> None:
    sheet, looks = legs.sheet, legs.sheet.looks
    if looks == Looks():
        return
    spots = {spot for ends in legs.cells.values() for spot in ends.values()}
    show_units(sheet, notes, values, lambda row, at: (row, at) in spots)
    top = min((row for row, _ in spots), default=0) - 1
    check_unread(sheet, notes, top, {at for _, at in spots})
    if where := places_of(sheet, spots.intersection((row, at) for row, at in looks.struck)):
        notes.faults.add(where, STRUCK)


def _labels(legs: _Legs, places: list[Place], typed: list[str]) -> list[str]:
    """What the table calls each place: its name, or else its order number or another column."""
    known = {*legs.cells, *(end for ends in legs.cells.values() for end in ends)}
    headings = dict.fromkeys(heading for place in places for heading in place.details)
    options = [[folded(place.name) for place in places], list(map(folded, typed))]
    options += [[folded(p.details.get(heading, p.name)) for p in places] for heading in headings]
    # A number format may show 105 as SO-00105.
    options += [[re.sub(r"^\D*0*(?=\d)", "", label) for label in each] for each in options[2:]]

    def shared(labels: list[str]) -> list[str]:
        first: dict[str, tuple[float | None, float | None]] = {}
        pairs = zip(labels, places, strict=True)
        return [p.name for label, p in pairs if first.setdefault(label, (p.x, p.y)) != (p.x, p.y)]

    labels = max(
        options,
        key=lambda each: (
            len(known.intersection(each)),
            sum(map(known.__contains__, each)),
            -len(shared(each)),
        ),
    )
    if absent := [p.name for p, label in zip(places, labels, strict=True) if label not in known]:
        cause = f"the table of {legs.key} lacks {listed(map(quoted, absent), 10)}"
        raise overnight.BadInput(cause, place=_of(legs.sheet))
    if twins := shared(labels):
        cause = f"{quoted(twins[0])} has the name of another place, so the table cannot tell which"
        raise overnight.BadInput(cause, place=_of(legs.sheet))
    return labels


def _cell(sheet: Sheet, spot: tuple[int, int] | None) -> Cell:
    row = sheet.rows[spot[0]] if spot else []
    return row[spot[1]] if spot and spot[1] < len(row) else ""


def _parser(legs: _Legs) -> tuple[Callable[[Cell], float], str]:
    """And the unit that was stated, above the table or in its cells."""
    spots = (spot for ends in legs.cells.values() for spot in ends.values())
    sample = [_cell(legs.sheet, s) for s, _ in zip(spots, range(_CELLS_FOR_THE_MARK), strict=False)]
    mark = decimal_mark(sample, [], legs.sheet.separator)
    is_time = legs.key == "durations"
    unit_of = cells.unit_of_time if is_time else cells.unit_of_distance
    unit = unit_of(legs.about)

    @cache
    def parse(cell: Cell) -> float:
        if not tidy(cell) or is_nothing(cell):
            return math.nan
        if is_time:
            return cells.read_duration(cell, mark, unit, is_long=unit != "mm:ss")
        return cells.read_distance(cell, mark, unit)

    return parse, unit or unit_of(" ".join(map(plain, sample[:50])))


def _matrix(legs: _Legs, labels: list[str], notes: Notes) -> tuple[Matrix, str]:
    sheet, (parse, unit) = legs.sheet, _parser(legs)

    def value(start: str, end: str) -> float:
        spot = legs.cells.get(start, {}).get(end)
        try:
            return 0 if start == end else parse(_cell(sheet, spot))
        except Unreadable as error:
            notes.faults.add(sheet.place(*spot or (0, 0)), str(error))
            return 0

    matrix, mirrored = [[value(start, end) for end in labels] for start in labels], False
    for start, row in enumerate(matrix):
        for end in (end for end, length in enumerate(row) if math.isnan(length)):
            row[end], mirrored = matrix[end][start], True
            if math.isnan(row[end]) and start < end:
                ends = " and ".join(_typed(sheet, labels[at]) for at in (start, end))
                notes.faults.add(_of(sheet), f"the table of {legs.key} has nothing between {ends}")
    said = f"{legs.key.capitalize()} are from '{sheet.name}'"
    said += f", read as {unit}" * bool(unit)
    notes.remarks.append(
        said + ". A leg that is given one way is the same back." if mirrored else f"{said}."
    )
    return matrix, unit


def _typed(sheet: Sheet, label: str) -> str:
    return quoted(next((c for row in sheet.rows for c in row[:50] if folded(c) == label), label))
