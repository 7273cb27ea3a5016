from tests.support.spreadsheets import CLEAN


def test_a_school_that_did_not_come_from_fet_is_refused_that_format_before_solving(site):
    (site.folder / "school.csv").write_text(CLEAN)
    refused = site.run("solve", "school.csv", "--format", "fet", "--out", "out", status=2)
    assert "writes fet only for a problem that came" in " ".join(refused.stderr.split())
    assert "Solving" not in refused.stdout + refused.stderr
