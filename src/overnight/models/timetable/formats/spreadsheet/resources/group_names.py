"""What the names of groups say: `7A French` is in `7A`, and `7A` is in `Year 7`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import combinations

from overnight.models.tabular.cells import folded, keyword, plain
from overnight.models.timetable.formats.spreadsheet.resources.names import Names

# Where the name of a class may end in that of its subgroup: `7A French`, `7A/1`, `7A1`.
_CUT = re.compile(r"(?=[ /:(_.-])|(?<=\d[^\W\d_])(?=\d)")
_CLASS = re.compile(r"\D{0,8}\d{1,2}[^\W\d_](?=[ /:(_.\d-])")
_NUMBERED = re.compile(r"(\D*?)0*(\d{1,2})(\D.*|)")
SPAN = re.compile(r"(years|yrs|grades)\W*\d.+|y(ear|r)? ?\d+ ?(?:[/&+]|to|and) ?\D*\d+")
_YEAR_WORDS = {"", "y", "yr", "yrs", "year", "years", "grade", "grades", "form", "class"}
_AFTER_A_YEAR = re.compile(r"(st|nd|rd|th)?(grade|year|form|class|klasse|jahrgang)?")
SET_WORDS = {"set", "group", "grp", "gr", "g", "half", "team", "band", "batch"}
_LAST_LABEL = re.compile(r"(.*?)(\d+|(?<=\d)[^\W\d_]{1,3}|\b[^\W\d_]|boys|girls)\W*")


def classes_begun(names: Iterable[str]) -> list[str]:
    """`7A`, for `7A French`."""
    return [match[0] for name in names if (match := _CLASS.match(name))]


def parents_by_name(names: Iterable[str]) -> dict[str, list[str]]:
    """The groups within each. A class or a year that has no lesson of its own is named here."""
    known, found = Names("group", names), dict[str, list[str]]()
    for stem, count in Counter(classes_begun(known.all)).items():
        if count > 1:
            known.adopt(stem)
    outer = []
    for name in known.all:
        cuts = reversed([cut.start() for cut in _CUT.finditer(name[:200]) if cut.start()])
        parents = [known.find(name[:cut]) for cut in cuts]
        if len(classes := re.findall(r"\b\d{1,2}[^\W\d_]\b", name)) == 1:
            parents.append(known.find(classes[0]))  # As in 'French 7A'.
        if parent := next((other for other in parents if other and other != name), None):
            found.setdefault(parent, []).append(name)
        else:
            outer.append(name)
    for year, classes in _years(outer):
        found.setdefault(year, []).extend(classes)
    return found


def _years(names: list[str]) -> Iterator[tuple[str, list[str]]]:
    years: dict[str, dict[str, str]] = {}
    classes: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for name in names:
        if (match := _NUMBERED.fullmatch(plain(name))) and not SPAN.fullmatch(plain(name)):
            word, number, rest = keyword(match[1]), match[2], match[3]
            word = "" if word in _YEAR_WORDS else word
            if _AFTER_A_YEAR.fullmatch(keyword(rest)):
                years.setdefault(number, {}).setdefault(word, name)
            else:
                classes.setdefault((number, word), []).append((name, rest))
    for (number, word), found in classes.items():
        wholes = [
            year
            for its_word, year in years.get(number, {}).items()
            if its_word == word or not (word or its_word in SET_WORDS)
        ]
        # Beside 7A and 7B, '7 French' has pupils of both.
        lettered = {bool(re.match(r"\W*\w{1,2}\b", rest)) for _, rest in found}
        for year in wholes or [f"Year {number}"] * (len(lettered) > 1 and not word):
            yield year, [name for name, _ in found]


def is_a_year(name: str) -> bool:
    return bool(re.search(r"\b(years?|yrs?|grades?)(\b|\d)|^y\d", plain(name)))


def divisions_of(
    parent: str,
    parts: list[str],
    subjects: Mapping[str, Collection[str]],
    concurrent: Mapping[str, list[int]],
) -> list[list[str]]:
    """Sort subgroups into those that plainly share no pupils. One that may is left alone.

    `concurrent` numbers the blocks and rules that put each group beside others.
    """
    leader: dict[object, object] = {}

    def lead(key: object) -> object:
        while (above := leader.setdefault(key, key)) != key:
            leader[key] = key = leader[above]
        return key

    for part in parts:
        taken = sorted(subjects.get(part, ()))[:15]
        # No pupil has two subjects twice over.
        signs: list[object] = [*concurrent.get(part, ()), *combinations(taken, 2)]
        # A name from a block ends in its label, which says nothing of who is in it.
        if part not in concurrent and (match := _LAST_LABEL.fullmatch(plain(part))):
            word = keyword(folded(match[1]).removeprefix(folded(parent))).strip("0123456789")
            series = folded(match[1]), match[2].isdecimal(), match[2] in ("boys", "girls")
            # A pupil is in one of Set 1 and Set 2, but may be in both Option 1 and Option 2.
            is_plain = word in SET_WORDS | _YEAR_WORDS or series[2] or match[1][-1:].isdecimal()
            signs += [series] if is_plain else [(series, subject) for subject in taken]
        for sign in signs:
            leader[lead(sign)] = lead(part)
    found: dict[object, list[str]] = {}
    for part in parts:
        found.setdefault(lead(part), []).append(part)
    return list(found.values())
