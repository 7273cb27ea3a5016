"""The looks of an xlsx file."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from overnight.models.tabular.looks.elements import walk
from overnight.models.tabular.looks.marks import PLAIN, Looks, Piece, Pieces, Rows, Style
from overnight.models.tabular.looks.number_formats import NumberFormat, read_code

_CELL = re.compile(r"([A-Z]{1,3})(\d+)")
_RUN_SIGNS = re.compile(rb"[<:]strike\b|superscript")
# A sheet that has none of these, and no style that says something, need not be walked.
# The last sign is a formula with no value after it.
_SIGNS = re.compile(
    _RUN_SIGNS.pattern + rb"|hidden=.[1t]|[<:]f\b[^<]*(/>|</[\w:]*f>)(?!<[\w:]*v>[^<])"
)
_ZERO = re.compile(rb"(f|/)>\s*<[\w:]*v>0<")
# Nothing is planned with a column's total.
_TOTAL = re.compile(r"SUBTOTAL\(.*|SUM\(\$?([A-Z]+)\$?\d+:\$?\1\$?\d+\)")


def read_looks(parts: Mapping[str, bytes], sheets: Mapping[str, Rows]) -> dict[str, Looks]:
    book, found = _Book(parts), {}
    for name, part in book.sheet_parts.items():
        if name in sheets:
            xml, reader = parts.get(part, b""), _SheetReader(book, sheets[name])
            has_signs = _SIGNS.search(xml) or (book.is_uncalculated and _ZERO.search(xml))
            if book.styles or book.strings or book.striking_rules or has_signs:
                reader.read(xml)
            for kind, target in _relations(parts, part).values():
                if kind.endswith("/comments"):
                    reader.read_comments(parts.get(target))
            found[name] = reader.looks
    return found


def _relations(parts: Mapping[str, bytes], part: str) -> dict[str, tuple[str, str]]:
    """By id, the kind and the name of each part that this one refers to."""
    found, (folder, name) = {}, posixpath.split(part)

    def start(path: list[str], attributes: dict[str, str]) -> None:
        if path[-1] == "Relationship":
            target = posixpath.normpath(posixpath.join(folder, attributes["Target"])).lstrip("/")
            found[attributes["Id"]] = attributes.get("Type", ""), target

    walk(parts.get(f"{folder}/_rels/{name}.rels"), start)
    return found


def _is_on(attributes: Mapping[str, str], key: str = "val", default: str = "1") -> bool:
    return attributes.get(key, default) in ("1", "true")


def _spot(reference: str) -> tuple[int, int] | None:
    if not (found := _CELL.fullmatch(reference)):
        return None
    return int(found[2]) - 1, _column(found[1])


@cache
def _column(name: str) -> int:
    letters = enumerate(reversed(name))
    return sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in letters) - 1


class _RichText:
    """Follows the runs of one string. A run with no font of its own has the cell's."""

    def __init__(self) -> None:
        self.pieces: set[Piece] = set()
        self._piece = Piece()

    def start(self, path: list[str], attributes: dict[str, str]) -> None:
        if path[-1] == "r":
            self._piece = Piece()
        elif path[-1] == "rPr":
            self._piece = Piece(is_struck=False)
        elif path[-2:] == ["rPr", "strike"]:
            self._piece = self._piece._replace(is_struck=_is_on(attributes))
        elif path[-2:] == ["rPr", "vertAlign"]:
            self._piece = self._piece._replace(is_raised=attributes.get("val") == "superscript")

    def text(self, path: list[str], text: str) -> None:
        if path[-2:] == ["r", "t"] and text.strip():
            self.pieces.add(self._piece.with_text(text))


