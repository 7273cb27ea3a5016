from tests.support.spreadsheets import CLEAN, xlsx


def test_a_school_that_did_not_come_from_fet_is_refused_that_format_before_solving(site):
    (site.folder / "school.csv").write_text(CLEAN)
    refused = site.run("solve", "school.csv", "--format", "fet", "--out", "out", status=2)
    assert "writes fet only for a problem that came" in " ".join(refused.stderr.split())
    assert "Solving" not in refused.stdout + refused.stderr


def test_calendars_that_could_have_no_dates_are_refused_before_solving(site):
    slots = "Day|Start|End\nMon A|8:00|9:00\nMon B|8:00|9:00"
    lessons = "Subject|Teacher|Group|Per week\nArt|Ada|7A|2"
    (site.folder / "school.xlsx").write_bytes(xlsx(Lessons=lessons, Timeslots=slots))
    command = ("solve", "school.xlsx", "--format", "ics", "--time", "1s", "--out", "out")
    refused = site.run(*command, status=2)
    assert "first_day" in refused.stderr
    assert "Solving" not in refused.stdout + refused.stderr
    site.run(
        *command,
        "--param",
        "first_day=2027-10-04",
        "--param",
        "holidays=2029-01-01",
        "--param",
        "last_day=2027-10-29",
    )
    assert b"DTSTART:20271011T080000" in (site.folder / "out/school.ics/group-7A.ics").read_bytes()
