"""Groups of pupils, and what people should see of those that the spreadsheet reader made."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

# Joins the names of subgroups from different divisions, for the pupils who are in all of them.
CROSSING = " ∩ "


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    students: int
    subgroups: tuple[int, ...]
    # The undivided groups that make it up: itself alone, if it has no subgroups.
    parts: tuple[int, ...]


class MadeGroups:
    """They are known by their names, which are all that a stored school or a workbook keeps."""

    def __init__(self, groups: Sequence[Group], rules: Iterable[Mapping[str, Any]]) -> None:
        self._groups = groups
        names = {group.name for group in groups}
        self._crossings = {
            index
            for index, group in enumerate(groups)
            if CROSSING in group.name and names.issuperset(group.name.split(CROSSING))
        }
        blocks = {str(rule["block"]) for rule in rules if rule.get("block")}
        # In a cycle, a block's rule has its week after its label.
        endings = tuple({f" ({label})" for b in blocks for label in (b, b.rpartition(" (")[0])})
        # The class of each option of a block, as "10A" is that of "10A Art (Option 1)".
        self._classes = {
            sub: index
            for index, group in enumerate(groups)
            for sub in group.subgroups
            if sub not in self._crossings
            and groups[sub].name.startswith(f"{group.name} ")
            and groups[sub].name.endswith(endings)
        }
        self._around: dict[int, list[int]] = {}
        for index, group in enumerate(groups):
            for part in () if index in self._crossings else group.parts:
                self._around.setdefault(part, []).append(index)

    def __contains__(self, group: int) -> bool:
        return group in self._crossings or group in self._classes

    def as_typed(self, groups: Iterable[int]) -> list[int]:
        """A lesson's groups as its row gave them, before a block divided them."""
        return list(dict.fromkeys(self._classes.get(group, group) for group in groups))

    def named(self, groups: Iterable[int]) -> dict[str, list[int]]:
        """Names for these pupils, each with the groups that it stands for.

        Made groups become the largest that they fill, and what is left is "part of" a class.
        """
        found: dict[str, list[int]] = {}
        parts: set[int] = set()
        for group in groups:
            if group in self:
                parts.update(self._groups[group].parts)
            else:
                found[self._groups[group].name] = [group]
        left = set(parts)
        around = {group for part in parts for group in self._around.get(part, ())}
        for group in sorted(around, key=lambda g: (g in self, -len(self._groups[g].parts), g)):
            if parts.issuperset(its := self._groups[group].parts) and not left.isdisjoint(its):
                found.setdefault(self._groups[group].name, []).extend(sorted(left & set(its)))
                left -= set(its)
        for part in sorted(left):
            whole = min(
                self._around.get(part, [part]),
                key=lambda g: (g in self, len(self._groups[g].parts)),
            )
            found.setdefault(f"Part of {self._groups[whole].name}", []).append(part)
        return found
