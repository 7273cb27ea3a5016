"""The looks of an ods file."""

from __future__ import annotations

import re
from collections.abc import Mapping

from overnight.models.tabular.looks.elements import walk
from overnight.models.tabular.looks.marks import PLAIN, Looks, Piece, Rows, Style
from overnight.models.tabular.looks.number_formats import (
    NumberFormat,
    Section,
    read_condition,
    worded,
    words_of,
)

# The file repeats its last row and cell to the edge of the sheet.
_MOST_REPEATS = 20_000
_MOST_DIGITS = 40
_CELLS = ("table-cell", "covered-table-cell")
# A text style may hand numbers on to another.
_FORMATS = ("number-style", "currency-style", "time-style", "date-style", "text-style")
_FIGURES = {"number", "scientific-number", "fraction", "hours", "minutes", "seconds", "am-pm"}
_FIGURES |= {"day", "month", "year", "day-of-week"}


def read_looks(parts: Mapping[str, bytes], sheets: Mapping[str, Rows]) -> dict[str, Looks]:
    styles = _Styles()
    for part in ("styles.xml", "content.xml"):
        xml = re.sub(rb"(?s)<office:body>.*</office:body>", b"", parts.get(part, b""))
        walk(xml, styles.start, styles.text)
    reader = _SheetsReader(styles, sheets)
    walk(parts["content.xml"], reader.start, reader.text, reader.end)
    return reader.found


class _Styles:
    """All by name. A style that says nothing of a line through it is not in `strikes`."""

    def __init__(self) -> None:
        self.strikes: dict[str, bool] = {}
        self.raised: set[str] = set()
        self._format_names: dict[str, str] = {}
        # Of a number format: the texts around its figures.
        self._texts: dict[str, list[str]] = {}
        self._scaled: set[str] = set()
        # Of a format for whole numbers: its least digits, and texts by the digits after them.
        self._digits: dict[str, tuple[int, dict[int, str]]] = {}
        self._position = 0
        # Each condition, with the style that then applies.
        self._maps: dict[str, list[tuple[str, str]]] = {}
        self._name = ""

    def start(self, path: list[str], attributes: dict[str, str]) -> None:
        tag, parent, name = path[-1], "".join(path[-2:-1]), self._name
        if tag == "style":
            name, base = attributes.get("name", ""), attributes.get("parent-style-name", "")
            inherited = self._format_names.get(base, "")
            self._name, self._format_names[name] = (
                name,
                attributes.get("data-style-name", inherited),
            )
            if base in self.strikes:
                self.strikes[name] = self.strikes[base]
        elif tag in _FORMATS:
            self._name = attributes.get("name", "")
            self._texts[self._name] = [""]
        elif tag == "map" and parent in ("style", *_FORMATS):
            applied = attributes.get("condition", ""), attributes.get("apply-style-name", "")
            self._maps.setdefault(name, []).append(applied)
        elif (parent, tag) == ("style", "text-properties"):
            lines = (attributes.get(f"text-line-through-{key}") for key in ("style", "type"))
            if said := list(filter(None, lines)):
                self.strikes[name] = "none" not in said
            if re.match("super|[1-9]", attributes.get("text-position", "")):
                self.raised.add(name)
        elif parent in _FORMATS and tag in _FIGURES:
            self._texts.setdefault(name, [""]).append("")
            self._scaled.update([name] * ("display-factor" in attributes))
            if attributes.get("decimal-places") == "0" and attributes.get("grouping") != "true":
                self._digits[name] = int(attributes.get("min-integer-digits", 1)), {}
        elif tag == "embedded-text":
            self._position = int(attributes.get("position", 0))

    def text(self, path: list[str], text: str) -> None:
        if path[-1] in ("text", "currency-symbol") and "".join(path[-2:-1]) in _FORMATS:
            self._texts.setdefault(self._name, [""])[-1] += text
        elif path[-1] == "embedded-text" and self._name in self._digits:
            self._digits[self._name][1][self._position] = text

    def of_cells(self) -> dict[str, Style]:
        return {
            name: Style(self.strikes.get(name, False), self._number_format(format_name))
            for name, format_name in self._format_names.items()
        }

    def striking_by_rule(self) -> set[str]:
        maps = self._maps.items()
        return {name for name, its in maps if any(self.strikes.get(other) for _, other in its)}

    def _number_format(self, name: str) -> NumberFormat:
        parts = [*self._maps.get(name, [])[:3], ("", name)]
        return worded([self._section(read_condition(condition), each) for condition, each in parts])

    def _section(self, condition: tuple[str, float] | None, name: str) -> Section:
        texts = [] if name in self._scaled else self._texts.get(name, [])
        before, after = words_of(texts)
        if name not in self._digits or len(texts) != 2:
            return Section(condition, before, after)
        least, inner = self._digits[name]
        places = range(min(max(inner, default=0), _MOST_DIGITS), 0, -1)
        between = (inner.get(place, "") for place in places)
        return Section(
            condition, before, after, (texts[0], *between, texts[1]), min(least, _MOST_DIGITS)
        )


