"""The looks of an old xls file."""

from __future__ import annotations

import io
from collections.abc import Mapping
from itertools import pairwise

from overnight.models.tabular.looks.marks import Looks, Piece, Rows, Style
from overnight.models.tabular.looks.number_formats import read_code


def read_looks(data: bytes, sheets: Mapping[str, Rows]) -> dict[str, Looks]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        # Its warnings would go to standard output, where the parser's process answers.
        logfile=io.StringIO(),
        # It would refuse sectors that are used twice, in a file that Calamine has read.
        ignore_workbook_corruption=True,
    )
    fonts = [Piece(bool(font.struck_out), font.escapement == 1) for font in book.font_list]
    formats = {key: read_code(found.format_str or "") for key, found in book.format_map.items()}
    styles = [
        Style(bool(fonts[xf.font_index].is_struck), formats.get(xf.format_key, ()))
        for xf in book.xf_list
    ]
    found = {name: Looks() for name in book.sheet_names() if name in sheets}
    for name, looks in found.items():
        sheet = book.sheet_by_name(name)
        looks.hidden_rows += sorted(at for at, row in sheet.rowinfo_map.items() if row.hidden)
        looks.hidden_columns += sorted(at for at, its in sheet.colinfo_map.items() if its.hidden)
        looks.commented += sorted(sheet.cell_note_map)
        for row in range(sheet.nrows):
            for column, value in enumerate(sheet.row_values(row)):
                pieces = []
                if runs := sheet.rich_text_runlist_map.get((row, column)):
                    texts = (value[a:b] for a, b in pairwise([0, *(at for at, _ in runs), None]))
                    kinds = zip([Piece(), *(fonts[font] for _, font in runs)], texts, strict=True)
                    pieces = [piece.with_text(text) for piece, text in kinds if text.strip()]
                style = styles[sheet.cell_xf_index(row, column)]
                looks.add(sheets[name], row, column, style, pieces)
    return found
