import io

import xlwt

from overnight.models.tabular.looks import Looks, read_looks
from overnight.models.tabular.parser_process import parse_in_child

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


def test_an_ods_file_repeats_rows_and_takes_styles_from_columns():
    looks = Looks(hidden_rows=[0, 1], struck=[(2, 0), (2, 1)], units=[(2, 2, "t")])
    assert read_looks({"content.xml": ODS}, {"Orders"}) == {"Orders": looks}


def test_an_old_xls_file_has_looks_too():
    book, file = xlwt.Workbook(), io.BytesIO()
    book.add_sheet("Notes").write(0, 0, "plain")
    sheet = book.add_sheet("Aufträge")
    # The format has no font 4, so later ones are numbered with a gap.
    for row in range(6):
        sheet.write(row, 0, "stop", xlwt.easyxf(f"font: height {220 + 20 * row}"))
    sheet.write(2, 1, "gone", xlwt.easyxf("font: struck_out on"))
    sheet.write(3, 2, 0.9, xlwt.easyxf(num_format_str='0.0" t"'))
    sheet.row(4).hidden = True
    book.save(file)
    notes, orders = parse_in_child(file.getvalue(), (), with_looks=True)
    assert (notes[-1], orders[-1]) == (Looks(), Looks([4], [[2, 1]], [[3, 2, "t"]]))
