"""CSV, xlsx and ods files as programs save them, and those that are refused whole."""

import datetime as dt
import io
import zipfile

import pytest
import xlsxwriter
import xlwt

from overnight.models.timetable.formats import registry
from tests.support.spreadsheets import (
    CLEAN,
    EXPECTED,
    LESSONS,
    faults_in,
    lessons_of,
    school_from,
    xlsx,
)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\r\n,,,,\r\n"),
        "\N{BYTE ORDER MARK}sep=;\n" + CLEAN.replace(",", ";"),
        "Hillside, autumn term; by teacher\n\n" + CLEAN + "Total,,,5\n",
        CLEAN.replace("Subject,Teacher,Group,Per week", "SUBJECT,teacher(s),Class,Periods/week"),
        CLEAN.replace("2+1", "2 + 1").replace(",2\n", ",2.0\n"),
        CLEAN.replace("ü", "u\N{COMBINING DIAERESIS}").replace("Ms ", "Ms\N{NO-BREAK SPACE} "),
        CLEAN.replace("Art,", "Year 7\nSubject,Teacher,Group,Per week\nArt,"),
        "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()),
    ],
)
def test_untidy_csv_gives_the_same_lessons(text):
    assert lessons_of(school_from(text)) == EXPECTED


def test_an_unclosed_quote_does_not_swallow_lessons():
    text = 'Subject,Teacher,Group,Per week,Note\nArt,Ada,7A,1,"long\nMaths,Bo,7A,1,\n'
    assert "closing quote" in faults_in(text)[0]


def test_a_name_merged_over_rows_belongs_to_each():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for at, line in enumerate(LESSONS.splitlines()):
            sheet.write_row(at + 2, 1, line.split("|"))
        sheet.merge_range("D4:D5", "07B")
    assert [group.name for group in school_from(file.getvalue()).groups] == ["07B"]


def ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Plan">{rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    return packed(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": content,
        }
    )


def ods_row(line, repeats=1, first=""):
    cells = [
        f'<table:table-cell office:value-type="string" {first * (not n)}><text:p>{text}</text:p>'
        "</table:table-cell>"
        if text
        else "<table:covered-table-cell/>"
        for n, text in enumerate(line.split("|") if line else ())
    ]
    rest = '<table:table-cell table:number-columns-repeated="1020"/>'
    row = f'<table:table-row table:number-rows-repeated="{repeats}">'
    return f"{row}{''.join(cells)}{rest}</table:table-row>"


def packed(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_ods_with_merged_cells_and_a_million_empty_rows():
    rows = [
        ods_row("Group|Subject|Teacher|Per week"),
        ods_row("07A|Maths|Ms Okafor|2", first='table:number-rows-spanned="2"'),
        ods_row("|Art|Mr Müller|2+1"),
        ods_row("", repeats=1_048_000),
    ]
    assert lessons_of(school_from(ods("".join(rows)), "plan.ods")) == EXPECTED
    assert registry.ANSWERS_IN["ods"] == "xlsx"


def far_corner():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet().write("ZZ100000", "stray")
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "name", "cause"),
    [
        (lambda: packed({"xl/workbook.xml": b" " * 70_000_000}), "a.xlsx", "limit of 64 MB"),
        (lambda: xlsx(Lessons=[["x" * 30_000] * 50] * 50), "a.xlsx", "limit of 64 MB"),
        (far_corner, "a.xlsx", "limit of 5,000,000 cells"),
        (lambda: ods(ods_row("a|b|c|d|e|f", repeats=1_000_000)), "a.ods", "5,000,000 cells"),
        (
            lambda: packed({"a.xml": "<!DOCTYPE a [<!ENTITY b 'c'>]><a/>"}),
            "a.xlsx",
            "document type",
        ),
        (lambda: packed({"word/document.xml": "<a/>"}), "a.xlsx", "not a workbook"),
        (lambda: xlsx(Lessons=LESSONS)[:-40], "a.xlsx", "damaged"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(500), "a.xlsx", "has a password"),
        (lambda: CLEAN.encode("cp1252"), "a.csv", "save the file as UTF-8"),
        (lambda: b"", "a.csv", "is empty"),
        (lambda: CLEAN + "Art,Ada,7A,200\n" * 600, "a.csv", "the limit is 100,000"),
        (lambda: CLEAN + f"Art,Ada,7A,{'200x1+' * 9000}1\n", "a.csv", "not a number of periods"),
    ],
)
def test_files_that_are_refused_whole(make, name, cause):
    assert cause in faults_in(make(), name)[0]


@pytest.mark.parametrize("name", ["a.tsv", "a.txt", "a.xls"])
def test_text_under_another_name_is_a_school_too(name):
    assert lessons_of(school_from(CLEAN.replace(",", "\t"), name)) == EXPECTED


def test_an_old_xls_workbook_with_time_cells_and_a_merged_name():
    book, file = xlwt.Workbook(), io.BytesIO()
    lessons, bells = book.add_sheet("Lessons"), book.add_sheet("Bells")
    rows = [["Subject", "Teacher", "Per week", "Group"], ["Maths", "Ms Okafor", 2]]
    for at, row in enumerate([*rows, ["Art", "Mr Müller", "2+1"]]):
        for column, cell in enumerate(row):
            lessons.write(at, column, cell)
    lessons.write_merge(1, 2, 3, 3, "07A")
    for column, (heading, hour) in enumerate([("Start", 8), ("End", 9)]):
        bells.write(0, column, heading)
        bells.write(1, column, dt.time(hour, 20), xlwt.easyxf(num_format_str="h:mm"))
    book.save(file)
    school = school_from(file.getvalue(), "a.xls")
    assert (lessons_of(school), school.when(0)) == (EXPECTED, "Monday 08:20")
    assert "damaged" in faults_in(file.getvalue()[:1500], "a.xls")[0]
