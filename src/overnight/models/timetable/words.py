"""Small pieces of English that the explanations share."""

from overnight.models.words import counted, listed

__all__ = ["clock", "counted", "listed", "week_name"]


def clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}"


def week_name(name: str) -> str:
    """As in "week A", whether the school calls it "A" or "Week A"."""
    return name if "week" in name.casefold() else f"week {name}".strip()
