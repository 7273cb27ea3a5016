import textwrap

import pytest

import overnight

WARNING = "may ignore the param 'haet', which its code never reads"


def warnings_of(db, folder, caplog, code, **options):
    file = folder / f"search_{abs(hash(folder))}.py"
    file.write_text("import overnight\n" + textwrap.dedent(code))
    with overnight.connect(db) as client:
        client.submit(f"{file}:search", [1], **options)
    return [record.getMessage() for record in caplog.records]


@pytest.mark.parametrize(
    "options", [{"params": {"haet": 1, "depth": 2}}, {"grid": {"haet": [1, 2]}}]
)
def test_a_misspelt_param_is_told_at_submission(db, tmp_path, caplog, options):
    code = """
        @overnight.model
        def search(problem, run):
            return run.params.get("heat", 0) * run.params.get("depth", 1)

        def main(haet):
            overnight.connect().submit(search, [1], params={"haet": haet})
    """
    [warning] = warnings_of(db, tmp_path, caplog, code, **options)
    assert warning.endswith(f"{WARNING}: did you mean 'heat'?")


def test_a_program_that_is_given_no_params_ignores_them(db, tmp_path, caplog):
    code = "search = overnight.command('search', ['cp', '{problem}', '{solution}'])"
    assert warnings_of(db, tmp_path, caplog, code, params={"haet": 1}) == [f"search {WARNING}."]


@pytest.mark.parametrize(
    "code",
    [
        "search = overnight.model(lambda problem, run: dict(**run.params))",
        "search = overnight.model(lambda problem, run: list(run.params.items()))",
        "search = overnight.model(lambda problem, run: [key for key in run.params])",
        "search = overnight.model(lambda problem, run: run.params.get(f'h{problem}'))",
        "search = overnight.model(lambda problem, run: {'all': run.params}['all']['haet'])",
        "search = overnight.model(name='s', configure=lambda a, b: b.get('haet'))(lambda a: a)",
        "search = overnight.command('search', ['solver', '{problem}', '{solution}', '{params}'])",
    ],
)
def test_code_that_may_read_the_param_gets_no_warning(db, tmp_path, caplog, code):
    code = code.replace("model(lambda", "model(name='search')(lambda")
    assert warnings_of(db, tmp_path, caplog, code, params={"haet": 1}) == []


def test_a_param_may_be_read_in_another_file(db, tmp_path, caplog):
    (tmp_path / "cooling_rule.py").write_text("def rate(run): return run.params['rate_of_cooling']")
    code = """
        import cooling_rule

        @overnight.model
        def search(problem, run):
            return cooling_rule.rate(run)
    """
    assert warnings_of(db, tmp_path, caplog, code, params={"rate_of_cooling": 1}) == []


@pytest.mark.parametrize(
    "copy", ["{**USUAL, **run.params}", "USUAL | run.params", "dict(run.params)"]
)
def test_params_are_followed_through_a_copy(db, tmp_path, caplog, copy):
    code = f"""
        USUAL = dict(heat=1)

        @overnight.model
        def search(problem, run):
            print(run.params)
            settings = {copy}
            return settings["heat"] + ("depth" in settings)
    """
    [warning] = warnings_of(db, tmp_path, caplog, code, params={"haet": 1, "depth": 1})
    assert warning.endswith(f"{WARNING}: did you mean 'heat'?")
