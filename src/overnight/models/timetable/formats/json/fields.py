"""Takes values out of JSON objects, and collects every fault with its place."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from overnight.models.faults import Faults
from overnight.models.timetable.school import Id
from overnight.models.words import closest

REQUIRED: Any = object()
# The search for a near name is slow, and nobody reads this many faults.
_FAULTS_WITH_ADVICE = 25


class Fields:
    """One object of a document. After a fault its methods return a harmless stand-in."""

    def __init__(self, values: Mapping[str, Any], place: str, faults: Faults) -> None:
        self.values, self.place, self.faults = values, place, faults

    def has(self, key: str) -> bool:
        return self.values.get(key) is not None

    def lists(self, key: str, kind: type) -> bool:
        value = self.values.get(key)
        return isinstance(value, list) and all(isinstance(item, kind) for item in value)

    def fault(self, key: str, cause: str) -> None:
        self.faults.add(".".join(filter(None, (self.place, key))), cause)

    def wrong(self, key: str, expected: str) -> None:
        if key not in self.values:
            self.fault(key, "this field is missing")
        else:
            self.fault(key, f"should be {expected}, not {_quote(self.values[key])}")

    def unknown(self, key: str, noun: str, name: object, known: Iterable[str]) -> None:
        cause = f"there is no {noun} {_quote(name)}"
        if isinstance(name, str) and len(self.faults) < _FAULTS_WITH_ADVICE:
            near = closest(name, known)
            cause += f": did you mean '{near}'?" if near else ""
        self.fault(key, cause)

    def text(self, key: str, default: str = REQUIRED) -> str:
        value = self.values.get(key)
        if is_id(value):
            return str(value)
        if value is not None or default is REQUIRED:
            self.wrong(key, "text")
            return ""
        return default

    def number(self, key: str, default: int, least: int, most: int) -> int:
        value = self.values.get(key)
        digits = isinstance(value, str) and value.strip().isdecimal() and len(value) < 12
        if digits or (isinstance(value, float) and value.is_integer()):
            value = int(self.values[key])
        if type(value) is int and least <= value <= most:
            return value
        if value is not None or default is REQUIRED:
            self.wrong(key, f"a whole number from {least:,} to {most:,}")
            return least
        return default

    def flag(self, key: str, default: bool) -> bool:
        value = self.values.get(key)
        if value is not None and not isinstance(value, bool):
            self.wrong(key, "true or false")
        return value if isinstance(value, bool) else default

    def names(self, key: str) -> list[str]:
        """A list of names or ids, without repeats. An absent list is empty."""
        value = self.values.get(key)
        value = list(map(_whole, value)) if isinstance(value, list) else value
        if isinstance(value, list) and all(map(is_id, value)):
            return list(dict.fromkeys(map(str, value)))
        if isinstance(value, list):
            index, item = next(pair for pair in enumerate(value) if not is_id(pair[1]))
            self.fault(f"{key}[{index}]", f"should be a name or an id, not {_quote(item)}")
        elif value is not None:
            self.wrong(key, "a list of names or ids")
        return []

    def objects(self, key: str, most: int, *, required: bool = True) -> Iterator[Fields]:
        value = self.values.get(key)
        if not isinstance(value, list):
            if required or value is not None:
                self.wrong(key, "a list")
        elif len(value) > most:
            self.fault(key, f"has {len(value):,} entries, and the limit is {most:,}")
        else:
            for index, item in enumerate(value):
                if isinstance(item, dict):
                    yield Fields(item, f"{key}[{index}]", self.faults)
                else:
                    self.fault(f"{key}[{index}]", f"should be an object, not {_quote(item)}")

    def own_id(self, taken: dict[str, str]) -> Id:
        """The object's id. `taken` holds the place of each id so far."""
        value: Any = id_of(self.values)
        if not is_id(value):
            self.wrong("id", "a whole number or text")
            return self.place
        if taken.setdefault(str(value), self.place) != self.place:
            self.fault("id", f"duplicate id {_quote(value)}: {taken[str(value)]} has it too")
        found: Id = value
        return found

    def reference(self, key: str, positions: Mapping[str, int]) -> int | None:
        """The position of the timeslot or room given here, as its id or as the whole object."""
        value = self.values.get(key)
        if value is None:
            return None
        wanted = id_of(value) if isinstance(value, dict) else _whole(value)
        if not is_id(wanted):
            self.wrong(key, f"the id of a {key}, or an object with that id")
        elif str(wanted) not in positions:
            self.unknown(key, f"{key} with the id", wanted, positions)
        return positions.get(str(wanted))


def id_of(entry: Mapping[str, Any]) -> Any:
    """A room that has no id goes by its name, and a timeslot by its day and start."""
    if entry.get("id") is not None or "subject" in entry:
        return _whole(entry.get("id"))
    if "dayOfWeek" in entry:
        return f"{entry['dayOfWeek']} {entry.get('startTime')}"
    return entry.get("name")


def _whole(value: object) -> object:
    """A data frame with a gap in a column of ids writes 1.0 for 1."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def is_id(value: object) -> bool:
    return type(value) in (int, str)


def _quote(value: object) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return f"{value!r:.60}"
