"""A day's orders as people type them: each is used as meant, or refused with its place."""

import datetime as dt
import json

import pytest

import overnight
from tests.routing.helpers import hours, read
from tests.support.spreadsheets import xlsx


def day(header, depot, *stops, **params):
    """A depot and stops S1, S2... Cells are separated by bars, and two depot rows by a new line."""
    rows = [f"Yard|depot|52|5|{cells}" for cells in depot.split("\n")]
    rows += [f"S{n}||52.0{n}|5|{cells}" for n, cells in enumerate(stops, 1)]
    return read("a.csv", "\n".join([f"name|type|lat|lon|{header}", *rows]), **params)


@pytest.mark.parametrize(
    ("columns", "depot", "stop", "demand", "capacity"),
    [
        ("weight|capacity", "|1.2 t", "250 kg", 0.25, 1.2),
        ("Weight (kg)|Payload (t)", "|1,5", "12,5", 0.0125, 1.5),
        ("Weight lbs|Max weight", "|2000 lbs", "40", 40, 2000),
        ("Pallets|Capacity", "|8", "2 pallets", 2, 8),
        ("Qty|Weight|Capacity (kg)", "||900", "3|20", 20, 900),
        (
            "Volume m³|Weight kg|Capacity (m3)|Capacity (kg)",
            "||8|900",
            "500 l|20",
            {"weight": 20, "volume": 0.5},
            {"weight": 900, "volume": 8},
        ),
        (
            "Cube|Pallets|Pallet capacity",
            "||6",
            "1.5|2",
            {"pallets": 2, "volume": 1.5},
            {"pallets": 6},
        ),
    ],
)
def test_each_capacity_limits_its_own_load_in_one_unit(columns, depot, stop, demand, capacity):
    problem = day(columns, depot, stop)
    assert (problem.stops[0].demand, problem.fleet[0].capacity) == (demand, capacity)


def test_params_give_both_capacities():
    problem = day("Volume|Weight", "", "1|20", capacity=900, volume_capacity=8)
    assert problem.fleet[0].capacity == {"weight": 900, "volume": 8}
    problem = day("Volume|Weight|Capacity (kg)", "||500", "1|20", capacity=900)
    assert problem.fleet[0].capacity == {"weight": 900}


def test_pickups_by_type_or_in_a_column_of_their_own():
    text = "name,type,x,y,Crates,Empties,capacity\nD,depot,0,0,,,9\nA,,1,1,4,2\nB,Return,2,2,3\n"
    assert [(s.demand, s.pickup) for s in read("a.csv", text).stops] == [(4, 2), (0, 3)]


PAIR = (
    "name,type,x,y,load,capacity,{}\nD,depot,0,0,,9\nTo,delivery,1,1,{},,7\nFrom,pickup,2,2,4,,7\n"
)


def test_a_pair_is_two_rows_with_one_label():
    for text, params in (
        (PAIR.format("Pair", ""), {}),
        (PAIR.format("Order", 4), {"columns": "Order=pair"}),
    ):
        to, start = read("a.csv", text, **params).stops
        assert (start.pickup, start.deliver_to, to.demand) == (4, "To", 0)
    for text, message in (
        (PAIR.format("Pair", 3), "row 3: this load is not that of its pickup, in row 4"),
        (PAIR.format("Pair", 4).replace("pickup", "stop"), r"'7' \(row 3 and 4\) is no pair"),
        (PAIR.format("Order", 4), "rows 3 and 4 are a pickup and a delivery of one 'Order'"),
    ):
        with pytest.raises(overnight.BadInput, match=message):
            read("a.csv", text)


