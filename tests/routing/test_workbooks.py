"""What a workbook of stops says beyond its values: formats, marks, totals and other sheets."""

import datetime as dt
import io

import pytest
import xlsxwriter

import overnight
from tests.routing.helpers import hours, read
from tests.support.spreadsheets import xlsx


def formatted(change):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Orders")
        sheet.write_row(0, 0, ["name", "lat", "lon", "weight (kg)", "opens", "service", "Phone"])
        sheet.write_row(1, 0, ["Depot", 52, 5])
        for at, name in enumerate("ABC", 2):
            sheet.write_row(at, 0, [name, 52.1, 5, 10, "", "", "555"])
        change(sheet, lambda **look: book.add_format(look))
    return file.getvalue()


def test_hidden_and_struck_rows_are_asked_about():
    def change(sheet, look):
        sheet.set_row(2, options={"hidden": True})
        sheet.write("A4", "B", look(font_strikeout=True))
        sheet.write("G5", "old number", look(font_strikeout=True))

    data = formatted(change)
    with pytest.raises(overnight.BadInput, match=r"(?s)row 3: hidden.*row 4: struck through"):
        read("a.xlsx", data, capacity=99)
    for choice, names in (("skip", "C"), ("plan", "ABC")):
        stops = read("a.xlsx", data, capacity=99, hidden_rows=choice).stops
        assert "".join(stop.name for stop in stops) == names
    data = formatted(lambda sheet, look: sheet.write("D3", 10, look(font_strikeout=True)))
    with pytest.raises(overnight.BadInput, match=r"row 3, column 'weight \(kg\)': is struck"):
        read("a.xlsx", data, capacity=99, hidden_rows="skip")


def test_a_cell_has_the_unit_that_its_format_shows_and_a_time_may_have_a_date():
    def change(sheet, look):
        sheet.write("D3", 1.125, look(num_format='0.000 "t"'))
        sheet.write("D4", 900, look(num_format='0.0,"t"'))
        sheet.write("F3", 1.5, look(num_format=r"0.0\ \h"))
        sheet.write("E3", dt.datetime(2027, 3, 1, 9), look(num_format="dd.mm.yyyy hh:mm"))
        sheet.write("E4", 8.3)

    stops = read("a.xlsx", formatted(change), capacity=2000).stops
    assert [(s.demand, s.service, s.opens) for s in stops[:2]] == [
        (1125, 90, 540),
        (900, None, 510),
    ]


def test_any_word_that_a_format_shows_counts_as_typed():
    def change(sheet, look):
        sheet.write("D3", 0.9, look(num_format='0.0" to"'))
        sheet.write("D4", 0.2, look(num_format='"t "0.0'))
        sheet.write("E1", "window")
        sheet.write("E3", dt.time(10), look(num_format='"before "hh:mm'))
        sheet.write("E4", dt.time(14), look(num_format='hh:mm" Uhr"'))

    with pytest.raises(overnight.BadInput, match="cell D3: its number format shows 'to'"):
        read("a.xlsx", data := formatted(change), capacity=2000)
    for values, demand in (("to=t", 900), ("to=-", 0.9)):
        stops = read("a.xlsx", data, capacity=2000, values=values).stops
        assert [(s.demand, *hours(s)[0]) for s in stops[:2]] == [(demand, None, 10), (200, 14, 14)]


def test_a_table_of_roads_has_the_unit_that_its_format_shows():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        stops = book.add_worksheet("Stops")
        stops.write_column(0, 0, ["name", "Depot", "A"])
        stops.write_column(0, 1, ["type", "depot"])
        roads = book.add_worksheet("Distances")
        roads.write_row(0, 0, ["from", "to", "distance"])
        roads.write_row(1, 0, ["Depot", "A", 10], book.add_format({"num_format": '0" mi"'}))
    assert read("a.xlsx", file.getvalue()).distances[0][1] == pytest.approx(16.09344)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (
            lambda s, look: s.write_rich_string("A3", look(font_strikeout=True), "Old", " New"),
            "row 3, column 'name': is partly struck through",
        ),
        (lambda s, look: s.write_formula("E3", "=G1"), "cell E3: a formula whose value was never"),
        (lambda s, look: s.write("D3", "2\N{SUPERSCRIPT ONE}"), "row 3, .* is not a number"),
        (
            lambda s, look: s.write_rich_string("D3", "2", look(font_script=1), "1"),
            "cell D3: has a raised digit",
        ),
        (lambda s, look: s.merge_range("D3:D4", 400), "row 4, .*: is merged with the row above"),
        (
            lambda s, look: s.conditional_format(
                "A2:G5", {"type": "blanks", "format": look(font_strikeout=True)}
            ),
            "conditional formatting may strike rows through",
        ),
    ],
)
def test_what_a_workbook_leaves_in_doubt_is_refused(change, fault):
    with pytest.raises(overnight.BadInput, match=fault):
        read("a.xlsx", formatted(change), capacity=999, hidden_rows="skip")


def test_codes_hemispheres_and_prices_are_as_their_formats_show_them():
    def change(sheet, look):
        sheet.write("G3", 612345675, look(num_format="0000000000"))
        sheet.write("E3", 800, look(num_format=r"00\:00"))
        sheet.write("C3", 0.12, look(num_format='0.00"°W"'))
        sheet.write("H1", "distance cost")
        sheet.write("H2", 1.609344, look(num_format='0.00" kr/mi"'))
        sheet.set_column("G:G", options={"hidden": True})

    problem = read("a.xlsx", formatted(change), capacity=99, depot="Depot")
    stop = problem.stops[0]
    assert (stop.details, stop.opens, stop.x) == ({"Phone": "0612345675"}, 480, -0.12)
    assert problem.vehicles[0].distance_cost == pytest.approx(1)
    assert "although hidden: sheet 'Orders', column G." in " ".join(problem.notes)


STOPS = "name|type|lat|lon|kg\nYard|depot|52|5\nA||52.1|5|10"


@pytest.mark.parametrize(
    ("last", "capacities", "said"),
    [
        ("Total|900", [400, 500], "Left out, as a total: row 4"),
        ("Total|7", [400, 500], "Left out, as a total: row 4"),
        ("Razem|900", [400, 500], "Left out, as a total: row 4"),
        ("|900", [400, 500], "Left out, as a total: row 4"),
        ("Truck|900", [400, 500, 900], "Row 4 of sheet 'Vehicles' is read, but may be a total"),
    ],
)
def test_a_total_is_no_vehicle(last, capacities, said):
    problem = read("a.xlsx", xlsx(Stops=STOPS, Vehicles=f"vehicle|capacity\nX|400\nY|500\n{last}"))
    assert [kind.capacity for kind in problem.vehicles] == capacities
    assert said in " ".join(problem.notes)


def test_the_sheet_named_stops_goes_before_a_list_of_customers():
    data = xlsx(Customers="name|lat|lon\nB|52|5\nC|52|6", Stops=STOPS)
    assert [stop.name for stop in read("a.xlsx", data, capacity=99).stops] == ["A"]


def test_comments_and_struck_notes_are_named():
    def change(sheet, look):
        sheet.write_comment("A3", "cancelled")
        sheet.write("G4", "555", look(font_strikeout=True))

    said = " ".join(read("a.xlsx", formatted(change), capacity=99).notes)
    assert "not kept in the result: sheet 'Orders', cell A3" in said
    assert "although a cell is struck through: sheet 'Orders', cell G4" in said
