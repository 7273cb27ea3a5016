"""Names that differ on paper, and may be one teacher, group or room."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import combinations

from overnight.models.timetable.formats.spreadsheet.resources.names import Words, words_of

_NOTE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_ACCENT = re.compile("[\u0300-\u036f]")
_WORDS_IN_A_NAME = 6


class Namesakes:
    """`nouns` say only what kind of thing is named, as in `Room 12`, and so does `Rm`."""

    def __init__(self, names: Collection[str], nouns: Collection[str]) -> None:
        # Its first letter, and any of the others.
        self._nouns = [re.compile(noun[0] + "".join(f"{c}?" for c in noun[1:])) for noun in nouns]
        self._by_key: dict[Words, list[str]] = {}
        self._by_bare: dict[Words, list[str]] = {}
        for name in names:
            if _NOTE.search(name):
                self._by_bare.setdefault(words_of(_NOTE.sub(" ", name)), []).append(name)
            for key in self._keys(name):
                self._by_key.setdefault(key, []).append(name)

    def same(self, name: str) -> list[str]:
        """Those that differ from it only in signs, accents and the order of words."""
        return self._others(name, self._keys(name))

    def without_note(self, name: str) -> list[str]:
        """`Kay`, for `Kay (cover)`."""
        return self._others(name, self._keys(_NOTE.sub(" ", name)))

    def with_another_note(self, name: str) -> list[str]:
        """`Kay (Art)`, for `Kay (PE)`."""
        found = self._by_bare.get(words_of(_NOTE.sub(" ", name)), [])
        return [other for other in found[:1] if other != name and _NOTE.search(name)]

    def within(self, name: str) -> list[str]:
        """`Lind`, for `Mr Lind`."""
        parts = (
            part
            for key in self._keys(name)
            for size in range(1, len(key[:_WORDS_IN_A_NAME]))
            for part in combinations(key[:_WORDS_IN_A_NAME], size)
        )
        return self._others(name, [part for part in parts if not _is_initial(part)])

    def _others(self, name: str, keys: Collection[Words]) -> list[str]:
        found = (other for key in keys for other in self._by_key.get(key, ())[:10])
        return [other for other in dict.fromkeys(found) if other != name]

    def _keys(self, name: str) -> list[Words]:
        words = words_of(name)
        if any(map(str.isdecimal, words[1:])) and any(n.fullmatch(words[0]) for n in self._nouns):
            words = words[1:]
        # The order of initials and numbers matters: A.B. is not B.A., nor 1-2 the room 2-1.
        long = [word for word in words if word.isalpha() and len(word) > 2]
        short = [word.lstrip("0") or "0" for word in words if word not in long]
        short += ["below ground"] * name.startswith("-")
        keys = ((*sorted(spelt), *short) for spelt in _in_plain_letters(long))
        return list(filter(None, dict.fromkeys(keys)))


def _is_initial(words: Words) -> bool:
    return len(words) == 1 == len(words[0]) and words[0].isalpha()


def _in_plain_letters(words: list[str]) -> Iterator[list[str]]:
    """Müller is typed Muller or Mueller. In a code, such as MÜL, the accent tells two apart."""
    for umlaut in ("", "e"):
        yield [
            _ACCENT.sub("", unicodedata.normalize("NFD", word).replace("\u0308", umlaut))
            if len(word) > 3
            else word
            for word in words
        ]
