"""What groups' names say: `7A French` is in `7A`, which is in `Year 7`, and `7A/B` is two."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

from overnight.models.tabular.cells import folded, keyword, plain
from overnight.models.tabular.table import grouped
from overnight.models.timetable.formats.spreadsheet.names import (
    WORD,
    Names,
    Words,
    words_of,
)

# Where the name of a class may end in that of its subgroup: `7A French`, `7A/1`, `7A1`.
_CUT = re.compile(r"(?=[ /:(_.-])|(?<=\d[^\W\d_])(?=\d)")
_CLASS = re.compile(r"\D{0,8}\d{1,2}[^\W\d_](?=[ /:(_.\d-])")
_NUMBERED = re.compile(r"(\D*?)0*(\d{1,2})(\D.*|)")
SPAN = re.compile(r"(years|yrs|grades)\W*\d.+|y(ear|r)? ?\d+ ?(?:[/&+]|to|and) ?\D*\d+")
_YEAR_WORDS = {"", "y", "yr", "yrs", "year", "years", "grade", "grades", "form", "class"}
_AFTER_A_YEAR = re.compile(r"(st|nd|rd|th)?(grade|year|form|class|klasse|jahrgang)?")
SET_WORDS = {"set", "group", "grp", "gr", "g", "half", "team", "band", "batch"}
_LAST_LABEL = re.compile(r"(.*?)(\d+|(?<=\d)[^\W\d_]{1,3}|\b[^\W\d_]|boys|girls)\W*")
_EVERYONE = re.compile(r"all(classes|groups|students|pupils|teachers|staff)?|everyone|wholeschool")
_SIGN = re.compile(r" ?[/+&,|] ?")
_SHORT_WORD = re.compile(r" \w{1,3}\.? ")
_DASH = re.compile(r" ?[-\N{EN DASH}] ?")
_PREFIX = re.compile(r" \w+[-_:]\w{2}")
_WORDS_IN_A_CLASS = 8
_LETTERS_IN_A_LINK = 5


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
    parent_of: dict[object, object] = {}

    def root(key: object) -> object:
        while (above := parent_of.setdefault(key, key)) != key:
            parent_of[key] = key = parent_of[above]
        return key

    for part in parts:
        taken = sorted(subjects.get(part, ()))[:15]
        # Subgroups that both take the same two subjects have different pupils.
        links: list[object] = [*concurrent.get(part, ()), *combinations(taken, 2)]
        # A name from a block ends in its label, which says nothing of who is in it.
        if part not in concurrent and (match := _LAST_LABEL.fullmatch(plain(part))):
            word = keyword(folded(match[1]).removeprefix(folded(parent))).strip("0123456789")
            series = folded(match[1]), match[2].isdecimal(), match[2] in ("boys", "girls")
            # A pupil is in one of Set 1 and Set 2, but may be in both Option 1 and Option 2.
            is_plain = word in SET_WORDS | _YEAR_WORDS or series[2] or match[1][-1:].isdecimal()
            links += [series] if is_plain else [(series, subject) for subject in taken]
        for link in links:
            parent_of[root(link)] = root(part)
    return list(grouped((root(part), part) for part in parts).values())


def means_everyone(text: str) -> bool:
    return bool(_EVERYONE.fullmatch(keyword(text)))


@dataclass(frozen=True)
class Mention:
    words: Words
    start: int
    end: int


class Classes:
    """Finds a school's groups within a longer text, by their names or by their endings."""

    def __init__(self, names: Iterable[str]) -> None:
        names = list(names)
        self._folded = set(map(folded, names))
        found = {words_of(name): name for name in [*classes_begun(names), *names]}
        # In 'French 7A' it is 7A that has siblings.
        self._names = {
            words: name
            for words, name in found.items()
            if len(words) < 3 or not (words[-2].isdecimal() and words[-2:] in found)
        }

    def name(self, mention: Mention) -> str:
        return self._names[mention.words]

    def mentioned(self, text: str, subject: str = "") -> list[Mention]:
        """7A and 7B in `7A/7B Boys`, `7A y B` or `7AB`. A name does not mention itself."""
        spots, words = list(WORD.finditer(text[:200])), words_of(text)
        found: list[Mention] = []
        at = 0
        while at < len(words):
            start, end = spots[at].span()
            stops = range(min(len(words) - (at == 0), at + _WORDS_IN_A_CLASS), at, -1)
            stop = next((n for n in stops if self._is_class(words[at:n], at)), at)
            if run := self._run_of_letters(text, spots, words, at):
                found += run
                stop = words.index(run[0].words[-2], at) + 2
            elif stop > at:
                its = Mention(words[at:stop], start, spots[stop - 1].end())
                found += [its] * (not found or self._is_beside(text, found[-1], its))
            elif found and (sibling := (*found[-1].words[:-1], words[at])) in self._names:
                its = Mention(sibling, start, end)
                # As in '7A Set B', '7A Option B', '7A Art B', '7A D&T' and '7A B-Art'.
                is_label = words[at - 1] in SET_WORDS or len(words[at - 1]) > _LETTERS_IN_A_LINK
                is_label |= _touches(text, start, subject) or bool(
                    _PREFIX.match(text, found[-1].end)
                )
                if not is_label and self._is_beside(text, found[-1], its):
                    found += [its] * (not self._is_in_series(text, found[-1], its))
            at = max(stop, at + 1)
        return found

    def meant(self, text: str, found: list[Mention]) -> list[list[str]]:
        """The lists that the text may stand for: with the classes in between, if it is a range."""
        first, last = found[0], found[-1]
        rest = text[last.end :] * text[last.end :].startswith(" ")
        named = list(dict.fromkeys(mention.words for mention in found))
        link = text[first.end : last.start]
        between = sorted(
            (
                words
                for words in self._names
                if _shape(words) == _shape(first.words)
                and _order(first.words) <= _order(words) <= _order(last.words)
            ),
            key=_order,
        )
        if len(found) > 2 or len(between) < 3 or _SIGN.fullmatch(link) or not link.strip():
            readings = [named]
        else:
            readings = [between] if _DASH.fullmatch(link) else [named, between]
        return [[self._names[words] + rest for words in reading] for reading in readings]

    def _is_class(self, words: Words, at: int) -> bool:
        """Within a name, a lone number or letter may be anything."""
        is_clear = len(words) > 1 or _is_wordy(words[0]) or (at == 0 and words[0].isdecimal())
        return is_clear and words in self._names

    def _is_beside(self, text: str, earlier: Mention, later: Mention) -> bool:
        """`Oak/Elm Boys` names two classes, where `Oak Choir` is a part of one."""
        if _shape(earlier.words)[:2] != _shape(later.words)[:2]:
            return False
        link = text[earlier.end : later.start]
        is_word = _is_wordy(text[later.start : later.end])
        return not is_word or bool(_SIGN.fullmatch(link) or _SHORT_WORD.fullmatch(link))

    def _is_in_series(self, text: str, own: Mention, ending: Mention) -> bool:
        """Beside `7A/A`, `7A/B` is the other half of 7A."""
        label, others = ending.words[-1], {own.words[-1]}
        if label.isdecimal():
            others |= {"1", "2"} if label == "1" else {"1"}
        elif not _SIGN.fullmatch(text[own.end : ending.start]) and own.end < ending.start:
            others |= {"a", "b"} if label == "a" else {"a"}
        spellings = (text[: ending.start] + o + text[ending.end :] for o in others - {label})
        return label == own.words[-1] or any(folded(s) in self._folded for s in spellings)

    def _run_of_letters(
        self, text: str, spots: list[re.Match[str]], words: Words, at: int
    ) -> list[Mention]:
        """As in `7AB`."""
        for last in range(at + 1, min(len(words), at + _WORDS_IN_A_CLASS)):
            letters, start = words[last], spots[last].start()
            run = [
                Mention((*words[at:last], letter), start + n, start + n + 1)
                for n, letter in enumerate(letters)
            ]
            if (
                letters.isalpha()
                and 1 < len(set(letters)) == len(letters)
                and all(mention.words in self._names for mention in run)
                and (last + 1 == len(words) or words[at : last + 1] not in self._names)
                and not self._is_in_series(text, run[0], run[-1])
            ):
                return run
        return []


def _touches(text: str, at: int, subject: str) -> bool:
    """Whether the subject's name ends or begins here."""
    word = keyword(subject)
    before, after = keyword(text[:at]), keyword(text[at:])
    return len(word) > 1 and (before.endswith(word) or after.startswith(word))


def _is_wordy(word: str) -> bool:
    return word.isalpha() and len(word) > 2


def _shape(words: Words) -> list[bool]:
    return [word.isdecimal() for word in words]


def _order(words: Words) -> list[str]:
    return [word.zfill(9) if word.isdecimal() else word for word in words]
