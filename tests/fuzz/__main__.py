"""Fuzzes one of our parsers with atheris, and lists each distinct failure.

python -m tests.fuzz fet [--seconds 600] [--folder DIR]
python -m tests.fuzz fet --replay      what was kept, again: the failures, and the lines reached
"""

import argparse
import importlib
import os
import random
import resource
import signal
import sys
import time
from pathlib import Path

from tests.fuzz import cases
from tests.fuzz.lines import lines_in, recording
from tests.support.basics import DOWNLOADS, ROOT

MAX_MEMORY_BYTES = 2 * 2**30
_FORMATS, _XML = "models/timetable/formats", "models/timetable/formats/safe_xml.py"
_TABLES = ["models/tabular/[chnst]*.py", "models/tabular/weekdays.py"]
# Each is a module beside this one. These are the files whose branches steer its fuzzer.
TARGETS = {
    "fet": [f"{_FORMATS}/fet/*.py", f"{_FORMATS}/placeholder_times.py", _XML],
    "xhstt": [f"{_FORMATS}/xhstt/*.py", _XML],
    "vrplib": [f"models/routing/formats/{name}.py" for name in ("vrplib", "solomon", "sol")],
    "stops": ["models/routing/formats/stops/*.py", *_TABLES],
    "school": [
        *(f"{_FORMATS}/spreadsheet/{folder}/*.py" for folder in (".", "lessons", "resources")),
        f"{_FORMATS}/spreadsheet/week/*.py",
        *_TABLES,
    ],
    "workbooks": ["models/tabular/workbooks.py", "models/tabular/looks/[!_]*.py"],
    "times": [
        "core/units.py",
        "models/tabular/clocks.py",
        "models/tabular/numbers.py",
        "models/routing/formats/stops/cells.py",
        f"{_FORMATS}/spreadsheet/week/times.py",
    ],
    "mip": [f"models/mip/{name}.py" for name in ("mps", "lp", "builder", "solution_files")],
}


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("name", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time")
    parser.add_argument("--folder", type=Path, default=DOWNLOADS / "fuzz")
    parser.add_argument("--replay", action="store_true")
    given = parser.parse_args()
    package, folder = ROOT / "src" / "overnight", given.folder / given.name
    files = sorted(file for pattern in TARGETS[given.name] for file in package.glob(pattern))
    for kept in ("corpus", "failures"):
        (folder / kept).mkdir(parents=True, exist_ok=True)
    if given.replay:
        sys.exit(replay(given.name, files, folder))
    fuzz(given.name, files, folder, given.seconds)


def _module(file):
    return ".".join(file.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")


def _limit_memory():
    import psutil

    limit = psutil.Process().memory_info().vms + MAX_MEMORY_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (limit, resource.getrlimit(resource.RLIMIT_AS)[1]))


def fuzz(name, files, folder, seconds):
    import atheris

    others = map(_module, set((ROOT / "src").rglob("*.py")) - set(files))
    with atheris.instrument_imports(include=["overnight"], exclude=list(others)):
        for file in files:
            importlib.import_module(_module(file))
    target = importlib.import_module(f"tests.fuzz.{name}")
    for number, seed in enumerate(target.seeds()):
        (folder / "corpus" / f"seed-{number}").write_bytes(cases.packed(seed))
    _limit_memory()
    ends, tried, failed = time.process_time() + seconds, 0, 0

    def scramble(data):
        return atheris.Mutate(data or b" ", len(data) + 16)

    def mutate(data, most, seed):
        chance = random.Random(seed)
        case = cases.unpacked(data) if data else chance.choice(list(target.seeds()))
        changed = cases.packed(cases.mutated(target, case, chance, scramble))
        return changed if len(changed) <= most else data

    def try_one(data):
        nonlocal tried, failed
        tried += 1
        if data and (failure := cases.failure_of(target, cases.unpacked(data))):
            failed += 1
            # The smallest input for each kind of failure.
            path = folder / "failures" / failure.kind
            if not path.exists() or path.stat().st_size > len(data):
                path.write_bytes(data)
        if time.process_time() > ends:
            print(f"{name}: {tried:,} inputs in {seconds:g} s of CPU time; {failed:,} failed")
            sys.stdout.flush()
            # A new program, as this one is instrumented. It would inherit libFuzzer's alarm.
            signal.setitimer(signal.ITIMER_REAL, 0)
            os.execv(sys.executable, [*sys.orig_argv, "--replay"])

    options = [f"-max_len={cases.MAX_BYTES}", "-len_control=0", "-rss_limit_mb=0", "-verbosity=0"]
    options += ["-report_slow_units=1200", f"-artifact_prefix={folder}/failures/"]
    atheris.Setup([name, *options, str(folder / "corpus")], try_one, custom_mutator=mutate)
    atheris.Fuzz()


def replay(name, files, folder):
    """The exit status. A failure that has been mended moves to the corpus."""
    target = importlib.import_module(f"tests.fuzz.{name}")
    _limit_memory()
    for path in sorted((folder / "failures").iterdir()):
        if failure := cases.failure_of(target, cases.unpacked(path.read_bytes())):
            print(f"FAILED {path}\n{failure.text}")
        else:
            path.replace(folder / "corpus" / path.name)
    every, seeds = lines_in(files), sorted((folder / "corpus").glob("seed-*"))
    found = [path for path in (folder / "corpus").iterdir() if path not in seeds]
    with recording(every) as reached:
        for what, paths in (("seeds", seeds), ("more inputs", found)):
            for path in paths:
                cases.failure_of(target, cases.unpacked(path.read_bytes()))
            share = f"{len(reached):,} of {len(every):,} lines ({len(reached) / len(every):.0%})"
            print(f"{name}: {len(paths):,} {what} reach {share}")
    missed = (f"{file}:{line}\n" for file, line in sorted(every - reached))
    (folder / "lines-missed.txt").write_text("".join(missed))
    return int(any((folder / "failures").iterdir()))


if __name__ == "__main__":
    main()
