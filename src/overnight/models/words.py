"""Small pieces of English for the models' messages."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

# The search for a near name is slow.
NAMES_COMPARED = 2_000


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], most: int | None = None, last: str = "and") -> str:
    """As in "A, B and C". Give `most` only where the user can see the whole list elsewhere."""
    found = list(names)
    if most and len(found) > most:
        found[most - 1 :] = [f"{len(found) - most + 1:,} more"]
    return f" {last} ".join(filter(None, (", ".join(found[:-1]), *found[-1:])))


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word to suggest. `cutoff` is the least likeness, from 0 to 1."""
    near = get_close_matches(word[:100], list(islice(known, NAMES_COMPARED)), n=1, cutoff=cutoff)
    return near[0] if near else None


def is_swapped(word: str, other: str) -> bool:
    """Whether two letters in a row have changed places. In a short word, `closest` misses that."""
    swaps = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1))
    return word != other and len(word) == len(other) > 3 and other in swaps


def clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}"


def week_name(name: str) -> str:
    """As in "week A", whether the school calls it "A" or "Week A"."""
    return name if "week" in name.casefold() else f"week {name}".strip()
