"""Models that are defined in cells, in a real Jupyter kernel."""

import pytest

from overnight import Files
from tests.support.basics import ROOT

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

CONNECT = "import overnight\nclient = overnight.connect(workers=1)"
# All that a notebook commonly defines. Its annotations are text, and so are resolved late.
TYPED = """
from __future__ import annotations
import enum, functools, multiprocessing, os
from dataclasses import dataclass
import numpy as np, pydantic

class Side(enum.Enum):
    LEFT = "left"

class Order(pydantic.BaseModel):
    size: int = 5
    side: Side = Side.LEFT

@dataclass
class Answer:
    total: int
    pid: int

Orders = list[Order]
WEIGHTS, WORDS = np.array([1, 2]), {"a", "bb", "ccc", "dddd"}

@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

def bonus(n):
    return n

@overnight.model(version="1")
def total(orders: Orders) -> Answer:
    with multiprocessing.get_context("fork").Pool(1) as pool:
        extra = pool.apply(bonus, [len(WORDS)])
    return Answer(fibonacci(orders[0].size) * int(WEIGHTS.sum()) + extra, os.getpid())
"""


def execute(site, notebook):
    runner = nbclient.NotebookClient(notebook, timeout=200, kernel_name="python3")
    scratch = {
        name: str(site.folder / ".jupyter") for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR")
    }
    return runner.execute(cwd=site.folder, env=site.environment | scratch)


def run_cells(site, *cells):
    """Gives what they print."""
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    return printed(execute(site, notebook))


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def printed(notebook):
    return "".join(output.text for output in outputs(notebook) if output.get("name") == "stdout")


def test_the_example_runs_new_code_and_its_table_follows_the_batch(site):
    notebook = nbformat.read(ROOT / "examples/notebook.ipynb", 4)
    # Unlike a browser, nbclient hears only of the cell that is running.
    [shown] = [cell for cell in notebook.cells if cell.source.endswith("\nbatch")]
    shown.source = shown.source.removesuffix("batch") + "display(batch)\nclient.tables[0].join()"
    assert printed(execute(site, notebook)) == "[10, 30, 4, 6]\n"
    [table] = [output.data["text/html"] for output in shown.outputs]
    assert "2 done" in table
    assert "<td>tuesday</td><td>done</td><td>0</td>" in table
    assert "<th>started_at</th>" in table
    site.assert_no_process_left()
    assert not any(b"first_guess" in file.read_bytes() for file in site.folder.glob("ledger.db*"))


def test_every_edit_counts_and_a_restart_changes_no_version(site):
    solve = "(job,) = client.submit(total, [[{}]]); print(job.result().total, job.version)"
    edits = ["pass", "WEIGHTS[0] = 8", "def bonus(n): return -n", TYPED.replace("= 5", "= 6")]
    cells = [cell for edit in edits for cell in (edit, solve)]
    lines = run_cells(site, CONNECT, TYPED, solve, *cells).splitlines()
    totals, versions = zip(*map(str.split, lines), strict=True)
    assert totals == ("19", "19", "54", "46", "28")
    assert versions[0] == versions[1]
    assert len(set(versions)) == 4
    assert run_cells(site, "1", CONNECT, f"{TYPED}\n# A comment", solve).split()[1] == versions[0]


def test_batches_keep_their_code_and_a_retry_takes_the_fix(site):
    model = """
import os, time
@overnight.model
def divide(n: int):
    while not os.path.exists("go"):
        time.sleep(0.01)
    return n / BY
"""
    run_cells(
        site,
        CONNECT,
        model,
        "BY = 2; halves = client.submit(divide, [2, 4, 6])",
        "BY = 0; broken = client.submit(divide, {'<b>': 9})",
        "open('go', 'w').close(); assert halves.results() == [1, 2, 3]; broken.wait()",
        "assert 'return n / BY' in broken.jobs[0].error.traceback, broken.jobs[0].error",
        "from overnight.client.notebook import as_html\n"
        "html, _ = client.ledger.read(as_html, broken.record)\n"
        "assert '&lt;b&gt;' in html and '<td><b>' not in html and 'ZeroDivisionError' in html",
        model.replace("/ BY", "/ 3"),
        "assert broken.retry() == 1; assert broken.results() == [3]",
        "assert len(client.pool._code) == 1, 'versions that no batch needs are let go'",
        "BY = client\n" + model,
        "import pytest\nwith pytest.raises(overnight.OvernightError, match=\"uses 'BY'\"):\n"
        "    client.submit(divide, [1])",
    )


def test_a_client_without_workers_says_that_it_needs_them(site):
    cell = "import overnight\n@overnight.model\ndef f(n): pass\novernight.connect().submit(f, [1])"
    assert "connect(workers=N)" in site.run(program=["-c", cell]).stderr


def test_modules_are_reloaded_and_mixed_with_cells(site):
    module = "import overnight\nSTEP = 1\n@overnight.model\ndef add(n: int): return n + STEP\n"
    Files({"steps.py": module}).write(site.folder)
    edit = f"open('steps.py', 'w').write({module.replace('= 1', '= 100')!r})"
    printed = run_cells(
        site,
        f"{CONNECT}\nimport importlib, steps\nfrom steps import add",
        "@overnight.model\ndef scale(n: int): return n * steps.STEP",
        solve := "both = overnight.chain('both', steps.add, scale)\n"
        "print([client.submit(m, [1]).results()[0] for m in (steps.add, add, scale, both)])",
        f"{edit}\nimportlib.reload(steps)",
        solve,
    )
    assert printed == "[2, 2, 1, 2]\n[101, 101, 100, 10100]\n"


def test_a_param_that_no_cell_reads_gets_a_warning(site):
    cells = (
        CONNECT,
        "def rate(run):\n    return run.params.get('heat', 0)",
        "@overnight.model\ndef search(problem, run):\n    return rate(run)",
        "client.submit(search, [1], params={'heat': 1, 'haet': 2}).results()\nclient.close()",
    )
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    said = "".join(output.get("text", "") for output in outputs(execute(site, notebook)))
    assert said.count("may ignore the param") == 1
    assert "'haet', which its code never reads: did you mean 'heat'?" in said
