"""What is known of a school's conflicts, as a result stores it and as people read it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import pydantic
from pydantic.alias_generators import to_camel

from overnight.models.words import listed

_RULES_SHOWN = 24

# Where a rule was written. If several rows share it, that is given for each of its lessons.
Place = str | dict[int, str]


class _Record(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(alias_generator=to_camel, validate_by_name=True)


class NamedRule(_Record):
    rule: str
    # Its name, whom it binds here, and what it asks.
    text: str
    # Where it was written, if that is known.
    place: str = ""
    if_dropped: Literal["timetable", "impossible", "not found", "not tried"]
    # Whether a timetable was found only with the rule dropped for all whom it names.
    for_everyone: bool = False
    # How the timetable that was found breaks it, and the other conflicts' rules that it
    # breaks too, by their numbers, as in "2.1".
    example: str = ""
    cases: int = 0
    also_dropped: list[str] = []


class NamedConflict(_Record):
    proved: bool
    # What counting says, if the proof is by counting.
    reason: str = ""
    lessons: list[int | str]
    lessons_text: str
    rules: list[NamedRule]
    # The rules of every school that the proof also rests on.
    basics: list[str] = []


class Report(_Record):
    conflicts: list[NamedConflict]
    # How many more were proved.
    unnamed: int = 0
    # Whether a timetable was found with just one rule of each conflict dropped.
    complete: bool
    # Of the school that this is true of, as the problem and as the result have it.
    digests: list[str] = []

    @property
    def proved(self) -> bool:
        return any(conflict.proved for conflict in self.conflicts)

    def sentences(self) -> Iterator[str]:
        several = len(self.conflicts) > 1
        if several and (lines := self._of_one_rule()):
            yield from lines
            return
        if several and self.proved:
            count = f"{'' if self.complete else 'at least '}{len(self.conflicts) + self.unnamed}"
            first = f" These are the first {len(self.conflicts)}." * bool(self.unnamed)
            yield f"No timetable exists. There are {count} conflicts to resolve.{first}"
        elif several:
            yield f"No timetable was found. The search was stuck in {len(self.conflicts)} places."
        for number, conflict in enumerate(self.conflicts, 1):
            opening = "No timetable exists" if conflict.proved else "No timetable was found"
            if several:
                reason = conflict.reason and f"{conflict.reason} So "
                yield f"Conflict {number}: {reason}{_claim(conflict)}"
            else:
                yield from filter(None, (conflict.reason, f"{opening}: {_claim(conflict)}"))
            for at, rule in enumerate(conflict.rules[:_RULES_SHOWN], 1):
                place = f" ({rule.place})" if rule.place else ""
                label = f"{number}.{at}" if several else f"{at}."
                yield f"{label} {rule.text}{place}.{_outcome(rule)}"
            if more := conflict.rules[_RULES_SHOWN:]:
                yield f"The other rules are: {'; '.join(rule.text for rule in more)}."
        if self.proved and not self.complete and not several:
            yield "There may be other conflicts too."

    def _of_one_rule(self) -> list[str]:
        """One row that fails by itself for several courses or people is one mistake."""
        rules = [rule for conflict in self.conflicts for rule in conflict.rules]
        is_alone = all(conflict.proved and len(conflict.rules) == 1 for conflict in self.conflicts)
        if not is_alone or len({(x.rule, x.place) for x in rules}) > 1 or not rules[0].place:
            return []
        said = [f"No timetable exists: {rules[0].rule} ({rules[0].place}) cannot hold."]
        said += [f"{x.reason or x.rules[0].text + '.'} This is proved." for x in self.conflicts]
        if self.complete and all(rule.if_dropped == "timetable" for rule in rules):
            return [*said, "Dropping it gives a timetable."]
        return [*said, "There are more conflicts." if self.unnamed else "There may be more."]


def _claim(conflict: NamedConflict) -> str:
    count = len(conflict.rules)
    where = f" for {conflict.lessons_text}" if conflict.lessons_text else ""
    where = " for those lessons" if conflict.reason else where
    if not conflict.proved:
        rules = "this rule" if count == 1 else f"these {count} rules"
        return (
            f"the search could not keep {rules}{where} along with all the others. "
            "This is not proved: more time may find a timetable."
        )
    said = {
        0: "a lesson does not fit the week, whatever the rules",
        1: f"this rule cannot hold{where}",
        2: f"these 2 rules cannot both hold{where}",
    }
    claim = said.get(count, f"these {count} rules cannot all hold{where}")
    given = f", given {listed(conflict.basics)}" if conflict.basics else ""
    return f"{claim}{given}. This is proved{' by counting' * bool(conflict.reason)}."


def _outcome(rule: NamedRule) -> str:
    others = f", along with {listed(rule.also_dropped)}," if rule.also_dropped else ""
    more = f" ({rule.cases:,} such cases in all)" * (rule.cases > 1)
    example = f" In the one found, {rule.example}{more}." if rule.example else ""
    found = f"{others} gives a timetable.{example}"
    here = " here" * rule.for_everyone
    return {
        "timetable": f" Dropping it{found}",
        "impossible": f" Dropping it{here} is not enough: another conflict is proved to remain.",
        "not found": f" Without it{here}, no timetable was found in the time.",
        "not tried": " Dropping it was not tried.",
    }[rule.if_dropped] + f" Dropping it for everyone{found}" * rule.for_everyone
