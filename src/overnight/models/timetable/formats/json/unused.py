"""What a document says in vain: rules that bind nothing, and fields that nothing reads."""

from __future__ import annotations

from collections.abc import Iterator

from overnight.models.faults import Faults
from overnight.models.tabular.cells import keyword, quoted
from overnight.models.timetable.formats.json import dialect_of, unwrap
from overnight.models.timetable.formats.json.fields import Fields
from overnight.models.timetable.formats.json.rules import RuleReader
from overnight.models.timetable.rules import KINDS, clashes, links, people, rooms, times
from overnight.models.timetable.school import School, SchoolRule
from overnight.models.words import listed

_SELECTORS = ("teachers", "groups", "lessons", "courses", "subjects")
# These say something of a single lesson too.
_FOR_ONE_LESSON = (links.min_days_taught.name, links.max_lessons_per_day.name)
_READ = {
    "school": "name days cycle calendar teachers groups rules origin score solverStatus",
    "timeslots": "id dayOfWeek startTime endTime name breakAfter origin",
    "rooms": "id name capacity type origin",
    "groups": "name students subgroups",
    "lessons": "id subject teacher teachers studentGroup studentGroups periods students course "
    "needsRoom pinned timeslot room origin",
}


def refuse_idle_rules(school: School) -> None:
    """For a new problem in JSON. The reader of any other format has seen to its own."""
    if "format" not in school.origin and unwrap(school.document).get("rules"):
        faults = Faults()
        for index, cause in idle_rules(school):
            faults.add(f"rules[{index}]", cause)
        faults.refuse()


def idle_rules(school: School) -> Iterator[tuple[int, str]]:
    """The position of each entry that no timetable could break, and why."""
    entries = unwrap(school.document).get("rules") or []
    reader = RuleReader(school)
    for index, entry in enumerate(entries):
        if rule := reader.read(Fields(entry, "", Faults())):
            # A rule for everything is a policy, which holds of whatever there may be.
            is_policy = (
                "all" in map(entry.get, _SELECTORS) and rule.kind != clashes.not_overlapping.name
            )
            is_narrowed = entry.get("ofTeachers") is not None or entry.get("ofGroups") is not None
            if (is_narrowed or not is_policy) and (why := _why_idle(school, rule, entry)):
                yield index, f"'{rule.kind}' binds nothing here: {why}"


def loose_rules(school: School) -> Iterator[tuple[int, str, bool]]:
    """As `idle_rules`, for those that allow the whole week; and whether they allow even more."""
    days = max(map(len, school.weeks.values()))
    periods = max(map(len, school.day_slots), default=0)
    most = {
        people.max_periods_per_day.name: (periods, f"no day has more than {periods} periods"),
        people.max_periods_in_a_row.name: (periods, f"no day has more than {periods} periods"),
        people.max_days_per_week.name: (days, f"no week has more than {days} days"),
    }
    kinds = {keyword(k) for k in (*most, times.allowed_times.name, times.allowed_starts.name)}
    reader = RuleReader(school)
    for index, entry in enumerate(unwrap(school.document).get("rules") or []):
        if keyword(entry["rule"]) in kinds and (rule := reader.read(Fields(entry, "", Faults()))):
            bound, why = most.get(rule.kind, (0, "it allows every period of the week"))
            if rule.limit >= bound if bound else len(rule.timeslots) == len(school.timeslots):
                yield index, f"'{rule.kind}' binds nothing here: {why}", rule.limit > bound


def _why_idle(school: School, rule: SchoolRule, entry: dict[str, object]) -> str:
    about = KINDS[rule.kind].about
    if about == "school" or (about == "times" and rule.rooms and rule.timeslots):
        return ""
    if rule.kind == times.unavailable_times.name and not rule.timeslots:
        return "it names no time"
    if not (
        rule.lesson_sets or times.lessons_under(school, rule) or (about == "times" and rule.rooms)
    ):
        names = [school.teachers[t] for t in rule.teachers]
        names += [school.groups[g].name for g in rule.groups]
        return f"no lesson is for {listed(names, last='or')}" if names else "no lesson matches it"
    if about in ("rooms", "homes") and not any(True for _ in rooms.wanted_rooms(school, rule)):
        return "its lessons need no room, or have rooms of their own"
    if about != "sets" or rule.kind in _FOR_ONE_LESSON:
        return ""
    is_one_by_one = not (entry.get("between") or entry.get("lessons"))
    if rule.kind == clashes.not_overlapping.name and is_one_by_one:
        if all(_share_people(school, lessons) for lessons in rule.lesson_sets):
            advice = "name two subjects" if "format" in school.origin else 'add "between": true'
            return f"a course never overlaps itself. To keep courses apart, {advice}"
    elif all(len(lessons) < 2 for lessons in rule.lesson_sets):
        if block := entry.get("block"):
            return f"nothing else is in the block '{block}'"
        return "it relates lessons, and each set or course that it names has only one"
    return ""


def _share_people(school: School, lessons: tuple[int, ...]) -> bool:
    found = [school.lessons[lesson] for lesson in lessons]
    parts, teachers = {x.parts for x in found}, {x.teachers for x in found}
    return len(found) < 2 or any(len(people) == 1 and all(people) for people in (parts, teachers))


def unused_fields(school: School) -> list[str]:
    """Remarks on every field that nothing reads, and on rules that may say more than is meant."""
    document = unwrap(school.document)
    dialect = dialect_of(document)
    names = [quoted(key) for key in document if key not in (*_READ["school"].split(), *dialect)]
    for what, key in (*zip(dialect._fields[:3], dialect[:3], strict=True), ("groups", "groups")):
        found = {f: None for entry in document.get(key) or () if type(entry) is dict for f in entry}
        names += [f"{quoted(f)} of {key}" for f in found if f not in _READ[what].split()]
    said = [f"Kept, but with no effect on the timetable: {listed(names)}."] * bool(names)
    if "format" not in school.origin and document.get("rules"):
        said += [f"{cause} (rules[{index}])." for index, cause, _ in loose_rules(school)]
    return said + [
        f"rules[{index}] holds for all lessons of its teachers and groups, besides those that it "
        "names. To choose among those, write ofTeachers or ofGroups."
        for index, rule in enumerate(document.get("rules") or ())
        if any(map(rule.get, _SELECTORS[:2])) and any(map(rule.get, _SELECTORS[2:]))
    ]
