"""What a real server does with inputs past its limits, and how /healthz answers meanwhile.

python benchmarks/web/overload.py

Each process gets 4 GB of address space, as under `ulimit -v`.
"""

import resource
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
from serving import server

CAP = 4 * 2**30
VIEWS = 45
JSON = {"Content-Type": "application/json"}


def empty_lessons(megabytes):
    lessons = b"{}," * (megabytes * 10**6 // 3)
    return b'{"timeslots": [], "rooms": [], "lessons": [' + lessons + b"{}]}"


def long_fet(megabytes):
    activity = b"<Activity><Subject>S</Subject><Duration>1</Duration><Id>%d</Id></Activity>"
    activities = b"".join(activity % n for n in range(megabytes * 10**6 // 80))
    return b"<fet version='6.0'><Activities_List>" + activities + b"</Activities_List></fet>"


def cases(web):
    def upload(name, data):
        return lambda: web.post("/api/batches", files={"files": (name, data)})

    school = empty_lessons(120)
    yield "120 MB of empty lessons, uploaded", upload("school.json", school)
    body = b'{"model": "timetable", "problems": [' + school + b"]}"
    yield "The same in a JSON body", lambda: web.post("/api/batches", content=body, headers=JSON)
    yield "A 74 MB FET file", upload("long.fet", long_fet(74))
    job = web.post("/api/demos", json={"model": "timetable", "size": 5000}).json()["jobs"][0]["id"]

    def views():
        with ThreadPoolExecutor(VIEWS) as browsers:
            asking = {"Overnight-View": "pending"}
            pages = [browsers.submit(web.get, f"/jobs/{job}", headers=asking) for _ in range(VIEWS)]
        return pages[0].result()

    yield f"{VIEWS} views of 5,000 lessons at once", views


def cpu_seconds(process):
    """The server's and its model processes', those that have ended included."""
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children()))


def measure(web, process, action):
    ended, slowest, largest = threading.Event(), 0, 0
    cpu_before = cpu_seconds(process)

    def watch():
        nonlocal slowest, largest
        while not ended.wait(0.1):
            began = time.perf_counter()
            web.get("/healthz").raise_for_status()
            slowest = max(slowest, time.perf_counter() - began)
            largest = max(largest, process.memory_info().rss)

    with ThreadPoolExecutor() as aside:
        watching, began = aside.submit(watch), time.perf_counter()
        try:
            response = action()
        finally:
            seconds = time.perf_counter() - began
            ended.set()
        watching.result()
    cpu = cpu_seconds(process) - cpu_before
    print(f"  {response.status_code} after {seconds:.1f} s, and {cpu:.1f} s of CPU")
    print(f"  slowest /healthz: {slowest * 1000:.0f} ms; server: {largest / 2**20:.0f} MB")
    with suppress(ValueError):
        print(f"  {response.json()['error']:.150}")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    with (
        tempfile.TemporaryDirectory() as folder,
        server(f"sqlite:///{folder}/ledger.db", "--workers", "0") as process,
        httpx.Client(base_url=f"http://127.0.0.1:{process.port}", trust_env=False) as web,
    ):
        web.timeout = 300
        for name, action in cases(web):
            print(name)
            measure(web, psutil.Process(process.pid), action)
