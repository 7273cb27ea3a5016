"""What a model's version is made of. Each is worked out in a process of its own."""

import subprocess
import sys

import pytest

import overnight
from overnight import catalog, versions

ASK = """
import sys
from overnight import catalog, versions
with versions.pinned() as sources:
    print(versions.version_of(catalog.load(catalog.locate(sys.argv[1])), sources))
"""
MODEL = "import overnight\n@overnight.model\ndef solve(problem):\n    return 1\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def version(folder, reference="plan.py", before=""):
    command = [sys.executable, "-c", before + ASK, reference]
    return subprocess.run(command, cwd=folder, capture_output=True, check=True, text=True).stdout


@pytest.mark.parametrize(
    ("line", "helper"),
    [
        ("import costs", "costs.py"),
        ("def later():\n    from lib.deep import costs", "lib/deep/costs.py"),
        ("import importlib\nrule = lambda name: importlib.import_module(name)", "lib/deep/x.py"),
        (
            "import sys\ndef f(here):\n    sys.path.append(f'{here}/more')\n    import x",
            "more/x.py",
        ),
        ("import lib.first", "lib/second.py"),
        ("from importlib import import_module\nimport_module('costs')", "costs.py"),
        (
            "import importlib\nrule = lambda name: importlib.import_module(f'lib.{name}')",
            "lib/x.py",
        ),
    ],
)
def test_a_change_to_any_own_module_that_it_loads_makes_a_new_version(tmp_path, line, helper):
    write(tmp_path, {"lib/__init__.py": "", "lib/first.py": "from . import second"})
    write(tmp_path, {"plan.py": f"{line}\n{MODEL}", helper: "COST = 1"})
    before = version(tmp_path)
    write(tmp_path, {helper: "COST = 2"})
    assert version(tmp_path) != before


def test_what_no_worker_runs_makes_no_difference(tmp_path):
    main = "if __name__ == '__main__':\n    import plots\n    print({})\n"
    write(tmp_path / "a", {"plan.py": MODEL + main.format(1), "plots.py": "", "notes.py": "a = 1"})
    windows = (MODEL + main.format(2)).replace("\n", "\r\n")
    write(tmp_path / "b", {"plan.py": windows, "plots.py": "b = 2", "notes.py": "a = 2"})
    assert version(tmp_path / "a") == version(tmp_path / "b", before="import notes")


def test_a_model_has_one_version_however_it_is_named(tmp_path):
    files = {
        "__init__.py": "from fleet.jobs import solve",
        "jobs.py": "import fleet.costs\n" + MODEL,
    }
    write(tmp_path / "fleet", files | {"costs.py": "COST = 1"})
    assert len({version(tmp_path, name) for name in ("fleet:solve", "fleet.jobs:solve")}) == 1


def test_a_model_from_a_factory_follows_the_file_that_calls_it(tmp_path):
    factory = "import overnight\ndef make(n):\n    return overnight.model(name='m')(lambda p: n)\n"
    write(tmp_path, {"factory.py": factory, "plan.py": "import factory\nm = factory.make(1)"})
    before = version(tmp_path)
    write(tmp_path, {"plan.py": "import factory\nm = factory.make(2)"})
    assert version(tmp_path) != before


def test_an_installed_model_has_its_distributions_version_and_libraries_do_not_count(
    tmp_path,
):
    record = "fleet/__init__.py,sha256=x,1\n"
    write(tmp_path / "libs", {"fleet/__init__.py": MODEL, "fleet-1.4.dist-info/RECORD": record})
    write(tmp_path, {"plan.py": "import fleet\n" + MODEL})
    on_path = f"import sys; sys.path.append({str(tmp_path / 'libs')!r})"
    assert version(tmp_path, "fleet:solve", on_path) == "fleet-1.4\n"
    before = version(tmp_path, before=on_path)
    write(tmp_path / "libs", {"fleet/__init__.py": MODEL + "# Changed."})
    assert version(tmp_path, before=on_path) == before


def test_every_built_in_model_and_part_declares_its_version():
    for model in catalog.installed_models():
        for member in catalog.with_parts(model).values():
            assert versions.version_of(member, versions.Sources()) == member.options["version"]


@pytest.mark.parametrize("wrong", [2, "", "a\nb", "x" * 65])
def test_a_declared_version_is_short_text(wrong):
    with pytest.raises(overnight.OvernightError, match='as in version="2"'):
        overnight.model(name="m", version=wrong)(lambda problem: problem)
