"""Refuses what cannot be read faithfully, unless the user has said to go on without it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container

import overnight
from overnight.models.timetable.formats.fet.file import FetFile, Node
from overnight.models.timetable.words import listed

VIRTUAL_ROOMS = "VirtualRooms"
# Before FET 6 each of the other modes was a program of its own, known by its version's suffix.
_OLD_MODES = {
    "bp": "Block_Planning",
    "mathmake": "Terms",
    "ma": "Mornings_Afternoons",
    "algeria": "Mornings_Afternoons",
    "morocco": "Mornings_Afternoons",
}


def kind_of(constraint: Node) -> str:
    return constraint.element.tag.removeprefix("Constraint")


def screen(file: FetFile, supported: Container[str], ignore: str) -> tuple[list[Node], list[str]]:
    """The constraints to read, and a remark on whatever was left out."""
    ignored = {word.lower().removeprefix("constraint") for word in re.findall(r"\w+", ignore)}
    constraints = list(file.constraints())
    counts = Counter(map(kind_of, constraints))
    found = {kind: f"{count:,} of Constraint{kind}" for kind, count in counts.most_common()}
    unsupported = [kind for kind in found if kind not in supported]
    if virtual := sum(room.flag("Virtual", False) for room in file.rooms.values()):
        found[VIRTUAL_ROOMS] = f"{virtual:,} of {VIRTUAL_ROOMS}"
        unsupported.insert(0, VIRTUAL_ROOMS)
    if (mode := _mode(file)) != "Official":
        found[mode] = f"the mode {mode}"
        unsupported.insert(0, mode)
    if refused := [kind for kind in unsupported if kind.lower() not in ignored]:
        raise overnight.BadInput(
            f"not supported: {', '.join(found[kind] for kind in refused)}. "
            f"To go on without them, set ignore={','.join(unsupported)}",
            option="--param",
        )
    left_out = [text for kind, text in found.items() if kind.lower() in ignored]
    remark = f"Ignored, as asked: {listed(left_out)}. FET may refuse this timetable."
    kept = [node for node in constraints if kind_of(node).lower() not in ignored]
    return kept, [remark] if left_out else []


def _mode(file: FetFile) -> str:
    version = re.match(r"([567])\.[\d.]*(?:-([a-z]+))?", file.version)
    if not version:
        cause = f"FET's version '{file.version:.40}' is not supported, only 5 to 7"
        raise overnight.BadInput(cause)
    return file.root.text("Mode").strip() or _OLD_MODES.get(version[2], "Official")
