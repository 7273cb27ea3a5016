"""What a job looks like: the model's own view, or else its JSON."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from markupsafe import Markup

from overnight.client.formats import indented_json
from overnight.core.errors import printable
from overnight.core.model import AnyModel
from overnight.core.score import Rule, score_text

log = logging.getLogger("overnight.web")

JSON_SHOWN_BYTES = 100_000


@dataclass(frozen=True)
class View:
    has_solution: bool
    html: Markup | None = None
    json: str = ""
    is_cut: bool = False
    remarks: Sequence[str] = ()
    # Each with its score as text. A model's own view explains for itself.
    rules: Sequence[tuple[Rule, str]] = ()
    failure: str = ""


def view_of(
    model: AnyModel | None, problem: bytes, solution: bytes | None, params: Mapping[str, Any]
) -> View:
    """A model that raises here costs the page only its view."""
    extras: dict[str, Any] = {}
    if model and model.options.keys() & {"view", "explain", "remarks"}:
        try:
            extras = _from_model(model, problem, solution, params)
        except Exception as error:
            log.warning("model %s could not show a job", model.name, exc_info=True)
            extras = {"failure": printable(f"{type(error).__name__}: {error}")}
    if "html" not in extras:
        body = problem if solution is None else solution
        text = indented_json(body) if len(body) <= 20 * JSON_SHOWN_BYTES else body
        extras["json"] = text[:JSON_SHOWN_BYTES].decode(errors="ignore")
        extras["is_cut"] = len(text) > JSON_SHOWN_BYTES
    return View(solution is not None, **extras)


def _from_model(
    model: AnyModel, problem: bytes, solution: bytes | None, params: Mapping[str, Any]
) -> dict[str, Any]:
    options, extras = model.options, dict[str, Any]()
    typed = model.load_problem(problem, params)
    solved = None if solution is None else model.solutions.load(solution)
    if "view" in options:
        extras["html"] = Markup(options["view"](typed, solved))
    elif "explain" in options and solution is not None:
        extras["rules"] = [(r, score_text(r.score)) for r in options["explain"](typed, solved)]
    if "remarks" in options and solution is not None:
        shown = extras.get("html", "")
        extras["remarks"] = [r for r in options["remarks"](typed, solved) if escape(r) not in shown]
    return extras
