"""Cells that stand for several classes or teachers, but would pass for one new name."""

from __future__ import annotations

import re
from collections.abc import Callable

from overnight.models.tabular.cells import keyword

_EVERYONE = re.compile(r"all(classes|groups|students|pupils|teachers|staff)?|everyone|wholeschool")
_YEAR_AND_REST = re.compile(r"(\D{0,20}\d{1,4}) ?([^\W\d_].{1,60})")
_BETWEEN = re.compile(r" and | ?[/+&,-] ?")


def means_everyone(text: str) -> bool:
    return bool(_EVERYONE.fullmatch(keyword(text)))


def abbreviated(text: str, known: Callable[[str], bool]) -> list[str]:
    """The classes 7A and 7B, if the text is `7A/B`, `7A+B`, `7AB` or `7A 7B` and both exist."""
    if not (match := _YEAR_AND_REST.fullmatch(text)):
        return []
    year, rest = match.groups()
    parts = _BETWEEN.split(re.sub(rf"(?: and | ?[/+&,-]? ?){re.escape(year)} ?", "/", rest))
    letters = list(parts[0]) if len(parts) == 1 else parts
    if any(len(letter) != 1 or not letter.isalpha() for letter in letters):
        return []
    names = list(dict.fromkeys(f"{year}{letter}" for letter in letters))
    return names if len(names) == len(letters) and all(map(known, names)) else []
