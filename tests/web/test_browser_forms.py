"""The first page in Chromium: files, options, params and the remedies for faults."""

import io

import pytest
import xlsxwriter
from playwright.sync_api import expect

from tests.timetable.fet_files import activity, constraint, fet_file
from tests.web.browsing import DROP, button

pytestmark = pytest.mark.browser


def only_batch(web):
    [batch] = web.get("/api/batches").json()["batches"]
    return web.service.client.batch(batch["id"])


def test_files_of_one_name_from_two_folders_are_two_jobs_and_one_file_twice_is_one(page, web):
    page.goto(web.address)
    for weights in ("1", "2", "1"):
        page.evaluate(DROP, {"timetable.txt": weights})
    expect(page.locator("#toast")).to_have_text("Replaced the earlier timetable.txt.")
    button(page, "Submit 2 files").click()
    expect(page.locator("#jobs tbody th")).to_have_text(["timetable", "timetable (2)"])


def test_every_fault_is_shown_and_mending_one_file_leaves_the_other_marked(page, web):
    page.set_viewport_size({"width": 360, "height": 500})
    page.goto(web.address)
    page.evaluate(DROP, {"north.txt": "x\n" * 12, "south.txt": "y"})
    button(page, "Submit 2 files").click()
    expect(page.locator(".files .fault:visible")).to_have_count(13)
    expect(page.get_by_text("Line 6: x is no weight")).to_be_in_viewport()
    page.evaluate(DROP, {"north.txt": "1"})
    expect(page.locator(".files .fault")).to_have_text(["Line 1: y is no weight"])
    expect(page.locator("#upload .faults")).to_contain_text("the message at south.txt,")
    expect(page.locator(".files li")).to_have_count(2)


def test_solving_twice_while_the_next_page_is_on_its_way_makes_one_batch(page, web):
    page.goto(web.address)
    # With this answer the browser stays where it is.
    page.route("**/jobs/*", lambda route: route.fulfill(status=204))
    with page.expect_request("**/jobs/*"):
        button(page, "Solve").dblclick()
    page.evaluate("document.querySelector('#demo form').requestSubmit()")
    expect(button(page, "Solve")).to_be_disabled()
    only_batch(web)


def test_demo_data_gets_the_options_and_a_count_that_is_no_number_is_refused(page, web):
    page.goto(web.address)
    page.get_by_label("Deadline").fill("8h")
    page.get_by_label("Data sets").fill("2-0")
    button(page, "Generate and submit").click()
    expect(page.locator("#generate .fault")).to_contain_text("valid integer")
    page.get_by_label("Data sets").fill("2")
    button(page, "Generate and submit").click()
    page.wait_for_url("**/batches/*")
    record = only_batch(web).record
    assert (record.size, record.limits.time) == (2, None)
    assert record.deadline == pytest.approx(record.created_at + 8 * 3600, abs=60)


def test_a_param_that_is_given_twice_or_is_wrong_is_marked_at_its_field(page, web):
    page.goto(web.address)
    page.evaluate(DROP, {"a.txt": "1"})
    page.get_by_text("More options").click()
    page.get_by_label("Params").fill("size=1\nsize=2")
    button(page, "Submit 1 file").click()
    expect(page.locator("#upload-params-fault")).to_have_text("Size is given twice: keep one")
    page.get_by_label("Params").fill("")
    page.get_by_text("Settings for pack").click()
    page.get_by_label("Limit").fill("heavy")
    page.get_by_text("Settings for pack").click()
    button(page, "Submit 1 file").click()
    expect(page.get_by_label("Limit")).to_be_focused()
    expect(page.locator(".field .fault")).to_contain_text("valid integer")


def test_another_demos_tab_keeps_the_files_and_params_come_from_their_fields(page, built_in):
    page.goto(built_in.address)
    page.evaluate(DROP, {"school.csv": "Subject,Teacher,Group,Per week\nArt,Ada,7A,2"})
    page.get_by_text("Settings for timetable").click()
    page.get_by_label("First day").fill("2027-01-04")
    page.get_by_label("Search the whole time").select_option("Yes")
    page.get_by_role("link", name="Routing").click()
    expect(page.get_by_label("Stops in each")).to_be_visible()
    button(page, "Submit 1 file").click()
    page.wait_for_url("**/jobs/*")
    assert only_batch(built_in).record.params == {"first_day": "2027-01-04", "persist": True}


def test_unknown_columns_are_matched_by_choosing(page, built_in):
    page.goto(built_in.address)
    page.evaluate(DROP, {"koulu.csv": "Aine,Opettaja,Luokka,Tunnit,Huom\nKuvis,Ada,7A,3,x"})
    button(page, "Submit 1 file").click()
    page.get_by_label("What is the column 'Aine'?").select_option("Teacher")
    expect(page.locator(".files .fault")).not_to_contain_text("columns=")
    expect(button(page, "Solve the demo")).to_be_visible()
    meant = {"Aine": "Subject", "Opettaja": "Teacher", "Luokka": "Group", "Tunnit": "Per week"}
    for theirs, ours in meant.items():
        page.get_by_label(f"What is the column '{theirs}'?").select_option(ours)
    button(page, "Submit 1 file").click()
    expect(page.get_by_text("Not solved yet: 3 lessons to place")).to_be_visible()
    columns = ", ".join(f"{theirs}={ours}" for theirs, ours in meant.items())
    assert only_batch(built_in).record.params == {"columns": columns}


def test_one_click_goes_on_without_an_unsupported_constraint(page, built_in):
    school = fet_file([activity(1)], [constraint("OfTheFuture")])
    page.goto(built_in.address)
    page.evaluate(DROP, {"school.fet": school})
    button(page, "Submit 1 file").click()
    button(page, "Go on without them").click()
    page.wait_for_url("**/jobs/*")
    assert only_batch(built_in).record.params == {"ignore": "OfTheFuture"}


def test_a_route_planners_own_words_and_hidden_rows_are_asked_about(page, built_in):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("Orders")
        sheet.write_row(0, 0, ["name", "lat", "lon", "demand", "type"])
        sheet.write_row(1, 0, ["Loods", 52, 5, "", "depot"])
        for row, kind in enumerate(["naleveren", "leveren", "leveren"], 2):
            sheet.write_row(row, 0, [f"Shop {row}", 52 + row / 100, 5, 10, kind])
        sheet.set_row(4, options={"hidden": True})
    page.goto(built_in.address)
    upload = {"name": "ritten.xlsx", "mimeType": "application/zip", "buffer": file.getvalue()}
    page.locator("#chooser").set_input_files(upload)
    page.get_by_text("Settings for routing").click()
    page.get_by_label("Capacity", exact=True).fill("100")
    button(page, "Submit 1 file").click()
    page.get_by_label("What of rows that are hidden").select_option("Leave them out")
    for word, meant in (("naleveren", "pickup"), ("leveren", "pickup"), ("leveren", "delivery")):
        page.get_by_label(f"What is the type '{word}'?").select_option(meant)
    button(page, "Submit 1 file").click()
    page.wait_for_url("**/jobs/*")
    values = "naleveren=pickup, leveren=delivery"
    expected = {"capacity": 100, "values": values, "hidden_rows": "skip"}
    assert only_batch(built_in).record.params == expected
