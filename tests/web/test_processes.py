"""The server outlives whatever a model does with a file, and follows edits to the model."""

import io
import signal
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from overnight.web.processes.pool import Pool
from tests.support.basics import wait_until
from tests.web.helpers import serving, start_server

pytestmark = pytest.mark.slow

UNRULY = """
import ctypes, os, pathlib, sys, time
import overnight

HERE = pathlib.Path(__file__).parent

def misbehave(how):
    if how == "hang":
        (HERE / f"hanging-{os.getpid()}").touch()
        # It holds the GIL meanwhile.
        ctypes.PyDLL(None).sleep(3600)
    if how == "wait":
        (HERE / f"waiting-{os.getpid()}").touch()
        while not (HERE / "go").exists():
            time.sleep(0.02)
    if how == "grow":
        held = b"x" * 400 * 2**20
        time.sleep(3600)
    if how == "abort":
        os.abort()
    if how == "exit":
        os._exit(3)
    return how

@overnight.model(
    name="unruly",
    readers={"txt": lambda source: misbehave(source.text())},
    writers={"txt": lambda problem, solution: misbehave(problem)},
    view=lambda problem, solution: f"<p>drawn: {misbehave(problem)}</p>",
)
def unruly(problem: str) -> list:
    return []
"""
EDITED = """
import overnight

def read(source):
    import served_helper
    return served_helper.FACTOR * int(source.text())

@overnight.model(name="edited", readers={"txt": read})
def edited(problem: int) -> int:
    return problem
"""


@pytest.fixture
def unruly(tmp_path):
    (tmp_path / "unruly_model.py").write_text(UNRULY)
    with (
        Pool([str(tmp_path / "unruly_model.py")], max_memory=200 * 2**20) as processes,
        serving(tmp_path / "ledger.db", processes=processes) as web,
    ):
        yield web


def upload(web, **texts):
    files = [("files", (f"{name}.txt", text.encode())) for name, text in texts.items()]
    return web.post("/api/batches", files=files)


def job_with(web, problem):
    batch = web.post("/api/batches", json={"model": "unruly", "problems": [problem]}).json()
    return batch["jobs"][0]["id"]


def test_a_reader_that_passes_a_limit_or_crashes_costs_only_its_request(unruly):
    for how, status, words in [
        ("grow", 413, "more memory than the limit of 200 MB"),
        ("abort", 422, "crashed (Aborted"),
        ("exit", 422, "crashed (exit status 3)"),
        ("hang", 422, "longer than the limit of 2s"),
    ]:
        unruly.service.processes.max_seconds = 2 if how == "hang" else 60
        response = upload(unruly, good="fine", bad=how)
        [fault] = response.json()["faults"]
        assert (response.status_code, fault["file"]) == (status, "bad.txt")
        assert words in fault["cause"]
    unruly.service.processes.max_seconds = 60
    assert unruly.get("/api/batches").json()["batches"] == []
    assert upload(unruly, good="fine").status_code == 202
    assert "unruly_model" not in sys.modules


def test_a_view_or_a_writer_that_crashes_costs_only_its_own_part(unruly):
    request = {"model": "unruly", "problems": {"bad": "abort", "good": "fine"}}
    batch = unruly.post("/api/batches", json=request).json()["id"]
    unruly.solve([1])
    unruly.solve([1])
    page = unruly.get(f"/jobs/{batch}-1")
    assert (page.status_code, "process crashed" in page.text) == (200, True)
    archive = zipfile.ZipFile(
        io.BytesIO(unruly.get(f"/api/batches/{batch}/results?format=txt").content)
    )
    assert archive.read("good.txt") == b"fine"
    assert archive.read("about/notes.txt").startswith(b"bad: the model could not write txt")


def test_slow_views_hold_up_no_page_and_no_upload(unruly, tmp_path):
    slow, quick = job_with(unruly, "wait"), job_with(unruly, "fine")
    with ThreadPoolExecutor(45) as browsers:
        asking = {"Overnight-View": "pending"}
        views = [browsers.submit(unruly.get, f"/jobs/{slow}", headers=asking) for _ in range(45)]
        wait_until(lambda: len([*tmp_path.glob("waiting-*")]) == 2)
        for path in ("/healthz", "/metrics", "/", "/batches", f"/batches/{quick[:-2]}"):
            assert unruly.get(path).status_code == 200
        assert 'data-version="pending"' in unruly.get(f"/jobs/{quick}").text
        assert upload(unruly, good="fine").status_code == 202
        assert len([*tmp_path.glob("waiting-*")]) == 2
        (tmp_path / "go").touch()
    assert {view.result().status_code for view in views} == {200}
    assert "drawn: fine" in unruly.get(f"/jobs/{quick}").text


def test_a_server_that_is_killed_takes_its_processes_with_it(site):
    (site.folder / "unruly_model.py").write_text(UNRULY)
    server = start_server(site, "--model", "unruly_model.py", "--workers", 0)
    with (
        httpx.Client(base_url=server.address, trust_env=False, timeout=60) as web,
        ThreadPoolExecutor() as browser,
    ):
        browser.submit(upload, web, bad="hang")
        wait_until(lambda: [*site.folder.glob("hanging-*")])
        server.send_signal(signal.SIGKILL)
    site.assert_no_process_left()


def test_files_are_read_by_the_code_that_is_on_disk_now(tmp_path):
    def problem():
        job = upload(web, a="5").json()["jobs"][0]["id"]
        return web.get(f"/api/jobs/{job}/problem").json()

    script, helper = tmp_path / "edited_model.py", tmp_path / "served_helper.py"
    script.write_text(EDITED)
    helper.write_text("FACTOR = 1")
    with Pool([str(script)]) as processes, serving(tmp_path / "db.db", processes=processes) as web:
        assert problem() == 5
        helper.write_text("FACTOR = 2")
        assert problem() == 10
        script.write_text(f"{EDITED}\n(")
        assert "SyntaxError" in upload(web, a="5").json()["error"]
        assert "The model edited cannot be loaded" in web.get("/").text
        script.unlink()
        assert "does not exist" in upload(web, a="5").json()["error"]
        script.write_text(EDITED.replace('"txt": read', '"txt": read, "num": read'))
        assert web.get("/api/models").json()["models"][0]["reads"] == ["txt", "num", "json"]
        assert problem() == 10
