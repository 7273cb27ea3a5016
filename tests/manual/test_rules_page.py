"""The manual's tables of rules are the records, and its recipe for a new rule works."""

import json
import re
import subprocess
import sys

import pytest

from overnight.models.timetable.formats.json.rules import KEYS
from overnight.models.timetable.rules import NAMEABLE
from tests.support.basics import ROOT
from tests.support.manual import PAGES, blocks

# Each table's introduction says which of these its rules take.
WHOM = {"teachers", "groups", "lessons", "courses", "subjects", "tags", "ofTeachers", "ofGroups"}


def row_of(kind):
    meaning = kind.meaning.removesuffix(".")
    if kind.about == "school":
        weight = kind.optional["weight"]
        return f"| {kind.name} | {'+' * kind.reward}{weight or 'hard'} | {meaning} |"
    takes = []
    for key in (key for key in KEYS[kind.name] if key not in {*WHOM, "weight", "note"}):
        default = kind.optional.get(key) if key == "limit" else None
        text = f"**`{key}`**" if key in kind.required else f"`{key}`"
        takes.append(text if default is None else f"{text} ({default})")
    return f"| {kind.name} | {', '.join(takes)} | {meaning} |"


def test_the_tables_have_a_row_for_each_rule_and_no_other():
    text = PAGES["rules.md"].read_text()
    tables = re.findall(r"(?m)^\| Rule \|.*\n\|-.*\n((?:\|.*\n)+)", text)
    assert set("".join(tables).splitlines()) == set(map(row_of, NAMEABLE.values()))


def test_every_field_is_explained():
    first_cells = re.findall(r"(?m)^\| (`.*?) \| ", PAGES["rules.md"].read_text())
    explained = set(re.findall(r"`(\w+)`", " ".join(first_cells)))
    assert explained >= {key for keys in KEYS.values() for key in keys}


# Loads the package with the manual's class at the end of the file that the manual names.
WITH_THE_CLASS = """
import json, sys
from importlib.machinery import SourceFileLoader

added, case = json.load(sys.stdin)
usual = SourceFileLoader.get_code

def get_code(self, name):
    if name != "overnight.models.timetable.rules.people":
        return usual(self, name)
    return compile(self.get_source(name) + added, self.path, "exec")

SourceFileLoader.get_code = get_code

import overnight
from overnight.models.timetable import timetable
from overnight.models.timetable.rules import NAMEABLE
from tests.manual.test_rules_page import row_of
from tests.support.spreadsheets import school_from, xlsx
from tests.timetable import test_rules

[case] = eval(f"[{case}]", vars(test_rules))
test_rules.test_a_rule_can_be_hard_or_soft_or_off(*case)
lessons = "Subject|Teacher|Group|Per week\\nArt|Ada|7A|8"
rules = f"Rule|Teachers|Times|Limit\\n{case[0]}|Ada|Mon; Tue; Wed; Thu|1"
school = school_from(xlsx(Lessons=lessons, Rules=rules))
solved = overnight.run_inline(timetable, school, time=60, target="feasible").solution
days = [school.timeslots[x.start].day for x in test_rules.read_school(solved).given]
print(json.dumps([row_of(NAMEABLE[case[0]]), days.count(4)]))
"""


@pytest.mark.slow
def test_the_manuals_new_rule_is_read_scored_and_solved_with_no_other_change():
    (added, case), [row] = blocks("add-a-rule.md", "py"), blocks("add-a-rule.md", "markdown")
    command, given = [sys.executable, "-c", WITH_THE_CLASS], json.dumps([added, case])
    ran = subprocess.run(
        command, input=given, cwd=ROOT, text=True, capture_output=True, check=False
    )
    assert not ran.returncode, ran.stderr
    expected, on_friday = json.loads(ran.stdout)
    assert (row.strip(), on_friday >= 7) == (expected, True)
