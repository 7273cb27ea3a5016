"""Reads a document's rules, and adds those that hold by default."""

from __future__ import annotations

from collections.abc import Mapping
from math import comb

from overnight.models.timetable.formats.json.fields import REQUIRED, Fields
from overnight.models.timetable.formats.json.lesson_sets import RELATING, LessonSets
from overnight.models.timetable.rules import NAMEABLE, THE_SIX, links, rooms, times, windows
from overnight.models.timetable.rules.kind import Kind
from overnight.models.timetable.school import School, SchoolRule, limits
from overnight.models.words import closest

_PEOPLE = ("teachers", "groups")
_LESSONS = ("lessons", "courses", "subjects")
# For each `Kind.about`: the fields of which an entry needs one, and the one it always needs.
_FIELDS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "school": ((), ()),
    "people": (_PEOPLE, ()),
    "sets": (_LESSONS, ()),
    "times": ((*_PEOPLE, "rooms", *_LESSONS), ("timeslots",)),
    "rooms": (_LESSONS, ("rooms",)),
    "homes": (_PEOPLE, ("rooms",)),
}
_BY_LOWER_NAME = {name.lower(): kind for name, kind in NAMEABLE.items()}
_PAIRWISE = (links.min_days_between, links.adjacent_if_same_day, links.same_start, links.same_day)


def read_rules(document: Fields, school: School) -> list[SchoolRule]:
    reader = RuleReader(school)
    found = [reader.read(f) for f in document.objects("rules", limits.RULES, required=False)]
    rules = [rule for rule in found if rule]
    pairwise = {kind.name for kind in _PAIRWISE}
    pairs = sum(comb(len(s), 2) for r in rules if r.kind in pairwise for s in r.lesson_sets)
    if pairs > limits.LINKED_PAIRS:
        cause = f"link {pairs:,} pairs of lessons, and the limit is {limits.LINKED_PAIRS:,}"
        document.fault("rules", cause)
    defaults = list(THE_SIX)
    if any(room.capacity is not None for room in school.rooms):
        defaults += [rooms.room_capacity] * any(lesson.students for lesson in school.lessons)
    defaults += [times.unbroken_lessons] * any(lesson.periods > 1 for lesson in school.lessons)
    defaults += [times.pinned_lessons] * any(lesson.pinned for lesson in school.lessons)
    return [SchoolRule(k.name, k.weight) for k in defaults if k.name not in reader.named] + rules


class RuleReader:
    def __init__(self, school: School) -> None:
        # The place of the first entry of each kind.
        self.named: dict[str, str] = {}
        self._sets = LessonSets(school)
        names = {
            "teachers": school.teachers,
            "groups": [group.name for group in school.groups],
            "rooms": [str(room.id) for room in school.rooms],
            "timeslots": [str(slot.id) for slot in school.timeslots],
            "lessons": [str(lesson.id) for lesson in school.lessons],
            "courses": list(school.courses),
            "subjects": self._sets.subjects,
        }
        names |= {"ofTeachers": names["teachers"], "ofGroups": names["groups"]}
        self._midday = windows.midday(school)
        self._positions = {key: {n: i for i, n in enumerate(ns)} for key, ns in names.items()}

    def read(self, fields: Fields) -> SchoolRule | None:
        name = fields.text("rule")
        if (kind := _BY_LOWER_NAME.get(" ".join(name.lower().split()))) is None:
            if fields.has("rule"):
                fields.unknown(
                    "rule", "rule", name, (kind.name for kind in _BY_LOWER_NAME.values())
                )
            return None
        first = self.named.setdefault(kind.name, fields.place)
        if kind.about == "school" and first != fields.place:
            fields.fault("rule", f"'{kind.name}' is for the whole school, and {first} sets it too")
        _check_fields(fields, kind)
        default_limit = REQUIRED if kind.limit == "required" else kind.limit or 0
        chosen = {key: self._choose(fields, key, known) for key, known in self._positions.items()}
        usual_times = kind.takes_times and not fields.has("timeslots")
        rule = SchoolRule(
            kind.name,
            _weight(fields, kind),
            chosen["teachers"],
            chosen["groups"],
            chosen["rooms"],
            self._sets.of(fields, kind, chosen),
            self._midday if usual_times else frozenset(chosen["timeslots"]),
            fields.number("limit", default_limit, 0, limits.TIMESLOTS),
        )
        return None if rule.weight == 0 else rule

    def _choose(self, fields: Fields, key: str, known: Mapping[str, int]) -> tuple[int, ...]:
        if not fields.has(key):
            return ()
        if fields.values[key] == "all":
            return tuple(known.values())
        names = fields.names(key)
        for name in names:
            if name not in known:
                fields.unknown(key, key.removeprefix("of").lower()[:-1], name, known)
        return tuple(known[name] for name in names if name in known)


def _check_fields(fields: Fields, kind: Kind) -> None:
    """A misspelt field would silently change a rule's meaning, so none is let through."""
    one_of, always = _FIELDS[kind.about]
    if kind is times.allowed_starts:
        one_of = (*_PEOPLE, *_LESSONS)
    takes = [*one_of, *always, *["timeslots"] * kind.takes_times]
    takes += ["ofTeachers", "ofGroups"] * ("lessons" in one_of) + ["between"] * (kind in RELATING)
    takes += ["block"] * (kind is links.same_start) + ["roomType"] * (kind is rooms.allowed_rooms)
    takes += [*["limit"] * (kind.limit is not None), "weight", "note"]
    for key in fields.values:
        if key not in takes and key != "rule" and fields.has(key):
            others = [other.name for other in NAMEABLE.values() if key in _FIELDS[other.about][0]]
            near = closest(kind.name, others, 0.77)
            advice = f". For {key}, did you mean '{near}'?" if near else ""
            fields.fault(
                key, f"'{kind.name}' has no such field: it takes {', '.join(takes)}{advice}"
            )
    if one_of and not any(map(fields.has, one_of)):
        fields.fault("", f"'{kind.name}' needs one of {', '.join(one_of)}")
    if fields.has("ofTeachers") or fields.has("ofGroups"):
        for key in (key for key in one_of if key not in _LESSONS and fields.has(key)):
            fields.fault(
                key, "this cannot go with a choice among lessons: give it a rule of its own"
            )
    for key in always:
        if not fields.has(key):
            fields.wrong(key, "a list")


def _weight(fields: Fields, kind: Kind) -> int | None:
    """None for hard, and 0 for off."""
    value = fields.values.get("weight")
    if value is None:
        return kind.weight
    if not isinstance(value, str) or value.strip().isdecimal():
        return fields.number("weight", REQUIRED, 0, limits.WEIGHT)
    if value.lower() not in ("hard", "off"):
        fields.wrong("weight", '"hard", "off" or a whole number')
    elif value.lower() == "hard" and kind.reward:
        fields.fault("weight", f"'{kind.name}' is a reward, so it cannot be hard")
    return None if value.lower() == "hard" else 0
