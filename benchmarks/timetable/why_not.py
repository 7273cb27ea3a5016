"""How soon a conflict is named, and what the looking costs a school that has a timetable.

python -m benchmarks.timetable.why_not planted [LESSONS]
python -m benchmarks.timetable.why_not fet SECONDS FILE...
python -m benchmarks.timetable.why_not damaged SECONDS FILE...

`fet` takes the files as they are. `damaged` first takes two days from a busy teacher, or each
day's last period from a class, or forbids teachers' gaps.
Times are CPU seconds, and so is each job's limit.
"""

import json
import random
import sys
import time
from pathlib import Path

import overnight
from benchmarks.timetable.measure import heading, row
from overnight.models.timetable import solving
from overnight.models.timetable.formats.fet.reader import read_fet
from overnight.models.timetable.formats.json import read_school
from overnight.models.timetable.impossible.report import Report
from overnight.models.timetable.solver.search.warm_up import warm_up
from tests.timetable.conflicts import conflicts, school_with


def measure(name, document, seconds):
    """A school with a timetable is stopped at its first."""
    school, looking = read_school(document), [0.0]
    on_stuck = solving._Job._on_stuck

    def timed(job):
        began = time.process_time()
        on_stuck(job)
        looking[0] += time.process_time() - began

    run = overnight.Run(
        clock=time.process_time, judge=lambda _: (b"", None), send=id, time_limit=seconds
    )
    run.report = lambda found: found["score"].startswith("0hard") and run._stop("target")
    solving._Job._on_stuck = timed
    solution = solving.solve(school, run)
    solving._Job._on_stuck = on_stuck
    found = Report.model_validate(solution.get("whyNot", {"conflicts": [], "complete": True}))
    rules = [rule for conflict in found.conflicts for rule in conflict.rules]
    verdict = "proved" if found.proved else "not proved" if rules else "nothing named"
    row(
        name,
        len(school.lessons),
        "solved" if solution["score"].startswith("0hard") else verdict,
        "+".join(str(len(conflict.rules)) for conflict in found.conflicts),
        sum(rule.if_dropped == "timetable" or rule.for_everyone for rule in rules),
        solution["score"].split("/")[0],
        f"{run.time_spent:.2f}",
        f"{looking[0]:.2f}",
    )
    print(*found.sentences(), sep="\n", file=sys.stderr)


def damaged(document, chance):
    school = read_school(document)
    busiest = sorted(range(len(school.teachers)), key=lambda t: -len(school.teacher_lessons[t]))
    teacher = school.teachers[chance.choice(busiest[:5])]
    days = chance.sample(range(len(school.days)), 2)
    closed = [slot.id for slot in school.timeslots if slot.day in days]
    last = [school.timeslots[day[-1]].id for day in school.day_slots if day]
    group = chance.choice(
        [g.name for g, x in zip(school.groups, school.part_lessons, strict=True) if x]
    )
    for name, rule in {
        "days off": {"rule": "Unavailable times", "teachers": [teacher], "timeslots": closed},
        "short days": {"rule": "Unavailable times", "groups": [group], "timeslots": last},
        "no gaps": {"rule": "Max gaps per week", "teachers": "all", "limit": 0},
    }.items():
        yield name, document | {"rules": [*document["rules"], rule | {"weight": "hard"}]}


def main(mode, *arguments):
    warm_up()
    columns = ("Lessons", "Answer", "Rules named", "Drops that gave a timetable", "Best")
    heading("School", *columns, "Seconds", "Of them, on why")
    if mode == "planted":
        size = int(arguments[0]) if arguments else 600
        for name, planted in conflicts("Abel").items():
            measure(name, school_with(size, planted), 60)
        names = {"Abel": "1+1+1+2", "Baird": "gaps", "Cole": "order"}
        three = (conflicts(teacher)[name] for teacher, name in names.items())
        measure("three at once", school_with(size, *three), 60)
        return
    for path in map(Path, arguments[1:]):
        document = json.loads(json.dumps(read_fet(overnight.Source(path.name, path.read_bytes()))))
        cases = damaged(document, random.Random(1)) if mode == "damaged" else [("", document)]
        for name, case in cases:
            measure(f"{path.stem} {name}".strip(), case, float(arguments[0]))


if __name__ == "__main__":
    main(*sys.argv[1:])
