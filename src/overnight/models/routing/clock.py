"""Times of day, as minutes after midnight."""

from __future__ import annotations

import re

_CLOCK = re.compile(
    r"(?P<hour>\d{1,2})"
    r"(?:(?P<mark>[:.h])(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:\.0+)?)?)?"
    r"\s*(?:(?P<half>[ap])\.?\s?m\.?|(?P<unit>h|hrs|uhr))?"
)


def read_clock(text: str) -> float | None:
    """`8:30`, `08:30:00`, `8h30` or `2.15 pm`. A bare `8` or `8.30` might be a number: None."""
    text = text.strip().lower()
    if text == "noon":
        return 12 * 60
    match = _CLOCK.fullmatch(text)
    if not match or not (match["half"] or match["unit"] or match["mark"] in (":", "h")):
        return None
    hour = int(match["hour"])
    if match["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    # Hours past 24 are the next morning, as in transport timetables.
    if hour >= 48:
        return None
    return hour * 60 + int(match["minute"] or 0) + int(match["second"] or 0) / 60


def is_small_hour(text: str) -> bool:
    """Whether it is 1:00 to 5:59, as a twelve-hour clock shows the afternoon too."""
    return bool(re.fullmatch(r"[1-5]:[0-5]\d(:[0-5]\d)?", text))


def shows_24_hours(opens: str, closes: str) -> bool:
    """Whether a window could not be on a twelve-hour clock: `14:00`, `05:30` or `5:30-11:00`."""
    if is_small_hour(opens) and 9 * 60 <= (read_clock(closes) or 0) < 13 * 60:
        return True
    return any(re.match(r"(0[0-5]|1[3-9]|[2-4]\d)[:h]", text) for text in (opens, closes))


def show_clock(minutes: float, *, seconds: bool = False) -> str:
    if seconds and (total := round(minutes * 60)) % 60:
        return f"{show_clock(total // 60)}:{total % 60:02}"
    return "{:02}:{:02}".format(*divmod(round(minutes), 60))