@pytest.mark.parametrize(
    ("depot", "typed", "meant"),
    [
        ("", "8-12, 2-5 pm", [(8, 12), (14, 17)]),
        ("", "08:00-12:00 14:00-17:00", [(8, 12), (14, 17)]),
        ("", "8-10,14-16", [(8, 10), (14, 16)]),
        ("", "before 10am or after 3 p.m.", [(0, 10), (15, None)]),
        ("", "between 9 and 11", [(9, 11)]),
        ("", "8.30 \N{EN DASH} 12.15", [(8.5, 12.25)]),
        ("", "8,30-12,15", [(8.5, 12.25)]),
        ("", "0830-1400", [(8.5, 14)]),
        ("", "11-1 pm", [(11, 13)]),
        ("", "10 pm - 2 am", [(22, 26)]),
        ("21:00-06:00", "23:00-01:00", [(23, 25)]),
        ("21:00-06:00", "01:00-03:00", [(25, 27)]),
        ("21:00-06:00", "before 02:00", [(None, 26)]),
        ("21:00-06:00", "after 02:00", [(26, None)]),
        ("04:00-12:00", "22:00-06:00", [(0, 6)]),
        ("6am-8pm", "9-5", [(9, 17)]),
        ("07:00-18:00", "9-5", [(9, 17)]),
        ("6am-8pm", "8-12 / 2-6", [(8, 12), (14, 18)]),
        ("8am-6pm", "12-1:30", [(12, 13.5)]),
        ("8am-6pm", "before 3", [(None, 15)]),
        ("06:00-20:00", "6-7", [(6, 7)]),
        ("6am-8pm", "06:00-07:00", [(6, 7)]),
        ("", "10:30", [(10.5, 10.5)]),
        ("", "8.3-12", [(8.5, 12)]),
    ],
)
def test_windows(depot, typed, meant):
    assert hours(day("window", depot, typed).stops[0]) == meant


def test_a_second_window_in_columns_of_its_own():
    (stop,) = day("From 1|To 1|From 2|To 2", "", "8:00|10:00|1 pm|3 pm").stops
    assert hours(stop) == [(8, 10), (13, 15)]


@pytest.mark.parametrize(
    ("shift", "typed", "meant"),
    [
        ("", "12:00-13:00 30 min", (12, 13, 30)),
        ("", "45 min between 11 and 2 pm", (11, 14, 45)),
        ("", "1h (11:30-14:00)", (11.5, 14, 60)),
        ("", "12:30-1:00", (12.5, 13, 30)),
        ("", "30 min at 12:00", (12, 12.5, 30)),
        ("22:00-06:00", "01:00-03:00, 30 mins", (25, 27, 30)),
    ],
)
def test_breaks(shift, typed, meant):
    for problem in (
        day("window|break", f"{shift}|{typed}", ""),
        day("window", shift, "", driver_break=typed),
    ):
        rest = problem.fleet[0].driver_break
        assert (rest.opens / 60, rest.closes / 60, rest.duration) == meant


@pytest.mark.parametrize(
    ("typed", "order"),
    [
        (["low", "", "HIGH", "urgent"], "4321"),
        (["P3", "", "2", "1"], "4312"),
        (["0", "1"], "21"),
        (["", "x"], "21"),
    ],
)
def test_priorities(typed, order):
    stops = day("Priority", "", *typed).stops
    ranked = sorted(stops, key=lambda stop: 2 if stop.priority is None else stop.priority)
    assert "".join(stop.name[1] for stop in ranked) == order


def allowed(problem):
    return [[k.name for k in problem.fleet if k.may_serve(stop)] for stop in problem.stops]


@pytest.mark.parametrize(
    ("columns", "depots", "stops", "meant"),
    [
        (
            "vehicle",
            "Dry van\nCold\nBike",
            ["dry  VAN", "Cold or bike"],
            [["Dry van"], ["Cold", "Bike"]],
        ),
        ("vehicle|driver", "Van|Ann\nVan|Bo", ["van|", "|Bo"], [["Van", "Van Bo"], ["Van Bo"]]),
        ("vehicle|Tail lift?", "A|yes\nB|", ["|Y", "|no"], [["A"], ["A", "B"]]),
        ("vehicle|skills", "A|crane, ADR\nB|adr", ["|Crane", "|ADR"], [["A"], ["A", "B"]]),
        ("vehicle|Chilled", "Dry van|\nFridge van|", ["|x"], [["Fridge van"]]),
        ("vehicle|Signature required", "A|\nB|", ["|yes"], [["A", "B"]]),
    ],
)
def test_which_vehicles_may_serve_a_stop(columns, depots, stops, meant):
    assert allowed(day(columns, depots, *stops)) == meant


def test_a_tail_lift_that_no_vehicle_is_said_to_have_is_on_the_largest_and_the_user_is_told():
    problem = day("vehicle|capacity|load|Needs tail lift", "Small|5\nBig|9", "||1|yes")
    assert allowed(problem) == [["Big"]]
    assert "Only Big is taken to have it" in " ".join(problem.notes)


def test_a_stop_may_name_its_depot():
    text = "name,type,x,y,depot\nNorth,depot,0,9\nDepot,depot,0,0\nA,,1,1,north\nB,,2,2,Depot\n"
    assert [stop.depot for stop in read("a.csv", text).stops] == ["North", "Depot"]


