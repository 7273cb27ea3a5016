"""The syntax of a VRPLIB file: `KEY : value` lines, and sections of numbers.

The vrplib package drops each row's node number, so that rows out of order are misread, and its
errors name no line.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import overnight
from overnight.models.routing.problem import (
    MAX_DEPOTS,
    MAX_MATRIX_PLACES,
    MAX_NUMBER,
    MAX_STOPS,
    refuse_too_many,
)

_PLACES = MAX_STOPS + MAX_DEPOTS
_LIMITS = {"CAPACITY", "SERVICE_TIME", "VEHICLES_MAX_DURATION", "VEHICLES_MAX_DISTANCE"}
_SECTIONS = _LIMITS | {"NODE_COORD", "DISPLAY_DATA", "DEMAND", "TIME_WINDOW", "DEPOT"}
_SECTIONS |= {"EDGE_WEIGHT", "VEHICLES_DEPOT"}
_KEYS = _LIMITS | {"NAME", "COMMENT", "TYPE", "DIMENSION", "VEHICLES", "DISTANCE", "BEST_KNOWN"}
_KEYS |= {"EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT", "NODE_COORD_TYPE", "DISPLAY_DATA_TYPE"}
_HEADING = re.compile(r"([A-Za-z][A-Za-z_]*)\s*:?\s*(.*)")


@dataclass
class _Entry:
    label: str
    line: int
    value: str
    rows: list[tuple[int, str]] = field(default_factory=list)


class VrplibText:
    """Keys are in capitals, and a section's key leaves out `_SECTION`."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._entries: dict[str, _Entry] = {}
        section, most = None, 0
        for number, line in enumerate(map(str.strip, lines), 1):
            if line.upper() == "EOF":
                break
            if not line or line.startswith("#"):
                continue
            if heading := _HEADING.fullmatch(line):
                section = self._add(_Entry(heading[1].upper(), number, heading[2]))
                size = self.count("DIMENSION", _PLACES) or MAX_MATRIX_PLACES
                is_matrix = heading[1].upper() == "EDGE_WEIGHT_SECTION"
                if is_matrix:
                    refuse_too_many(size, MAX_MATRIX_PLACES, "places in a table of distances")
                most = size * size if is_matrix else 2 * _PLACES
            elif section:
                section.rows.append((number, line))
                if len(section.rows) > most:
                    cause = f"{section.label} has more than the limit of {most:,} rows"
                    raise overnight.BadInput(cause, place=f"line {number}")
            else:
                cause = f"expected KEY : value or a section's name, not {line!r:.40}"
                raise overnight.BadInput(cause, place=f"line {number}")

    def _add(self, entry: _Entry) -> _Entry | None:
        key, place = entry.label.removesuffix("_SECTION"), f"line {entry.line}"
        is_section = key != entry.label
        if key not in (_SECTIONS if is_section else _KEYS):
            cause = f"{entry.label:.40} is not a VRPLIB field that routing supports"
            raise overnight.BadInput(cause, place=place)
        if key in self._entries and key != "COMMENT":
            cause = f"{key} was already given on line {self._entries[key].line}"
            raise overnight.BadInput(cause, place=place)
        if is_section and entry.value:
            entry.rows.append((entry.line, entry.value))
        self._entries[key] = entry
        return entry if is_section else None

    def has(self, key: str) -> bool:
        return key in self._entries

    def is_section(self, key: str) -> bool:
        return self.has(key) and self._entries[key].label != key

    def fault(self, key: str, cause: str) -> overnight.BadInput:
        if entry := self._entries.get(key):
            return overnight.BadInput(f"{entry.label}: {cause}", place=f"line {entry.line}")
        return overnight.BadInput(f"{key}: {cause}")

    def text(self, key: str) -> str:
        return self._entries[key].value.strip('"') if self.has(key) else ""

    def word(self, key: str) -> str:
        return self.text(key).upper()

    def count(self, key: str, limit: int) -> int | None:
        if not self.has(key):
            return None
        number = _number(self.text(key), self._entries[key].line)
        if not (number.is_integer() and 1 <= number <= limit):
            raise self.fault(key, f"must be a whole number from 1 to the limit of {limit:,}")
        return int(number)

    def numbers(self, key: str, *, signed: bool = False) -> list[float]:
        """A section's numbers, however they are spread over lines."""
        rows = self._entries[key].rows if self.has(key) else []
        return [_number(word, line, signed) for line, row in rows for word in row.split()]

    def each(self, key: str, count: int) -> list[float] | None:
        """One number for each node or vehicle, from a section or from one value for all."""
        if self.has(key) and not self.is_section(key):
            return [_number(self.text(key), self._entries[key].line)] * count
        table = self.table(key, count, 1)
        return [row[0] for row in table] if table else None

    def table(
        self, key: str, count: int, width: int, *, signed: bool = False
    ) -> list[list[float]] | None:
        """A section's rows, in the order of the number that starts each."""
        if not self.has(key):
            return None
        label, rows = self._entries[key].label, {}
        for line, row in self._entries[key].rows:
            first, *words = row.split()
            if len(words) != width:
                cause = f"a row of {label} has {width + 1} numbers, not {len(words) + 1}"
            elif not (at := _number(first, line)).is_integer() or not 1 <= at <= count:
                cause = f"rows of {label} are numbered from 1 to {count}, not {first:.20}"
            elif at in rows:
                cause = f"{label} has two rows numbered {first}"
            else:
                rows[at] = [_number(word, line, signed) for word in words]
                continue
            raise overnight.BadInput(cause, place=f"line {line}")
        if absent := next((at for at in range(1, count + 1) if at not in rows), None):
            raise self.fault(key, f"{len(rows)} rows of {count}; the first one missing is {absent}")
        return [rows[at] for at in range(1, count + 1)]


def _number(word: str, line: int, signed: bool = False) -> float:
    try:
        number = float(word)
    except ValueError:
        raise overnight.BadInput(f"{word!r:.40} is not a number", place=f"line {line}") from None
    if not (least := -MAX_NUMBER if signed else 0) <= number <= MAX_NUMBER:
        cause = f"{word:.40} is not between {least:,} and {MAX_NUMBER:,}"
        raise overnight.BadInput(cause, place=f"line {line}")
    return number
