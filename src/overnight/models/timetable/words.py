"""Small pieces of English that the explanations share."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], most: int = 5, last: str = "and") -> str:
    """As in "A, B and C", or "A, B and 7 more"."""
    shown = list(names)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return f" {last} ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}"


def week_name(name: str) -> str:
    """As in "week A", whether the school calls it "A" or "Week A"."""
    return name if "week" in name.casefold() else f"week {name}".strip()
