"""Measures an xlsx or ods archive before the spreadsheet library opens it.

The library allocates each sheet's whole rectangle, and copies a shared text into every cell that
uses it, so a file of a few kilobytes could ask it for gigabytes.
"""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from xml.parsers import expat

import overnight

MAX_UNPACKED_BYTES = 64 * 2**20
MAX_PARTS = 5_000
MAX_CELLS = 5_000_000

_REFERENCE = re.compile(r"([A-Za-z]{1,7})(\d{1,9})")

# A cell that is merged downwards: its row, its column and the number of rows that it covers.
Merge = tuple[int, int, int]


@dataclass(frozen=True)
class Archive:
    """The measured parts alone, packed afresh, so that the library sees nothing else."""

    data: bytes
    is_ods: bool
    ods_merges: dict[str, list[Merge]]


def measured(data: bytes) -> Archive:
    extent, packed = _Extent(), io.BytesIO()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as given, zipfile.ZipFile(packed, "w") as fresh:
            for part in _text_parts(given):
                with given.open(part) as file:
                    content = file.read(part.file_size)
                if content and part.filename != "mimetype":
                    extent.scan(content)
                fresh.writestr(part.filename, content)
    except overnight.BadInput:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        expat.ExpatError,
        EOFError,
        LookupError,
        RuntimeError,
        ValueError,
    ) as error:
        raise overnight.BadInput(f"not a workbook, or a damaged one ({error})") from None
    extent.check_shared_texts()
    return Archive(packed.getvalue(), "content.xml" in fresh.namelist(), extent.merges)


def _text_parts(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    parts = {
        part.filename: part
        for part in archive.infolist()
        if part.filename.lower().endswith((".xml", ".rels", "mimetype"))
    }.values()
    if len(parts) > MAX_PARTS:
        raise overnight.BadInput(f"has more than the limit of {MAX_PARTS:,} parts")
    if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
        raise ValueError("it is packed in a way that no spreadsheet program uses")
    check_bytes(sum(part.file_size for part in parts))
    return list(parts)


def check_bytes(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise overnight.BadInput(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB")


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise overnight.BadInput(
            f"spans more than the limit of {MAX_CELLS:,} cells: "
            "delete any stray cells far below or to the right of the tables"
        )


@dataclass
class _Extent:
    """Follows the rows and cells of both formats, which differ only in names and repeats."""

    merges: dict[str, list[Merge]] = field(default_factory=dict)
    shared_lengths: list[int] = field(default_factory=list)
    shared_uses: dict[str, int] = field(default_factory=dict)
    characters: int = 0
    earlier_cells: int = 0
    sheet: str = ""
    height: int = 0
    width: int = 0
    # Where the current row and cell end, counted from 1, and how often each is repeated.
    row: int = 0
    column: int = 0
    row_repeats: int = 1
    cell_repeats: int = 1
    within: str = ""
    text: str = ""

    def scan(self, xml: bytes) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = self._doctype
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters
        parser.Parse(xml, True)

    def check_shared_texts(self) -> None:
        lengths = self.shared_lengths
        for index, uses in self.shared_uses.items():
            if index.isdecimal() and len(index) < 10 and int(index) < len(lengths):
                self._count(lengths[int(index)] * uses)

    def _doctype(self, *_: object) -> None:
        raise ValueError("it holds a document type declaration")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        match tag.rpartition(":")[2]:
            case "c":
                self._xlsx_cell(attributes)
            case "v" | "is" | "f":
                self._fill()
            case "row" | "table-row":
                self.row_repeats = _number(attributes, "table:number-rows-repeated")
                self.row = _number(attributes, "r", self.row + self.row_repeats)
                self.column = 0
            case "table-cell" | "covered-table-cell":
                self._ods_cell(attributes)
            case "s" if "text:c" in attributes:
                self._count(_number(attributes, "text:c") * self.row_repeats * self.cell_repeats)
            case "si":
                self.within = "shared text"
                self.shared_lengths.append(0)
            case "sheetData" | "table":
                self.earlier_cells += self.height * self.width
                self.height = self.width = self.row = 0
                self.sheet = attributes.get("table:name", "")

    def _xlsx_cell(self, attributes: dict[str, str]) -> None:
        self.column += 1
        if reference := _REFERENCE.fullmatch(attributes.get("r", "")):
            self.row, self.column = int(reference[2]), 0
            for letter in reference[1].upper():
                self.column = self.column * 26 + ord(letter) - ord("A") + 1
        elif "r" in attributes:
            raise ValueError("a cell has no valid address")
        self.within, self.text = "shared cell" if attributes.get("t") == "s" else "", ""

    def _ods_cell(self, attributes: dict[str, str]) -> None:
        self.cell_repeats = _number(attributes, "table:number-columns-repeated")
        self.column += self.cell_repeats
        if any(name.startswith("office:") or name == "table:formula" for name in attributes):
            self._fill()
            self._characters(attributes.get("office:string-value", ""))
        if (rows := _number(attributes, "table:number-rows-spanned")) > 1:
            self.merges.setdefault(self.sheet, []).append((self.row - 1, self.column - 1, rows))

    def _fill(self) -> None:
        self.height, self.width = max(self.height, self.row), max(self.width, self.column)
        check_cells(self.earlier_cells + self.height * self.width)

    def _characters(self, text: str) -> None:
        if self.within == "shared text":
            self.shared_lengths[-1] += len(text)
        elif self.within == "shared cell":
            self.text += text
        else:
            self._count(len(text) * self.row_repeats * self.cell_repeats)

    def _end(self, tag: str) -> None:
        name = tag.rpartition(":")[2]
        if name == "v" and self.within == "shared cell":
            index = self.text.strip()
            self.shared_uses[index] = self.shared_uses.get(index, 0) + 1
        elif name in ("si", "c", "f"):
            self.within, self.text = self.within if name == "f" else "", ""
        elif name in ("table-cell", "covered-table-cell"):
            self.cell_repeats = 1
        elif name == "table-row":
            self.row_repeats = self.cell_repeats = 1

    def _count(self, characters: int) -> None:
        self.characters += characters
        check_bytes(self.characters)


def _number(attributes: dict[str, str], name: str, default: int = 1) -> int:
    return max(1, int(attributes[name])) if name in attributes else default
