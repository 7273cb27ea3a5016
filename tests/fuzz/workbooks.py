"""The insides of xlsx, ods and xls files: their XML, their zip archive and their bytes."""

import datetime as dt
import io
import zipfile
from dataclasses import replace
from xml.etree.ElementTree import register_namespace

import xlsxwriter
import xlwt

from overnight import Source
from overnight.models.routing import routing
from overnight.models.tabular.parser_process import parse_in_child
from overnight.models.tabular.workbooks import parse
from tests.fuzz import steps
from tests.fuzz.mutations import XmlMutator
from tests.tabular.ods_files import SPACES, ods, zipped
from tests.tabular.test_looks import ODS

PARAMS = [{"hidden_rows": "skip"}, {"hidden_rows": "plan"}]
_ROWS = [
    ["Name", "Type", "Lat", "Lon", "Weight", "Capacity", "Opens"],
    ["Yard", "depot", 52.1, 5.1, "", 9, dt.timedelta(hours=8)],
    ["Mill", "stop", 52.2, 5.2, 0.5, "", dt.datetime(2027, 1, 4, 9)],
    ["Quay", "", 52.0, 5.0, 2, "", dt.timedelta(hours=10)],
]
# Calamine goes by the prefixes, so they must be written as they were read.
for _name in SPACES:
    register_namespace(_name, _name)
register_namespace("r", "http://schemas.openxmlformats.org/officeDocument/2006/relationships")
register_namespace("", "http://schemas.openxmlformats.org/spreadsheetml/2006/main")


def _xlsx():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "default_date_format": "h:mm"}) as book:
        book.set_properties({"created": dt.datetime(2000, 1, 1)})
        sheet = book.add_worksheet("Orders")
        sheet.merge_range("B3:B4", "", book.add_format({"font_strikeout": True}))
        for at, row in enumerate(_ROWS):
            sheet.write_row(at, 0, row)
        sheet.write("E3", 0.5, book.add_format({"num_format": '0.0" t"'}))
        sheet.write_formula("H2", "=1/0", value="#DIV/0!")
        line = book.add_format({"font_strikeout": True})
        sheet.write_rich_string("I2", line, "old", " new")
        sheet.write_formula("I3", "=E3*2")
        sheet.write("G4", 0.4, book.add_format({"num_format": '[<1]"by "h:mm;0.0,[$t]'}))
        sheet.write_comment("A3", "ring first")
        sheet.conditional_format("A2:A4", {"type": "blanks", "format": line})
        sheet.set_row(3, options={"hidden": True})
        book.add_worksheet("Old").hide()
    return file.getvalue()


def _xls():
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Orders")
    for at, row in enumerate(_ROWS):
        for column, cell in enumerate(row[:-1]):
            sheet.write(at, column, cell)
    sheet.write(0, 6, "Opens")
    sheet.write_merge(1, 2, 6, 6, 0.4, xlwt.easyxf(num_format_str="h:mm"))
    sheet.write_rich_text(1, 7, ["new ", ("old", xlwt.easyfont("struck_out on"))])
    sheet.write(2, 7, 2, xlwt.easyxf(num_format_str='0" t"'))
    book.save(file)
    return file.getvalue()


def _ods():
    content = ODS.decode().replace('"float"/>', '"float" table:number-rows-spanned="2"/>')
    note = '<office:annotation/><text:p><text:span text:style-name="out">a</text:span></text:p>'
    content = content.replace(
        'repeated="2"/><table:table-cell',
        f'repeated="2">{note}</table:table-cell><table:table-cell',
    )
    rule = '<style:map style:condition="value()&gt;0" style:apply-style-name="out"/>'
    content = content.replace("</style:style>", f"{rule}</style:style>")
    return ods(
        _ROWS, content.replace("1048000", "3").replace('"float"', '"float" office:value="1"')
    )


def _parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "theme" not in name}


def seeds():
    yield Source("a.xlsx", zipped(_parts(_xlsx())), PARAMS[1])
    yield Source("a.ods", _ods(), PARAMS[0])
    yield Source("a.xls", _xls())


_mutate = XmlMutator(
    lambda: (xml for data in (_xlsx(), _ods()) for xml in _parts(data).values() if b"<" in xml)
)


def mutate(source, chance, scramble):
    # A zip archive whose bytes have been changed is named .xls, which is read by its contents.
    if source.format == "xls" or chance.random() < 0.03:
        at = chance.randint(0, len(source.data))
        piece = scramble(source.data[at : at + 8]).ljust(8, b"\0")[:8]
        return replace(source, name="a.xls", data=source.data[:at] + piece + source.data[at + 8 :])
    parts = _parts(source.data)
    name = chance.choices(list(parts), [len(xml) for xml in parts.values()])[0]
    parts[name] = _mutate(parts[name], chance, scramble)
    if chance.random() < 0.01 and len(parts) > 1:
        del parts[name]
    return replace(source, data=zipped(parts))


def check(source):
    parse_in_child(source.data, (), with_looks=True)
    # The child has shown it to be harmless, but the fuzzer sees only this process's branches.
    parse(source.data, (), True)
    steps.read(routing, source)
