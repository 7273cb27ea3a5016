"""A server that follows published models."""

import httpx
import pytest

from tests.support.basics import wait_until
from tests.web.helpers import start_server
from tests.worker.test_published import Author

MODEL = """\
import overnight
from fleet import word

@overnight.model(
    name="{name}",
    readers={{"txt": lambda source: source.data.decode()}},
    writers={{"txt": lambda problem, solution: f"{{solution}} by {{word.WORD}}"}},
    view=lambda problem, solution: f"<b>seen by {{word.WORD}}</b>",
)
def job(text: str) -> str:
    return text + word.WORD
"""


@pytest.fixture
def author(site, tmp_path_factory):
    return Author(site, tmp_path_factory.mktemp("author"))


def publish(author, name, word, before=""):
    files = {"__init__": "", "word": f"WORD = {word!r}", name: before + MODEL.format(name=name)}
    author.write({f"fleet/{module}.py": text for module, text in files.items()})
    author.site.run("publish", f"fleet.{name}:job")


def test_each_followed_model_reads_solves_and_writes_with_its_own_version(site, author):
    server = start_server(site, "--follow", "a", "--follow", "b", "--workers", 1)
    with httpx.Client(base_url=server.address, trust_env=False, timeout=60) as web:

        def upload(model):
            return web.post("/api/batches", data={"model": model}, files={"files": ("p.txt", "x")})

        def solve(model):
            accepted = upload(model)
            assert accepted.status_code == 202, accepted.text
            job = accepted.json()["jobs"][0]["id"]
            wait_until(lambda: web.get(f"/api/jobs/{job}").json()["state"] == "done")
            return job

        def written(job):
            return web.get(f"/api/jobs/{job}/solution").text

        assert upload("a").status_code == 422
        publish(author, "a", "1")
        publish(author, "b", "2")
        first, other = solve("a"), solve("b")
        publish(author, "a", "3")
        assert [*map(written, (first, other, solve("a")))] == ["x1 by 1", "x2 by 2", "x3 by 3"]
        assert "seen by 1" in web.get(f"/jobs/{first}").text
        assert "txt" in web.get("/api/models").json()["models"][0]["reads"]

        publish(author, "a", "4", "import os\nif not os.path.exists('fleet'): os.abort()\n")
        accepted = web.post("/api/batches", json={"model": "a", "problems": ["x"]})
        page = f"/batches/{accepted.json()['id']}"
        wait_until(lambda: "cannot load it" in web.get(page).text)
        assert written(solve("b")) == "x2 by 2"
        assert "This server cannot load it" in web.get("/workers").text
        listed = web.get("/api/published", params={"model": "a"}).json()["published"]
        assert [each["is_current"] for each in listed] == [True, False, False]
        assert "SIGABRT" in listed[0]["failure"]
        assert web.get("/api/workers").json()["workers"][0]["follows"] == ["a", "b"]
        assert {web.request(m, "/api/published").status_code for m in ("POST", "PUT")} == {405}
    server.terminate()
    site.assert_no_process_left()