class _Book:
    """What the sheets share. Of styles and strings, only those that say something, by number."""

    def __init__(self, parts: Mapping[str, bytes]) -> None:
        self.sheet_parts: dict[str, str] = {}
        self.styles: dict[str, Style] = {}
        self.strings: dict[str, Pieces] = {}
        self.striking_rules: set[str] = set()
        # Its writer has left the formulas for a spreadsheet program to work out.
        self.is_uncalculated = False
        self._read_workbook(parts)
        self._read_styles(parts.get("xl/styles.xml"))
        strings = parts.get("xl/sharedStrings.xml", b"")
        if _RUN_SIGNS.search(strings) or any(style.is_struck for style in self.styles.values()):
            self._read_strings(strings)

    def _read_workbook(self, parts: Mapping[str, bytes]) -> None:
        related = _relations(parts, "xl/workbook.xml")

        def start(path: list[str], attributes: dict[str, str]) -> None:
            if path[-1] == "sheet" and (found := related.get(attributes.get("id", ""))):
                self.sheet_parts[attributes.get("name", "")] = found[1]
            elif path[-1] == "calcPr":
                self.is_uncalculated = _is_on(attributes, "fullCalcOnLoad", "0")

        walk(parts.get("xl/workbook.xml"), start)

    def _read_styles(self, xml: bytes | None) -> None:
        formats: dict[str, NumberFormat] = {}
        struck: list[bool] = []
        styles: list[Style] = []
        rules: list[bool] = []

        def start(path: list[str], attributes: dict[str, str]) -> None:
            match path[1:]:
                case ["numFmts", "numFmt"]:
                    code = read_code(attributes.get("formatCode", ""))
                    formats[attributes.get("numFmtId", "")] = code
                case ["fonts", "font"]:
                    struck.append(False)
                case ["fonts", "font", "strike"]:
                    struck[-1] = _is_on(attributes)
                case ["cellXfs", "xf"]:
                    font, key = int(attributes.get("fontId", 0)), attributes.get("numFmtId", "")
                    styles.append(
                        Style(0 <= font < len(struck) and struck[font], formats.get(key, ()))
                    )
                case ["dxfs", "dxf"]:
                    rules.append(False)
                case ["dxfs", "dxf", "font", "strike"]:
                    rules[-1] = _is_on(attributes)

        walk(xml, start)
        self.styles = {str(at): style for at, style in enumerate(styles) if style != PLAIN}
        self.striking_rules = {str(at) for at, strikes in enumerate(rules) if strikes}

    def _read_strings(self, xml: bytes) -> None:
        rich, count = _RichText(), 0

        def end(path: list[str]) -> None:
            nonlocal count
            if path[-1] == "si":
                if rich.pieces:
                    self.strings[str(count)], rich.pieces = rich.pieces, set()
                count += 1

        walk(xml, rich.start, rich.text, end)


class _SheetReader:
    def __init__(self, book: _Book, rows: Rows) -> None:
        self.looks, self._book, self._rows = Looks(), book, rows
        self._row = self._column = -1
        # Of the cell in hand: its attributes, the text of its formula and value, and its runs.
        self._cell: dict[str, str] = {}
        self._inside: defaultdict[str, str] = defaultdict(str)
        self._rich = _RichText()
        self._zeros: list[tuple[int, int]] = []
        self._has_results = False

    def read(self, xml: bytes) -> None:
        walk(xml, self._start, self._text, self._end)
        # Some writers save 0 as the value of every formula.
        if self._book.is_uncalculated and not self._has_results:
            self.looks.without_value += self._zeros

    def read_comments(self, xml: bytes | None) -> None:
        def start(path: list[str], attributes: dict[str, str]) -> None:
            if path[-1] == "comment" and (spot := _spot(attributes.get("ref", ""))):
                self.looks.commented.append(spot)

        walk(xml, start)

    def _start(self, path: list[str], attributes: dict[str, str]) -> None:
        match path[-1]:
            case "row":
                self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
                self.looks.hidden_rows += [self._row] * _is_on(attributes, "hidden", "0")
            case "c":
                spot = _spot(attributes.get("r", ""))
                self._column, self._cell = spot[1] if spot else self._column + 1, attributes
                self._inside.clear()
                self._rich.pieces.clear()
            case "col" if _is_on(attributes, "hidden", "0"):
                last = min(int(attributes["max"]), len(self._rows[0]))
                self.looks.hidden_columns += range(max(int(attributes["min"]) - 1, 0), last)
            case "f":
                self._inside["f"] = ""
            case "cfRule":
                self.looks.strikes_by_rule |= attributes.get("dxfId") in self._book.striking_rules
            case "strike" if "cfRule" in path:
                self.looks.strikes_by_rule |= _is_on(attributes)
            case _:
                self._rich.start(path, attributes)

    def _text(self, path: list[str], text: str) -> None:
        if path[-1] in ("f", "v"):
            self._inside[path[-1]] += text
        else:
            self._rich.text(path, text)

    def _end(self, path: list[str]) -> None:
        if path[-1] != "c":
            return
        spot, kind, value = (self._row, self._column), self._cell.get("t", "n"), self._inside["v"]
        pieces = self._book.strings.get(value, ()) if kind == "s" else self._rich.pieces
        style = self._book.styles.get(self._cell.get("s", "0"), PLAIN)
        self.looks.add(self._rows, *spot, style, pieces)
        if "f" not in self._inside or _TOTAL.fullmatch(self._inside["f"]):
            return
        if kind != "n" or value not in ("", "0"):
            self._has_results = True
        else:
            (self._zeros if value else self.looks.without_value).append(spot)
