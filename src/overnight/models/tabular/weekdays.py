"""Which day of the week a name stands for, in any language. Monday is 0."""

from __future__ import annotations

import pickle
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from overnight.models.tabular.clocks import RANGE

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

Language = Callable[[str], int | None]


def weekday(name: str) -> int | None:
    """None for no weekday, and for one such as `Di`, which languages disagree about."""
    found = weekdays([name])
    return found[0] if found else None


def weekdays(names: Iterable[str]) -> list[int] | None:
    """The names read as one language, so that `Mo` and `Mi` settle what `Di` is."""
    words = [_key(name) for name in names]
    if all(word in _ENGLISH for word in words):
        return [_ENGLISH[word] for word in words]
    readings = {
        tuple(days[word] for word in words)
        for days in _languages()
        if all(word in days for word in words)
    }
    return list(readings.pop()) if len(readings) == 1 else None


def weekday_range(first: int, last: int) -> list[int]:
    """Both included. It may run over the weekend, as `Sat-Wed` does."""
    return [(first + step) % 7 for step in range((last - first) % 7 + 1)]


def language_in(texts: Iterable[str]) -> Language:
    """The weekdays of the language that knows most words of the texts, and then of English."""
    words = {word for text in texts for word in re.split(r"[-\s\d,;/&+()]+", RANGE.sub("-", text))}
    words -= {"", "and", "day", "Day", "week", "Week", "all"}
    keys = {key for key in map(_key, words) if len(key) > 1 or not key.isascii()}
    if keys <= _ENGLISH.keys():
        return english_weekday
    known = [{key: days[key] for key in keys & days.keys()} for days in _languages()]
    most = max(map(len, known))
    best = [days for days, its in zip(_languages(), known, strict=True) if len(its) == most]
    # One word among others may be a weekday somewhere by chance.
    if most <= len(keys & _ENGLISH.keys()) or most == 1 < len(keys):
        return english_weekday

    def language(name: str) -> int | None:
        found = {days[key] for days in best if (key := _key(name)) in days}
        return found.pop() if len(found) == 1 else None if found else english_weekday(name)

    return language


def english_weekday(name: str) -> int | None:
    """For `Mo`, `tues.`, `THURS` or `Mondays`. It loads no other language."""
    return _ENGLISH.get(_key(name))


def _key(name: str) -> str:
    """Without case, accents and signs, since `Miércoles` is often typed `miercoles`."""
    letters = unicodedata.normalize("NFKD", name[:100].casefold())
    return "".join(c for c in letters if unicodedata.category(c)[0] in "LNM" and not _is_accent(c))


def _is_accent(letter: str) -> bool:
    return "\u0300" <= letter <= "\u036f"


_ENGLISH = {
    word: number
    for number, day in enumerate(map(str.lower, WEEKDAYS))
    for word in (*(f"{day}s"[:length] for length in range(2, 11)), f"{day[:3]}s")
}


@cache
def _languages() -> list[dict[str, int]]:
    """The names in each language that is official somewhere."""
    from babel import localedata
    from babel.core import get_global

    official = {
        code
        for languages in get_global("territory_languages").values()
        for code, use in languages.items()
        if use["official_status"] and localedata.exists(code)
    }
    found = []
    # Norwegian's names are under a code that is official nowhere.
    for code in sorted(official | {"no", "zh"}):
        # Babel's own loader would keep every locale whole, which takes 110 MB.
        data = pickle.loads(Path(localedata.resolve_locale_filename(code)).read_bytes())
        names: dict[str, set[int]] = {}
        for widths in data.get("days", {}).values():
            for width, days in widths.items():
                for number, name in (
                    days.items() if width != "narrow" and type(days) is dict else ()
                ):
                    # Portuguese drops the second half of 'segunda-feira'.
                    for spelling in (name, name.removesuffix("-feira")):
                        names.setdefault(_key(spelling), set()).add(number)
        found.append({word: min(days) for word, days in names.items() if len(days) == 1})
    return found
