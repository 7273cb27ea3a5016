"""The School and Holidays sheets: the school's name, and the document's `calendar`."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from typing import Any

import pydantic

import overnight
from overnight.models.tabular.cells import Cell, date, tidy
from overnight.models.tabular.table import Row
from overnight.models.timetable.school import School
from overnight.models.timetable.school.calendar import Holiday, Term, causes, heading

_DATES = ("first_day", "last_day")
_COLUMNS = [field for field in Term.model_fields if field != "holidays"]


def read_calendar(about: Sequence[Row], holidays: Sequence[Row]) -> tuple[str, dict[str, Any]]:
    for row in about[1:]:
        if any(map(row.has, row.table.columns)):
            advice = "For the time between terms, add a Holidays sheet"
            row.fault("", f"this sheet has one row. {advice}")
    found = [holiday for row in holidays if (holiday := _holiday(row))]
    values: dict[str, object] = {"holidays": found or None}
    for row in about[:1]:
        values |= {f: row.read(heading(f), date if f in _DATES else tidy, None) for f in _COLUMNS}
    try:
        calendar = (term := Term.model_validate(values)).to_json()
        if len(term.idle_holidays()) == len(holidays):
            _check_years(term, holidays)
    except pydantic.ValidationError as error:
        calendar = {}
        for field, cause in causes(error):
            (holidays if field == "holidays" else about)[0].fault(heading(field), cause)
    return about[0].text("Name") if about else "", calendar


def _check_years(term: Term, rows: Sequence[Row]) -> None:
    """Holidays outside the term are allowed, unless another year would put them inside it."""
    if (first := term.first_day) and (last := term.last_day):
        for row, holiday in zip(rows, term.idle_holidays(), strict=True):
            if (holiday.first - first) % dt.timedelta(days=365) <= last - first:
                cause = f"{holiday.first} is outside the term, {first} to {last}"
                row.fault_or_remark("From", f"{cause}: correct its year, or delete the row")


def _holiday(row: Row) -> Holiday | None:
    if not (row.require("From") and (first := row.read("From", date, None))):
        return None
    name = "; ".join(filter(None, (row.text("Name"), *map(tidy, row.others))))
    try:
        return Holiday.model_validate(
            {"from": first, "to": row.read("To", date, first), "name": name}
        )
    except pydantic.ValidationError as error:
        row.fault("To", error.errors()[0]["msg"].removeprefix("Value error, "))
        return None


def calendar_rows(school: School) -> tuple[dict[str, Cell], list[dict[str, Cell]]]:
    """The cells of the School sheet's row, and of each holiday's."""
    try:
        term = Term.of(school)
    except overnight.BadInput:
        term = Term.model_validate({})  # It is the document's own field, and means nothing here.
    about: dict[str, Cell] = {"Name": "" if school.origin.get("unnamed") else school.name}
    about |= {heading(field): getattr(term, field) or "" for field in _COLUMNS}
    about["Periods in a day"] = school.periods_per_day or ""
    return about, [{"From": h.first, "To": h.last, "Name": h.name} for h in term.holidays or ()]
