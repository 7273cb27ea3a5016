"""Every kind of rule: its name, its plain scorer and its explanation, in one function each."""

from overnight.models.timetable.rules import clashes, following, links, people, rooms, times
from overnight.models.timetable.rules.kind import Kind

# In force unless a school's own rules name them.
THE_SIX = (
    clashes.room_conflict,
    clashes.teacher_conflict,
    clashes.group_conflict,
    rooms.teacher_room_stability,
    following.teacher_time_efficiency,
    following.subject_variety,
)

KINDS: dict[str, Kind] = {kind.name: kind for kind in THE_SIX} | {
    kind.name: kind
    for family in (times, rooms, links, clashes, people)
    for kind in vars(family).values()
    if isinstance(kind, Kind)
}
# Those that a school's own rules may name.
NAMEABLE = {name: kind for name, kind in KINDS.items() if kind.about != "built in"}
