"""Walks through the XML of a workbook without building its tree."""

from __future__ import annotations

from collections.abc import Callable
from xml.parsers import expat


def walk(
    xml: bytes | None,
    start: Callable[[list[str], dict[str, str]], None],
    text: Callable[[list[str], str], None] = lambda path, text: None,
    end: Callable[[list[str]], None] = lambda path: None,
) -> None:
    """Gives each element's path and attributes, without their prefixes."""
    path: list[str] = []

    def enter(tag: str, attributes: dict[str, str]) -> None:
        path.append(tag.rpartition(":")[2])
        start(path, {key.rpartition(":")[2]: value for key, value in attributes.items()})

    def leave(tag: str) -> None:
        end(path)
        path.pop()

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.CharacterDataHandler = lambda found: text(path, found)
    if xml:
        parser.Parse(xml, True)
