import datetime as dt
import io
from unittest.mock import ANY

import pytest
import xlsxwriter
import xlwt

from overnight.models.tabular.looks import ods
from overnight.models.tabular.looks.marks import Looks
from overnight.models.tabular.looks.number_formats import as_code, read_code, words_around
from overnight.models.tabular.parser_process import parse_in_child
from tests.support.office import converted

ODS = b"""<office:document-content><office:automatic-styles>
<number:number-style style:name="N1"><number:number/><number:text> t</number:text>
</number:number-style><style:style style:name="tonnes" style:data-style-name="N1"/>
<style:style style:name="out"><style:text-properties style:text-line-through-style="solid"/>
</style:style></office:automatic-styles><office:body><table:table table:name="Orders">
<table:table-column table:number-columns-repeated="2"/>
<table:table-column table:default-cell-style-name="tonnes"/>
<table:table-row table:number-rows-repeated="2" table:visibility="filter"/>
<table:table-row><table:table-cell table:style-name="out" office:value-type="string"
table:number-columns-repeated="2"/><table:table-cell office:value-type="float"/></table:table-row>
<table:table-row table:number-rows-repeated="1048000"><table:table-cell table:style-name="out"/>
</table:table-row></table:table></office:body></office:document-content>"""

FORMATS = [
    ('0.0" t"', 0.9, "", "t"),
    (r"0.0\ \h", 1.5, "", "h"),
    ('General" kg"', 3, "", "kg"),
    ('"t "0.0', 0.2, "t", ""),
    ("0.0 [$t]", 0.2, "", "t"),
    (r'0.0" t";\-0.0" t";"-"', 0.9, "", "t"),
    (r'_-* #,##0.0" t"_-;\-* #,##0.0" t"_-;_-* "-"_-;@', 0.9, "", "t"),
    ('[<5]0.0" t";0" kg"', 0.9, "", "t"),
    ('[<5]0.0" t";0" kg"', 900, "", "kg"),
    ('0" kg";0" owed";"none"', 0, "", ""),
    ('0.0,"t"', 900, "", ""),
    ("[Red]#,##0.00", 5, "", ""),
    ("0.00E+00", 5, "", ""),
    ('"before "hh:mm', dt.time(10), "before", ""),
    ('hh"h"mm"min"', dt.time(10), "", ""),
    ("h:mm AM/PM", dt.time(14), "", ""),
]
CODES = [
    ("00000", 1067, "01067"),
    ('"SO-"000000', 105, "SO-000105"),
    (r"00\:00", 800, "08:00"),
    (r"000\-0000", 123456789, "12345-6789"),
    (r"00\ 00\ 00", 61234, "06 12 34"),
]


def looks_of(data):
    return [looks for *_, looks in parse_in_child(data, (), with_looks=True)]


@pytest.mark.parametrize(("code", "value", "before", "after"), FORMATS)
def test_the_words_that_a_format_shows(code, value, before, after):
    assert words_around(value, read_code(code)) == (before, after)


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        *CODES,
        (r"0#\ ##\ ##", 61234, "06 12 34"),
        ("000", 1.5, ""),
        ("000", 123, ""),
        ("#,##0", 1234, ""),
    ],
)
def test_the_code_that_a_format_makes_of_a_whole_number(code, value, shown):
    assert as_code(float(value), read_code(code)) == shown


def test_an_ods_file_repeats_rows_and_takes_styles_from_columns():
    looks = Looks(hidden_rows=[0, 1], struck=[(2, 0), (2, 1)], words=[(2, 2, "", "t")])
    rows = [[""] * 3, [""] * 3, ["a", "b", 0.9]]
    assert ods.read_looks({"content.xml": ODS}, {"Orders": rows}) == {"Orders": looks}


@pytest.mark.slow
@pytest.mark.parametrize("format", ["xlsx", "xls", "ods", "inline"])
def test_each_kind_of_file_has_the_same_looks(tmp_path, format):
    path = tmp_path / "a.xlsx"
    with xlsxwriter.Workbook(path, {"constant_memory": format == "inline"}) as book:
        sheet, line = book.add_worksheet("Aufträge"), book.add_format({"font_strikeout": True})
        bold, both = (book.add_format({"bold": True, "font_strikeout": x}) for x in (False, True))
        sheet.write("A1", "gone", line)
        sheet.write_rich_string("B1", line, "Mon", " Fri")
        sheet.write_rich_string("C1", line, "all ", both, "gone")
        sheet.write_rich_string("D1", bold, "all ", "there")
        sheet.write_blank("E1", None, line)
        raised = book.add_format({"font_script": 1})
        sheet.write_rich_string("F1", "2", raised, "1")
        sheet.write_rich_string("G1", "2 m", raised, "3")
        sheet.write_rich_string("H1", "2", raised, "nd")
        sheet.set_column("G:H", options={"hidden": True})
        sheet.write_comment("D1", "ring first")
        sheet.set_row(1, options={"hidden": True})
        for at, (code, value, *_) in enumerate(FORMATS, 1):
            sheet.write(at, 0, value, book.add_format({"num_format": code}))
        codes = book.add_worksheet()
        for at, (code, value, _) in enumerate(CODES):
            codes.write(at, 0, value, book.add_format({"num_format": code}))
    saved = path if format == "inline" else converted(path, format)
    assert looks_of(saved.read_bytes()) == [
        Looks(
            hidden_rows=[1],
            struck=[[0, 0], [0, 2]],
            partly_struck=[[0, 1]],
            words=[[at, 0, *each[2:]] for at, each in enumerate(FORMATS, 1) if any(each[2:])],
            codes=ANY,
            raised=[[0, 5]],
            hidden_columns=[6, 7],
            commented=[[0, 3]],
        ),
        Looks(words=ANY, codes=[[at, 0, shown] for at, (*_, shown) in enumerate(CODES)]),
    ]


def test_an_xls_file_that_a_script_wrote_has_looks_too():
    book, file = xlwt.Workbook(), io.BytesIO()
    book.add_sheet("Notes").write(0, 0, "plain")
    sheet = book.add_sheet("Orders")
    # The format has no font 4, so later ones are numbered with a gap.
    for row in range(6):
        sheet.write(row, 0, "stop", xlwt.easyxf(f"font: height {220 + 20 * row}"))
    sheet.write(2, 1, "gone", xlwt.easyxf("font: struck_out on"))
    sheet.write_rich_text(3, 1, ["Fri ", ("Mon", xlwt.easyfont("struck_out on"))])
    book.save(file)
    assert looks_of(file.getvalue()) == [Looks(), Looks(struck=[[2, 1]], partly_struck=[[3, 1]])]


@pytest.mark.parametrize(
    ("values", "unsaved"), [((0, 0), [1, 2]), (("", 4), [1]), ((0, 4), []), ((0, "text"), [])]
)
def test_formulas_that_no_program_has_worked_out(values, unsaved):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 2)
        for row, value in enumerate(values, 1):
            sheet.write_formula(row, 0, "=A1*2", None, value)
        sheet.write_formula("A4", "=SUM(A1:A3)", None, "")
    assert looks_of(file.getvalue()) == [Looks(without_value=[[row, 0] for row in unsaved])]
