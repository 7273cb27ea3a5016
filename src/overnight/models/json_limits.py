"""Looks at the beginning of a JSON document, where parsing all of it could take gigabytes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pydantic_core

import overnight

# Objects, lists and their members. A school of 100,000 lessons has two million.
MAX_VALUES = 20_000_000
MAX_OBJECTS_AND_LISTS = 4_000_000
HEAD_BYTES = 2**20


def head_of(data: bytes, size: int = HEAD_BYTES) -> dict[str, Any]:
    """As much of the top object as its first bytes hold. Its faults are for the parser to name."""
    try:
        found = pydantic_core.from_json(
            data[:size].removeprefix(b"\xef\xbb\xbf"), allow_partial=True
        )
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def refuse_long_lists(data: bytes, limits: Mapping[str, int]) -> None:
    """`limits` has the most entries for each list of the top object."""
    nested = data.count(b"{") + data.count(b"[")
    too_many = nested > MAX_OBJECTS_AND_LISTS or nested + data.count(b",") > MAX_VALUES
    size = HEAD_BYTES
    while nested > max(limits.values()) and size < len(data):
        for key, value in head_of(data, size).items():
            if isinstance(value, list) and len(value) > limits.get(key, MAX_VALUES):
                cause = f"has more than the limit of {limits[key]:,} entries"
                raise overnight.BadInput(cause, place=key)
        size = len(data) if too_many else size * 4
    if too_many:
        most = f"{MAX_VALUES:,} values, or {MAX_OBJECTS_AND_LISTS:,} objects and lists"
        raise overnight.BadInput(f"has more than the limit of {most}")
