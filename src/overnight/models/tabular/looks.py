"""What a workbook says by its looks, which Calamine does not read."""

from __future__ import annotations

import io
import posixpath
import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from xml.parsers import expat

# Whether it strikes a cell through, and the text that it shows after a number.
_Style = tuple[bool, str]
_PLAIN: _Style = False, ""
# After a comma, as in `0.0,"t"`, the number that is shown is not the cell's.
_AFTER_NUMBER = re.compile(r'[0#?]((?:"[^"]*"|\\.|_.| )+)(?:;|$)')
_CELL = re.compile(r"([A-Z]+)(\d+)")
# An ods file repeats its last row and cell to the edge of the sheet.
_MOST_REPEATS = 20_000


@dataclass
class Looks:
    """Rows and columns count from 0."""

    hidden_rows: list[int] = field(default_factory=list)
    struck: list[tuple[int, int]] = field(default_factory=list)
    # A row, a column, and the text that the cell's format shows after its number, such as "kg".
    units: list[tuple[int, int, str]] = field(default_factory=list)

    def add(self, row: int, column: int, style: _Style) -> None:
        self.struck += [(row, column)] * style[0]
        self.units += [(row, column, style[1])] * bool(style[1])


def read_looks(parts: Mapping[str, bytes], sheets: Container[str]) -> dict[str, Looks]:
    """By sheet, from the XML files in an xlsx or ods workbook."""
    return _ods(parts, sheets) if "content.xml" in parts else _xlsx(parts, sheets)


def read_xls_looks(data: bytes, sheets: Container[str]) -> dict[str, Looks]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        # Its warnings would go to standard output, where the parser's process answers.
        logfile=io.StringIO(),
        # Some exporters link the file's sectors in a way that only xlrd objects to.
        ignore_workbook_corruption=True,
    )
    struck = {at for at, font in enumerate(book.font_list) if font.struck_out}
    units = {key: _unit(found.format_str or "") for key, found in book.format_map.items()}
    styles = [(xf.font_index in struck, units.get(xf.format_key, "")) for xf in book.xf_list]
    found = {name: Looks() for name in book.sheet_names() if name in sheets}
    for name, looks in found.items():
        sheet = book.sheet_by_name(name)
        looks.hidden_rows += sorted(at for at, row in sheet.rowinfo_map.items() if row.hidden)
        for row in range(sheet.nrows):
            for column, value in enumerate(sheet.row_values(row)):
                if value != "":
                    looks.add(row, column, styles[sheet.cell_xf_index(row, column)])
    return found


def _unit(number_format: str) -> str:
    found = _AFTER_NUMBER.search(number_format.replace("General", "0"))
    return re.sub(r'_.|["\\]', "", found[1]).strip() if found else ""


def _walk(
    xml: bytes | None,
    start: Callable[[list[str], dict[str, str]], None],
    text: Callable[[list[str], str], None] = lambda path, text: None,
) -> None:
    """Gives each element's path and attributes, without their prefixes."""
    path: list[str] = []

    def enter(tag: str, attributes: dict[str, str]) -> None:
        path.append(tag.rpartition(":")[2])
        start(path, {key.rpartition(":")[2]: value for key, value in attributes.items()})

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = enter, lambda tag: path.pop()
    parser.CharacterDataHandler = lambda found: text(path, found)
    if xml:
        parser.Parse(xml, True)


def _xlsx(parts: Mapping[str, bytes], sheets: Container[str]) -> dict[str, Looks]:
    ids: dict[str, str] = {}
    targets: dict[str, str] = {}

    def start(path: list[str], attributes: dict[str, str]) -> None:
        if path[-1] == "sheet" and attributes.get("name", "") in sheets:
            ids[attributes["name"]] = attributes.get("id", "")
        elif path[-1] == "Relationship":
            targets[attributes["Id"]] = posixpath.join("xl", attributes["Target"]).lstrip("/")

    _walk(parts.get("xl/workbook.xml"), start)
    _walk(parts.get("xl/_rels/workbook.xml.rels"), start)
    styles = _xlsx_styles(parts.get("xl/styles.xml"))
    return {
        name: _xlsx_sheet(parts.get(targets.get(key, ""), b""), styles) for name, key in ids.items()
    }