def test_shifts_limits_and_costs_on_the_depots_rows():
    columns = "from|to|Max hours|Trips|Cost per day|Cost per mile|Cost per hour|Range|Max km"
    early, late = day(columns, "06:00|14:00|7,5|2|€80|1,609344|25/h||150\n13:00|23:00", "").fleet
    assert (early.opens, early.closes, early.max_duration, early.trips) == (360, 840, 450, 2)
    assert (early.fixed_cost, early.distance_cost, early.hourly_cost) == (80, 1, 25)
    assert (early.max_distance, late.opens, late.max_duration) == (150, 780, None)


def test_a_workbook_may_list_its_vehicles_on_a_sheet():
    vehicles = [
        ["Our vans"],
        ["Name", "Type", "Driver", "Max weight (kg)", "Volume (m3)", "Tail lift", "Start", "End"],
        ["V1", "Luton", "Ann", 1000, 18, "yes", dt.time(22), dt.time(6)],
        ["V2", "Caddy", "Bo", 500, 3, "no", dt.time(22), dt.time(6)],
    ]
    stops = """Customer|Type|Lat|Lon|Kg|M3|Needs tail lift|Vehicle|Window
        Yard|depot|52|5
        A||52.1|5|10|1|yes||01:00-02:00
        B||52.2|5|10|1||caddy"""
    problem = read("a.xlsx", xlsx(Vehicles=vehicles, Orders=stops))
    assert [(k.name, k.count, k.capacity, k.closes) for k in problem.fleet] == [
        ("V1", 1, {"weight": 1000, "volume": 18}, 30 * 60),
        ("V2", 1, {"weight": 500, "volume": 3}, 30 * 60),
    ]
    assert (allowed(problem), hours(problem.stops[0])) == ([["V1"], ["V2"]], [(25, 26)])
    assert problem.fleet[0].details == {"Type": "Luton"}
    assert [kind.driver for kind in problem.fleet] == ["Ann", "Bo"]


