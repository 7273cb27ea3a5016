"""The looks of an old xls file."""

from __future__ import annotations

import io
from collections.abc import Mapping

from overnight.models.tabular.looks.marks import Looks, Rows, Style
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
    struck = {at for at, font in enumerate(book.font_list) if font.struck_out}
    formats = {key: read_code(found.format_str or "") for key, found in book.format_map.items()}
    styles = [Style(xf.font_index in struck, formats.get(xf.format_key, ())) for xf in book.xf_list]
    found = {name: Looks() for name in book.sheet_names() if name in sheets}
    for name, looks in found.items():
        sheet = book.sheet_by_name(name)
        looks.hidden_rows += sorted(at for at, row in sheet.rowinfo_map.items() if row.hidden)
        looks.commented += sorted(sheet.cell_note_map)
        for row in range(sheet.nrows):
            for column, value in enumerate(sheet.row_values(row)):
                strikes = []
                if runs := sheet.rich_text_runlist_map.get((row, column)):
                    starts = [0, *(start for start, _ in runs)]
                    fonts = [None, *(font in struck for _, font in runs)]
                    pieces = zip(starts, [*starts[1:], None], fonts, strict=True)
                    strikes = [is_struck for a, b, is_struck in pieces if value[a:b].strip()]
                style = styles[sheet.cell_xf_index(row, column)]
                looks.add(sheets[name], row, column, style, strikes)
    return found
