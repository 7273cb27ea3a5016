"""Reads who and what there is: the Teachers, Groups and Rooms sheets, and names in lessons."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

from overnight.models.tabular.cells import (
    Cell,
    Unreadable,
    folded,
    is_nothing,
    plain,
    quoted,
    shown,
    tidy,
)
from overnight.models.tabular.numbers import whole
from overnight.models.tabular.table import Notes, Row
from overnight.models.timetable.reading import limits
from overnight.models.timetable.sheets.combined import abbreviated, means_everyone
from overnight.models.timetable.sheets.entries import Entries, own_cells
from overnight.models.timetable.sheets.names import Names, is_plain, joined
from overnight.models.timetable.words import listed

_SPELLINGS_CHECKED = 300
# A short word or a sign, which may join two names.
_LINK = re.compile(r" (?:\w{1,5}|and/or|[^\w\s]) | ?[|\\] ?| \((?:\w{1,5} )?|-")


class Register:
    """The teachers, the groups or the rooms: those on their own sheet, and those lessons name."""

    def __init__(self, heading: str, rows: Sequence[Row], notes: Notes) -> None:
        self.heading, self.names, self._notes = heading, Names(heading.lower()), notes
        self.rows = [
            (self.names.declare(row.text(heading)), row) for row in rows if row.require(heading)
        ]
        self.unlisted: dict[str, Row] = {}
        # Those of them whose names say what they are a part of.
        self.inferred: set[str] = set()
        self._listed = self.names.all
        self._uses: Counter[str] = Counter()
        self._alone: set[str] = set()
        self._typed: set[str] = set()
        self._has_names = False

    def survey(self, cells: Sequence[Cell]) -> None:
        """See how the column is written, before any of its cells is split."""
        texts = {shown(cell).strip() for cell in cells} - {""}
        self._alone = {folded(text) for text in texts if is_plain(text)}
        self._typed = set(map(folded, texts))
        self._has_names = bool(self._listed) or not all(
            means_everyone(text) or is_nothing(text) for text in texts
        )
        self.names.surnames_first = sum("," in text for text in texts) > len(self._alone)

    def is_everyone(self, cell: Cell) -> bool:
        """Whether a cell says 'all', with others for it to mean and nobody of that name."""
        return self._has_names and means_everyone(tidy(cell)) and not self._is_listed(tidy(cell))

    def named_in(self, row: Row, heading: str) -> list[str]:
        pieces = row.read_list(heading, self._split)
        return list(dict.fromkeys(self.use(piece, row, heading) for piece in pieces))

    def _split(self, cell: Cell) -> list[str]:
        pieces = self.names.split(cell, self._is_known)
        if self.heading == "Group":
            for text in re.split(r"[;\n]", shown(cell)):
                self._refuse_abbreviated(tidy(text), pieces)
        if self.heading != "Room" and not self._is_listed(tidy(cell)):
            self._refuse_choice(tidy(cell), pieces)
        return pieces

    def _refuse_choice(self, text: str, pieces: list[str]) -> None:
        """Taken as one new name, 'Ada oder Bo' would teach while Ada and Bo do."""
        advice = f"name one {self.names.noun}, or several with ';' between them if all take part"
        if len(pieces) > 1 and text.lower().count(" or ") > ";".join(pieces).lower().count(" or "):
            raise Unreadable(f"{quoted(text)} is a choice, which cannot be made yet: {advice}")
        for piece in (piece for piece in pieces if not self._is_listed(piece)):
            for link in islice(_LINK.finditer(piece), 20):
                ends = piece[: link.start()], piece[link.end() :].rstrip(")?")
                # A class may be called 7-1 beside a year 7 and a year 1, and a teacher Lee-Smith.
                is_one = link[0] == "-" and not all(re.fullmatch(r"\d+\D+", end) for end in ends)
                if all(map(self._is_known, ends)) and not is_one:
                    raise Unreadable(f"{quoted(piece)} names {listed(ends)}: {advice}")

    def _refuse_abbreviated(self, text: str, pieces: list[str]) -> None:
        """Taken as a group of its own, '7A/B' would have lessons while 7B has others."""
        classes = abbreviated(text, self._is_known)
        if set(map(folded, classes)) <= set(map(folded, pieces)) or self._is_listed(text):
            return
        # Beside '7A/A', '7A/B' is the other half of 7A.
        if folded(text[:-1] + classes[0][-1]) not in self._typed:
            advice = f"write '{joined(classes)}', or else list it on the Groups sheet"
            raise Unreadable(f"'{text}' may be several groups: {advice}")

    def _is_known(self, text: str) -> bool:
        return folded(text) in self._alone or self.names.find(text) is not None

    def _is_listed(self, text: str) -> bool:
        return (name := self.names.find(text)) is not None and name not in self.unlisted

    def use(self, text: str, row: Row, heading: str) -> str:
        if (name := self.names.find(text)) is None:
            checked = self._listed and len(self.unlisted) < _SPELLINGS_CHECKED
            if checked and (near := self.names.misspelt(text, self._listed)):
                cause = f"there is no {self.names.noun} '{text}': did you mean '{near}'?"
                row.fault(heading, f"{cause} If not, add it to the {self.heading}s sheet")
                return near
            self.unlisted[name := self.names.declare(text)] = row
        self._uses[name] += 1
        return name

    def add(self, name: str, row: Row) -> str:
        """One that the reader makes up."""
        if self.names.find(name) is None:
            self.unlisted[name] = row
        return self.names.adopt(name)

    def remark_on_spellings(self) -> None:
        everyone = self.names.all
        rare = [name for name in self.unlisted if self._uses[name] == 1][:_SPELLINGS_CHECKED]
        pairs = {frozenset((n, near)) for n in rare if (near := self.names.misspelt(n, everyone))}
        pairs |= self._namesakes()
        for first, second in sorted(map(sorted, pairs)):
            self._notes.remarks.append(
                f"'{first}' and '{second}' were taken as two {self.names.noun}s. "
                "If they are one, correct the spelling."
            )
        if self._listed and (lacking := listed(n for n in self.unlisted if n not in self.inferred)):
            self._notes.remarks.append(f"The {self.heading}s sheet lacks {lacking}.")

    def _namesakes(self) -> set[frozenset[str]]:
        """`Lind` beside `Mr Lind`, or `07A` beside `7-A`."""
        found: dict[str, list[str]] = {}
        for name in self.names.all:
            if self.heading == "Teacher":
                key = max(plain(name).replace(",", " ").split()[-2:] or [""], key=len)
            else:
                key = re.sub(r"^(year|class|form)|\b0+(?=\d)|\W(?=\D)", "", plain(name)).strip()
            found.setdefault(key, []).append(name)
        return {
            frozenset((short, name))
            for key, names in found.items()
            for short in (
                [n for n in names if plain(n) == key] or names * (self.heading != "Teacher")
            )[:1]
            for name in names
            if name != short and self.unlisted.keys() & {name, short}
        }

    def others(self) -> dict[str, list[object]]:
        """The user's own cells, by name."""
        return {name: own_cells(row) for name, row in reversed(self.rows) if row.table.others}


def room_entries(rooms: Register) -> Entries:
    entries, first = Entries(), dict[str, Row]()
    for name, row in rooms.rows:
        if (earlier := first.setdefault(name, row)) is not row:
            row.fault("Room", f"row {earlier.index + 1} has the room '{name}' too")
        room: dict[str, Any] = {"id": name, "name": name}
        if (capacity := row.read("Capacity", head_count, None)) is not None:
            room["capacity"] = capacity
        if row.has("Type"):
            room["type"] = row.text("Type")
        entries.add(row, room)
    for name in rooms.unlisted:
        entries.add(None, {"id": name, "name": name})
    return entries


def head_count(cell: Cell) -> int | None:
    return None if is_nothing(cell) else whole(cell, 0, limits.STUDENTS)