@pytest.mark.parametrize(
    ("columns", "depot", "stops", "message"),
    [
        ("weight|capacity", "|900 kg", ["2 m3"], "row 3, column 'weight': '2 m3' is not in kg"),
        (
            "weight|capacity",
            "|900",
            ["2 t", "5 kg"],
            "row 2, column 'capacity': '900' needs a unit",
        ),
        ("Boxes|Capacity (kg)", "|900", ["2"], "are in different units"),
        ("Weight|Gross weight|Capacity", "||9", ["2|3"], "could both be the column 'demand'"),
        ("kg|m3|Max kg|Max volume", "||9|9\n||9|", ["1|1"], "row 3, column 'Max volume': has no"),
        ("vehicle", "Dry van\nFridge van", ["Dry vann"], "did you mean 'Dry van'"),
        ("driver", "", ["Ann"], "there is no driver 'Ann'"),
        ("vehicle|Frozen", "A|\nB|", ["|yes"], "row 4: this stop needs 'frozen'"),
        ("priority", "", ["whenever"], "'whenever' is no priority"),
        ("break", "30 min", [""], "row 2, column 'break': '30 min' is not a break"),
        ("break", "45 min after 4.5 h", [""], "is not a break"),
        ("break", "11:00-14:00", [""], "may be a long break"),
        ("break", "12:00-12:15 30 min", [""], "leaves no time for the break"),
        ("break", "1:00-2:00 30 min", [""], "may be night or day"),
        ("break", "", ["12:00-13:00"], "row 3: only a depot's row can give 'break'"),
        ("window", "", ["14:00-5:00"], "closes before it opens"),
        ("window", "", ["14:00-11:00"], "closes before it opens"),
        ("window", "", ["22:00-02:00", "01:00-03:00"], "say when the depot opens"),
        ("window", "", ["mornings"], "row 3, column 'window': 'mornings' is not a window"),
        ("Max height", "", ["2.1 m"], "'Max height' is not read, but it seems to be a rule"),
        ("Appointment", "", ["10:30", "2 pm"], "it holds times of day"),
        ("Date", "", ["2027-03-01", "2027-03-02"], "it has several days"),
        ("Status", "", ["open", "Cancelled"], "it says 'Cancelled' in row 4"),
        ("Cost", "80", [""], "a vehicle's fixed cost"),
        ("window", "6am-8pm", ["6-7"], "row 3: '6-7' may be morning or evening"),
        ("window", "8am-10pm", ["7-9"], "write 07:00-09:00 or 19:00-21:00"),
        ("window", "", ["9.5-12"], "write 9:30 or 9:50"),
        ("Horaire", "", ["9h15 à 11h", "après 14h", "libre"], "'Horaire' .* holds times of day"),
        ("Zeit", "", ["ab 9 Uhr"], "it holds times of day"),
        ("Franja", "", ["8-12", "14-17"], "it holds times of day"),
        ("Peso (kg)", "", ["12", "7,5"], "it holds loads in kg"),
        ("Inhalt", "", ["0,5 m³", "2"], "it holds loads in m3"),
        ("Sosta (min)", "", ["10"], "it holds amounts in min"),
        ("Job", "", ["drop", "Collection"], "'Job' is not read, but it seems to be the type"),
        ("Notes", "", ["bell", "Customer CANCELLED it"], "'Customer CANCELLED it' in row 4"),
        ("Order status", "", ["open", "done"], "'open' in row 3 and 'done' in row 4"),
        ("driver|Status", "Ann|ok\nBo|training", [""], "'training' in row 3"),
        ("vehicle|Ready today", "A|x\nB|", [""], "'x' in row 2 and nothing in row 3"),
        ("vehicle|Available", "A|no", [""], "'no' in row 2"),
        ("vehicle|Notes", "A|off the road", ["|bell"], "'off the road' in row 2"),
        ("vehicle|driver", "A|Ann\nB|ann", [""], "row 3, column 'driver': 'ann' is in row 2 too"),
        ("driver|shift", "Ann|6-14\nAnn|13-20", [""], "cannot be on two routes at once"),
        ("driver|vehicles", "Ann|2", [""], "Ann can drive only one"),
        ("from|to", "", ["2027-03-01 09:00|", "2027-03-02 09:00|"], "on several days"),
        ("Weight (t)|Capacity (g)", "|5", ["2000"], "row 3, column .*2,000 is over the limit"),
        ("Max miles", "1000000000", [""], "row 2, column 'Max miles': .* over the limit"),
        ("Distance cost (m)", "10000000", [""], "row 2, column .* over the limit"),
        ("window|window 2", "", ["8-9;" * 9 + "8-9|10-11"], "row 3: .* limit of 10 windows"),
        ("window|shift", "08:00-10:00|12:00-14:00", [""], "row 2, column 'shift': .* outside"),
    ],
)
def test_what_could_be_misread_is_refused(columns, depot, stops, message):
    with pytest.raises(overnight.BadInput, match=message):
        day(columns, depot, *stops)


def test_the_users_own_columns_are_kept_and_a_time_in_them_is_remarked():
    columns = "Max height|Ordered at|Date|Notes|Notes|Cost"
    problem = day(
        columns, "", "2 m|09:12|1 March|not before 10am|dog|12.50", columns="Max height=-"
    )
    assert problem.stops[0].details == {
        "Max height": "2 m",
        "Ordered at": "09:12",
        "Date": "1 March",
        "Notes": "not before 10am",
        "Notes I": "dog",
        "Cost": "12.50",
    }
    assert "A time in a note is not planned with (row 3)." in problem.notes


def test_ordinary_own_columns_are_not_refused():
    columns = "Address|Flat|Phone|Postcode|Status|Signed|Created|Value (EUR)"
    stops = [f"{n} Garage Rd|{n}h|030-12{n}|10-1{n}9|open|no|09:1{n}|1{n}.30" for n in (71, 82)]
    assert len(day(columns, "3 Workshop Street", *stops).stops[0].details) == 8


def test_a_driver_may_have_two_shifts_but_not_two_vehicles_at_once():
    assert len(day("vehicle|driver|shift", "A|Ann|06:00-12:00\nB|Ann|12:00-18:00", "").fleet) == 2
    with pytest.raises(overnight.BadInput, match="Ann cannot drive 3 vehicles at once"):
        day("driver", "Ann", "", vehicles=3)
    stops = "name|type|x|y\nD|depot|0|0\nA||1|1"
    with pytest.raises(overnight.BadInput, match="'AB 12' is in row 2 too"):
        read("a.xlsx", xlsx(Stops=stops, Vehicles="Plate|Driver\nAB 12|Ann\nAB 12|Bo"))
    places = {"depots": [{"name": "D", "x": 0, "y": 0}], "stops": [{"name": "A", "x": 1, "y": 1}]}
    vehicles = [{"depot": "D", "name": name, "driver": "Ann"} for name in "AB"]
    with pytest.raises(overnight.BadInput, match=r"Ann also drives vehicles\[0\]"):
        read("a.json", json.dumps({**places, "vehicles": vehicles}))