class _SheetsReader:
    def __init__(self, styles: _Styles, sheets: Mapping[str, Rows]) -> None:
        self.found: dict[str, Looks] = {}
        self._sheets, self._line_of, self._raised = sheets, styles.strikes, styles.raised
        self._styles, self._by_rule = styles.of_cells(), styles.striking_by_rule()
        self._name, self._rows, self._columns = "", range(0), range(0)
        self._of_columns, self._of_row = list[str](), ""
        # Of the cell in hand: its style, the spans that are open, and the pieces of its text.
        self._style = ""
        self._spans = [Piece()]
        self._pieces: set[Piece] = set()

    def start(self, path: list[str], attributes: dict[str, str]) -> None:
        tag = path[-1]
        if tag == "table":
            self._name, self._rows, self._of_columns = attributes.get("name", ""), range(0), []
            if self._name in self._sheets:
                self.found.setdefault(self._name, Looks())
        if (looks := self.found.get(self._name)) is None:
            return
        across = min(_MOST_REPEATS, int(attributes.get("number-columns-repeated", 1)))
        if tag == "table-column" and len(self._of_columns) < _MOST_REPEATS:
            if attributes.get("visibility", "visible") != "visible":
                first, width = len(self._of_columns), len(self._sheets[self._name][0])
                looks.hidden_columns += range(first, min(first + across, width))
            self._of_columns += [attributes.get("default-cell-style-name", "")] * across
        elif tag == "table-row":
            self._rows = _after(self._rows, int(attributes.get("number-rows-repeated", 1)))
            self._columns, self._of_row = range(0), attributes.get("default-cell-style-name", "")
            if attributes.get("visibility", "visible") != "visible":
                looks.hidden_rows += self._rows[:_MOST_REPEATS]
        elif tag in _CELLS:
            self._columns = _after(self._columns, across)
            self._style, self._pieces = attributes.get("style-name") or self._of_row, set()
        elif tag == "span":
            name, outer = attributes.get("style-name", ""), self._spans[-1]
            self._spans.append(
                Piece(self._line_of.get(name, outer.is_struck), name in self._raised)
            )
        elif tag == "annotation":
            looks.commented.append((self._rows.start, self._columns.start))

    def text(self, path: list[str], text: str) -> None:
        if "p" in path and "annotation" not in path and text.strip():
            self._pieces.add(self._spans[-1].with_text(text))

    def end(self, path: list[str]) -> None:
        if (looks := self.found.get(self._name)) is None:
            return
        if path[-1] == "span" and self._spans[1:]:
            self._spans.pop()
        elif path[-1] in _CELLS and (cells := self._sheets[self._name]):
            for at in range(self._columns.start, min(self._columns.stop, len(cells[0]))):
                name = self._style or "".join(self._of_columns[at : at + 1])
                looks.strikes_by_rule |= name in self._by_rule
                if (style := self._styles.get(name, PLAIN)) != PLAIN or any(map(any, self._pieces)):
                    for row in range(self._rows.start, min(self._rows.stop, len(cells))):
                        looks.add(cells, row, at, style, self._pieces)


def _after(earlier: range, count: int) -> range:
    return range(earlier.stop, earlier.stop + count)
