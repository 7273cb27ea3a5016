"""The tutorials, followed step by step. Each line of output that they show must be printed."""

import datetime
import re
import shlex
import subprocess

import xlsxwriter
from python_calamine import CalamineWorkbook

from tests.support import manual
from tests.support.basics import wait_until
from tests.support.commands import run_here
from tests.support.manual import BATCH_ID

# What differs from run to run, or between equally good timetables.
VARYING = re.compile(
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"
    r"|(?<=worker )\S+(?= has)|\b[0-9a-z]{10}\b(?<![a-z]{10})"
    r"|\b(\d+[hm])*[\d.]+[hms]\b|on \d+ workers?"
    r"|\b[A-Z][a-z]+day \d\d:\d\d"
)


def plain(line):
    return VARYING.sub("_", " ".join(line.split()))


class Reader:
    def __init__(self, site):
        self.site, self.ids, self.background = site, {}, None

    def type(self, command, shown):
        command = BATCH_ID.sub(lambda id: self.ids.get(id[0], id[0]), command)
        if command == "kill -9 $!":
            self.background.kill()
            self.background.wait()
        elif command.startswith("overnight "):
            printed = self._overnight(command, shown)
            self._expect(command, shown, printed)
        else:
            subprocess.run(command, shell=True, cwd=self.site.folder, check=True)

    def _overnight(self, command, shown):
        # The reader gets time to type. A test needs less.
        words = manual.arguments_of(command.replace("--time 20s", "--time 4s"))
        arguments = manual.with_wildcards(words, self.site.folder)
        if command.endswith("&"):
            self.background = self.site.start(*arguments, "--lease", "2s")
            wait_until(lambda: "started" in self.background.output() and self._has_a_best())
            return self.background.output()
        is_worker = arguments[0] == "worker"
        ran = self.site.run(*arguments) if is_worker else run_here(self.site, *arguments)
        assert ran.returncode == (3 if "NOT FEASIBLE" in str(shown) else 0), ran
        printed = ran.stdout + ran.stderr
        if arguments[0] in ("solve", "submit") and (named := BATCH_ID.search(" ".join(shown))):
            self.ids[named[0]] = manual.newest_batch(self.site)
        return printed

    def _has_a_best(self):
        return "yes" in run_here(self.site, "status", manual.newest_batch(self.site)).stdout

    def _expect(self, command, shown, printed):
        # One id in thirty has no digit, and would pass for a word.
        for theirs, ours in self.ids.items():
            printed = printed.replace(ours, theirs)
        lines = [plain(line) for line in printed.splitlines()]
        for line in shown:
            start, is_cut, _ = plain(line).partition(" ...")
            found = any(real.startswith(start) if is_cut else real == start for real in lines)
            assert found, f"{command}\ndid not print\n{line}\nbut\n{printed}"


def test_an_engineers_first_night(site):
    reader, model = Reader(site), site.folder / "trucks.py"
    for kind, text, shown in manual.steps("first-night.md"):
        if kind == "python":
            model.write_text(text)
        elif kind == "diff":
            old, new = (line[1:] for line in text.splitlines())
            model.write_text(model.read_text().replace(old, new))
        else:
            reader.type(text, shown)
    assert (site.folder / "plans" / "wednesday.json").exists()


def add_unavailable_time(path, table):
    with CalamineWorkbook.from_path(path) as book:
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        }
    cells = dict(zip(*manual.table_rows(table), strict=True))
    sheets["Unavailable"].append([cells.get(heading) for heading in sheets["Unavailable"][0]])
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(
                    at, 0, [f"{c:%H:%M}" if type(c) is datetime.time else c for c in row]
                )


def test_a_schools_first_timetable(site):
    reader, row = Reader(site), None
    for kind, text, shown in manual.steps("first-timetable.md"):
        if kind == "csv":
            (site.folder / "school.csv").write_text(text)
        elif kind == "table":
            row = text
        else:
            # A table is a row for the workbook that the next command solves.
            if row:
                add_unavailable_time(site.folder / shlex.split(text)[2], row)
                row = None
            reader.type(text, shown)
    assert "Ms Okafor" in (site.folder / "print" / "school.html").read_text()