def test_an_empty_load_is_named():
    notes = day("kg|m3|Max kg|Max volume", "||90|9", "5|1", "|1", "0|0").notes
    assert [note[:23] for note in notes if "is empty" in note] == ["'kg' is empty in row 4,"]


@pytest.mark.parametrize(
    ("place", "other", "meant"),
    [("52.1;5.1", "350", None), ("52,1;5,1", "350", 1200), ("52.1;5.1", "1.000,5", 1200)],
)
def test_a_point_in_a_position_does_not_say_how_loads_are_written(place, other, meant):
    text = f"name;lat;lon;kg\nDepot;{place}\nA;{place};1.200\nB;{place};{other}\n"
    if meant:
        assert read("a.csv", text, capacity=5000).stops[0].demand == meant
    else:
        with pytest.raises(overnight.BadInput, match=r"row 3, column 'kg': '1\.200' is ambiguous"):
            read("a.csv", text, capacity=5000)


DUTCH = """Ritten maandag
Klant;Soort;Breedte;Lengte;Gewicht (kg);Venster;Spoed;Koeling
Loods;Dépôt;52,1;5,1;;07:00-17:00;;ja
Bakker;levering;52,2;5,1;1.250,5;vanaf 14:00;hoog;ja
School;ophalen;52,1;5,2;80;ochtend;;nee
Totaal;;;;1.330,5
"""


def test_a_file_in_another_language_is_read_by_following_the_messages():
    with pytest.raises(overnight.BadInput, match=r"row 2: there is no column .* Found: 'Klant'"):
        read("a.csv", DUTCH)
    columns = (
        "Klant=name,Breedte=lat,Lengte=lon,Gewicht=demand,Venster=window,Spoed=priority,Soort="
    )
    with pytest.raises(overnight.BadInput, match=r'values="levering=\.\.\., ophalen=') as refusal:
        read("a.csv", DUTCH, columns=columns + "type", capacity=2000)
    assert all(f'values="{word}=' in str(refusal.value) for word in ("vanaf", "ochtend", "hoog"))
    values = (
        "levering=delivery,ophalen=pickup,vanaf=after,ochtend=08:00-12:00,hoog=high,ja=yes,nee=no"
    )
    text = DUTCH.replace("Koeling", "Chilled")
    problem = read("a.csv", text, columns=columns + "type", values=values, capacity=2000)
    assert [(s.demand, s.pickup, *hours(s), s.priority, s.needs) for s in problem.stops] == [
        (1250.5, 0, (14, None), 1, ["chilled"]),
        (0, 80, (8, 12), None, []),
    ]
    problem = read("a.csv", text, columns=columns + "-", values=values, capacity=2e3, depot="Loods")
    assert "'Soort' is not read, so every stop is a delivery" in " ".join(problem.notes)


def test_an_unknown_column_can_be_said_to_be_any_of_ours():
    with pytest.raises(overnight.BadInput) as refusal:
        read("a.csv", DUTCH)
    questions = [remedy for fault in refusal.value.faults for remedy in fault.remedies]
    answers = {answer for question in questions for _, answer in question.answers}
    assert {"Klant=name", "Gewicht (kg)=demand", "Soort=type", "Breedte=latitude"} <= answers


def test_a_word_of_the_file_may_have_a_comma():
    text = 'name,x,y,demand,type\nBase,0,0,0,depot\nA,1,1,5,"ophalen, spoed"\nB,2,2,3,levering'
    problem = read("a.csv", text, values="ophalen, spoed=pickup,, levering=delivery", capacity=9)
    assert [(stop.demand, stop.pickup) for stop in problem.stops] == [(0, 5), (3, 0)]


def test_the_param_capacity_is_in_the_unit_of_the_heading():
    stops = day("Weight (kg)", "", "0.9 t", "300", capacity=700).stops
    assert [stop.demand for stop in stops] == [900, 300]
    with pytest.raises(
        overnight.BadInput, match="has loads in kg and t, and the param has no unit"
    ):
        day("Weight", "", "0.9 t", "300 kg", capacity=700)
