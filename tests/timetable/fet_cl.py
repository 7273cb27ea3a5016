"""FET's own solver, as a peer and as the judge. Debian: apt-get install fet fet-data."""

import contextlib
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

EXAMPLES = Path("/usr/share/doc/fet-data/examples")
_TRIES_REPORTED = 100_000
_PAGES = """conflicts sstatistics sxml sdayshorizontal sdaysvertical stimehorizontal stimevertical
    ssubgroups sgroups syears steachers steachersfreeperiods srooms ssubjects sactivitytags
    sactivities"""


@dataclass(frozen=True)
class FetResult:
    # The file with every activity locked, or None if FET found no timetable.
    locked: bytes | None
    cpu_seconds: float
    said: str


def installed():
    return bool(shutil.which("fet-cl")) and EXAMPLES.exists()


def run_fet(data, cpu_seconds):
    """On impossible locks FET ignores its own time limit, so it is killed at this much CPU time."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        (Path(folder) / "school.fet").write_bytes(data)
        command = ["fet-cl", "--inputfile=school.fet", "--outputdir=out"]
        command += [f"--writetimetable{page}=false" for page in _PAGES.split()]
        with subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as child:
            process, used = psutil.Process(child.pid), 0.0
            # Until it is waited for, even a process that has ended tells its CPU time.
            while used < cpu_seconds and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.005)
                used = sum(process.cpu_times()[:2])
            with contextlib.suppress(ProcessLookupError):
                child.kill()
        output.seek(0)
        said = output.read().decode(errors="replace")
        found = Path(folder, "out/timetables/school/school_data_and_timetable.fet")
        solved = "Simulation successful" in said or "Generation successful" in said
        return FetResult(found.read_bytes() if solved else None, used, said)


def verdict(data):
    """On a small file with every activity locked: "allowed", "impossible", or why FET refuses it.

    FET tries impossible locks without end, and reports each try. Possible ones need only a few.
    """
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "school.fet").write_bytes(data)
        command = ["timeout", "-s", "KILL", "60", "fet-cl", "--inputfile=school.fet"]
        command += ["--verbose=true", *(f"--writetimetable{p}=false" for p in _PAGES.split())]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        # Closing the pipe ends it.
        with subprocess.Popen(command, cwd=folder, **pipes) as child:
            said = child.stdout.read(_TRIES_REPORTED).decode(errors="replace")
    if "Simulation successful" in said:
        return "allowed"
    return "impossible" if "Starting timetable generation" in said else said.split("Message:")[-1]
