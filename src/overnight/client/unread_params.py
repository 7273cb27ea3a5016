"""Finds params that are probably misspelt, for a model that declares none to check them against."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING

from overnight import catalog
from overnight.core.model import AnyModel
from overnight.versions import Sources
from overnight.versions.imports import files_behind
from overnight.versions.libraries import is_own

if TYPE_CHECKING:
    from overnight.worker.protocol import Code

# Code that hands on all of its params need name none: to a library, in a loop, or to a program.
_HANDS_ON = re.compile(
    r"(\*\*|\| |update\(|dumps?\()[\w.]*params\b(?![\[.])|params\.(items|keys)\(|\{params\}"
    r"|\bfor \w+ in [\w.]*params\b(?![\[.])"
)
_QUOTED = re.compile(r"""["']([\w.-]{1,64})["']""")


def unnamed_params(model: AnyModel, code: Code, given: Collection[str]) -> Iterator[str]:
    """A warning for each param whose name is nowhere in the model's own code."""
    family = catalog.with_parts(model).values()
    declared = [each.options["params"].model_fields for each in family if "params" in each.options]
    keys = [key for key in given if not any(key in fields for fields in declared)]
    files = {member.file for member in family if "params" not in member.options}
    if not keys or not all(file is None or is_own(file) for file in files):
        return
    texts = [text for f in files if f for text in files_behind(f, Sources()).values()]
    if capture := code.location.capture:
        # It holds the text of the cells.
        texts += [capture.body, *code.sources.texts.values()]
    text = b"\n".join(texts).decode(errors="replace")
    if _HANDS_ON.search(text):
        return
    for key in keys:
        if not re.search(rf"(?<!\w){re.escape(key)}(?!\w)", text):
            near = get_close_matches(key[:64], set(_QUOTED.findall(text)), n=1)
            advice = f": did you mean '{near[0]}'?" if near else "."
            yield f"{model.name} may ignore the param '{key}', which its code never names{advice}"