def _xlsx_styles(xml: bytes | None) -> dict[str, _Style]:
    """Those that say something, by their number."""
    units: dict[str, str] = {}
    struck: list[bool] = []
    styles: list[_Style] = []

    def start(path: list[str], attributes: dict[str, str]) -> None:
        match path[1:]:
            case ["numFmts", "numFmt"]:
                if unit := _unit(attributes.get("formatCode", "")):
                    units[attributes["numFmtId"]] = unit
            case ["fonts", "font"]:
                struck.append(False)
            case ["fonts", "font", "strike"]:
                struck[-1] = attributes.get("val", "1") in ("1", "true")
            case ["cellXfs", "xf"]:
                font, unit = int(attributes.get("fontId", 0)), attributes.get("numFmtId", "")
                styles.append((font < len(struck) and struck[font], units.get(unit, "")))

    _walk(xml, start)
    return {str(at): style for at, style in enumerate(styles) if style != _PLAIN}


def _xlsx_sheet(xml: bytes, styles: Mapping[str, _Style]) -> Looks:
    looks, row, column = Looks(), -1, -1

    def start(path: list[str], attributes: dict[str, str]) -> None:
        nonlocal row, column
        if path[-1] == "row":
            row, column = int(attributes.get("r", row + 2)) - 1, -1
            looks.hidden_rows += [row] * (attributes.get("hidden") in ("1", "true"))
        elif path[-1] == "c":
            column += 1
            if found := _CELL.fullmatch(attributes.get("r", "")):
                letters = enumerate(reversed(found[1]))
                column = sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in letters) - 1
            looks.add(row, column, styles.get(attributes.get("s", "0"), _PLAIN))

    if styles or re.search(rb"hidden=.[1t]", xml):
        _walk(xml, start)
    return looks


def _ods_styles(parts: Mapping[str, bytes]) -> dict[str, _Style]:
    units: dict[str, str] = {}
    struck: set[str] = set()
    formats: dict[str, str] = {}
    name = ""

    def start(path: list[str], attributes: dict[str, str]) -> None:
        nonlocal name
        if path[-1] in ("style", "number-style"):
            name, parent = attributes.get("name", ""), attributes.get("parent-style-name", "")
            formats[name] = attributes.get("data-style-name", formats.get(parent, ""))
            struck.update([name] * (parent in struck))
        elif path[-2:] == ["style", "text-properties"] and "text-line-through-style" in attributes:
            is_struck = attributes["text-line-through-style"] != "none"
            (struck.add if is_struck else struck.discard)(name)
        elif path[-2:] == ["number-style", "number"] and "display-factor" not in attributes:
            units[name] = ""

    def text(path: list[str], found: str) -> None:
        if path[-2:] == ["number-style", "text"] and name in units:
            units[name] += found

    for part in ("styles.xml", "content.xml"):
        _walk(re.sub(rb"(?s)<office:body>.*</office:body>", b"", parts.get(part, b"")), start, text)
    return {key: (key in struck, units.get(code, "").strip()) for key, code in formats.items()}


def _ods(parts: Mapping[str, bytes], sheets: Container[str]) -> dict[str, Looks]:
    styles, found = _ods_styles(parts), dict[str, Looks]()
    looks: Looks | None = None
    rows, column, by_column, of_row = range(0), 0, list[str](), ""

    def start(path: list[str], attributes: dict[str, str]) -> None:
        nonlocal looks, rows, column, by_column, of_row
        across = min(_MOST_REPEATS, int(attributes.get("number-columns-repeated", 1)))
        if path[-1] == "table":
            name, rows, by_column = attributes.get("name", ""), range(0), []
            looks = found.setdefault(name, Looks()) if name in sheets else None
        elif looks is None:
            return
        elif path[-1] == "table-column":
            by_column += [attributes.get("default-cell-style-name", "")] * across
        elif path[-1] == "table-row":
            rows = range(rows.stop, rows.stop + int(attributes.get("number-rows-repeated", 1)))
            column, of_row = 0, attributes.get("default-cell-style-name", "")
            if attributes.get("visibility", "visible") != "visible":
                looks.hidden_rows += rows[:_MOST_REPEATS]
        elif path[-1] in ("table-cell", "covered-table-cell"):
            for at in range(column, column + across) if "value-type" in attributes else ():
                name = attributes.get("style-name") or of_row or "".join(by_column[at : at + 1])
                for row in rows:
                    looks.add(row, at, styles.get(name, _PLAIN))
            column += across

    _walk(parts["content.xml"], start)
    return found
