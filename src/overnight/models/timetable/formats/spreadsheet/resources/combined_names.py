"""Cells that stand for several classes or teachers, but would pass for one new name."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from overnight.models.tabular.cells import folded, keyword
from overnight.models.timetable.formats.spreadsheet.resources.group_names import (
    SET_WORDS,
    classes_begun,
)
from overnight.models.timetable.formats.spreadsheet.resources.names import WORD, Words, words_of

_EVERYONE = re.compile(r"all(classes|groups|students|pupils|teachers|staff)?|everyone|wholeschool")
_SIGN = re.compile(r" ?[/+&,|] ?")
_SHORT_WORD = re.compile(r" \w{1,3}\.? ")
_DASH = re.compile(r" ?[-\N{EN DASH}] ?")
_PREFIX = re.compile(r" \w+[-_:]\w{2}")
_WORDS_IN_A_CLASS = 8
_LETTERS_IN_A_LINK = 5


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
