"""Which code solves what is submitted to a server, and what its pages say of that."""

import httpx

from tests.support.basics import wait_until
from tests.web.helpers import start_server

SHARER = """
import overnight
import shares

@overnight.model(name="sharer")
def sharer(problem: int) -> float:
    return problem / (problem - shares.TAKEN)
"""


def test_mend_the_model_and_retry_or_submit_again(site):
    def submit(*problems, **options):
        request = {"model": "sharer", "problems": problems, **options}
        return web.post("/api/batches", json=request).json()

    def ended(batch):
        def look():
            jobs = web.get(f"/api/batches/{batch['id']}").json()["jobs"]
            return all(job["state"] in ("done", "failed") for job in jobs) and jobs

        return wait_until(look)

    (site.folder / "sharer.py").write_text(SHARER)
    (site.folder / "shares.py").write_text("TAKEN = 2")
    server = start_server(site, "--model", "sharer.py", "--workers", 1)
    with httpx.Client(base_url=server.address, trust_env=False, timeout=60) as web:
        first = submit(2, 4)
        old = first["jobs"][0]["version"]
        assert [job["state"] for job in ended(first)] == ["failed", "done"]
        assert f"Version {old}" in web.get(f"/batches/{first['id']}").text

        (site.folder / "shares.py").write_text("TAKEN = 1")
        web.post(f"/api/batches/{first['id']}/retry")
        mended, kept = ended(first)
        assert (mended["state"], kept["version"]) == ("done", old)
        assert mended["version"] != old
        events = web.get(f"/api/jobs/{mended['id']}/history").json()["events"]
        attempts = [event["version"] for event in events if event["state"] == "running"]
        assert attempts == [old, mended["version"]]
        assert f"Version {old}" in web.get(f"/jobs/{mended['id']}").text
        assert "more than one version of sharer" in web.get(f"/batches/{first['id']}").text

        second = submit(5)
        assert second["jobs"][0]["version"] == ended(second)[0]["version"] == mended["version"]
        assert web.get(f"/api/jobs/{second['id']}-1/solution").json() == 1.25

        submit(5, any_version=True)
        batches = web.get("/api/batches").json()["batches"]
        assert [batch["version"] for batch in batches[:2]] == [None, mended["version"]]


def test_pages_say_when_workers_have_only_another_version(web):
    batch = web.submit()
    needed = web.get(f"/api/jobs/{batch}-1").json()["version"]
    assert not web.exchange("ann", free=1, versions={"pack": ("another",)}).claims
    for path in (f"/batches/{batch}", f"/jobs/{batch}-1"):
        text = web.get(path).text
        assert f"needs version {needed} of pack, but live workers have another" in text
        assert f'data-post="/api/batches/{batch}/retry"' in text
    assert "No worker has its version" in web.get("/batches").text
    assert web.post(f"/api/batches/{batch}/retry").json() == {"affected": 1}
    assert "other-version" not in web.get(f"/batches/{batch}").text
