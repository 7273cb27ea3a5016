"""What a job looks like: the model's own view, or else its JSON."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from html import unescape
from typing import Any

from markupsafe import Markup

from overnight.client.files.formats import indented_json
from overnight.client.records import JobRecord
from overnight.client.reports.jobs import problem_and_best
from overnight.core.documents import parse_json
from overnight.core.errors import BadInput, UsageError, printable
from overnight.core.files import from_json, holds_files
from overnight.core.model import AnyModel
from overnight.core.score import score_text
from overnight.core.units import show_size
from overnight.web.processes.child import TaskContext
from overnight.web.tasks.pages import Entry, entries

log = logging.getLogger("overnight.web")

JSON_SHOWN_BYTES = 100_000
FILE_SHOWN_BYTES, FILE_SHOWN_LINES = 2000, 10
MAX_VIEW_LENGTH = 32 * 2**20


@dataclass(frozen=True)
class View:
    has_solution: bool
    html: Markup | None = None
    json: str | None = None
    is_cut: bool = False
    remarks: Sequence[str] = ()
    # Each one's name, score and cases. A model's own view explains for itself.
    rules: Sequence[tuple[str, str, Sequence[str]]] = ()
    failure: str = ""
    pages: Sequence[Entry] = ()
    # What was drawn, while a better one may yet replace it in the ledger.
    solution: bytes | None = None


def job_view(context: TaskContext, job: JobRecord, params: Mapping[str, Any]) -> View:
    if job.is_skipped:
        return View(False, html=Markup('<p class="muted">It was skipped, and is not stored.</p>'))
    model = context.model_of(job)
    problem, best = problem_and_best(context.client, job.id)
    view = view_of(model, problem, best, params)
    view = replace(view, solution=None if job.state.finished else best)
    return replace(view, failure=context.served.failures.get(job.model, view.failure))


def view_of(
    model: AnyModel | None, problem: bytes, solution: bytes | None, params: Mapping[str, Any]
) -> View:
    """A model that raises here costs the page only its view."""
    extras: dict[str, Any] = {}
    if model and model.options.keys() & {"view", "explain", "remarks", "pages"}:
        try:
            _add_from_model(extras, model, problem, solution, params)
        except (Exception, SystemExit) as error:
            log.warning("model %s could not show a job", model.name, exc_info=True)
            extras["failure"] = printable(f"{type(error).__name__}: {error}")
    if "html" not in extras:
        body = problem if solution is None else solution
        if holds_files(body):
            with suppress(BadInput):
                return View(solution is not None, json=_listing(body), **extras)
        text = indented_json(body) if len(body) <= 20 * JSON_SHOWN_BYTES else body
        extras["json"] = text[:JSON_SHOWN_BYTES].decode(errors="ignore")
        extras["is_cut"] = len(text) > JSON_SHOWN_BYTES
    return View(solution is not None, **extras)


def _listing(folder: bytes) -> str:
    """Each file's name and size, and the first lines of those that are text."""
    parts = []
    for name, data in from_json(parse_json(folder)).items():
        start = data[:FILE_SHOWN_BYTES].decode(errors="replace")
        lines = [] if "\0" in start else start.splitlines()[:FILE_SHOWN_LINES]
        parts.append("\n    ".join([f"{name} ({len(data):,} bytes)", *lines]))
    return "\n\n".join(parts)[:JSON_SHOWN_BYTES] or "The folder is empty."


def _add_from_model(
    extras: dict[str, Any],
    model: AnyModel,
    problem: bytes,
    solution: bytes | None,
    params: Mapping[str, Any],
) -> None:
    """The remarks come first, so that they outlast a view that fails."""
    options = model.options
    typed = model.load_problem(problem, params)
    solved = None if solution is None else model.solutions.load(solution)
    if "remarks" in options and solution is not None:
        extras["remarks"] = [printable(str(remark)) for remark in options["remarks"](typed, solved)]
    if solution is not None:
        extras["pages"] = entries(model, typed, solved)
    if "view" in options:
        html = printable(str(options["view"](typed, solved)))
        if len(html) > MAX_VIEW_LENGTH:
            raise UsageError(f"its view is over the limit of {show_size(MAX_VIEW_LENGTH)}")
        # The view may have said some of them.
        said = unescape(html) if extras.get("remarks") else ""
        extras["remarks"] = [remark for remark in extras.get("remarks", ()) if remark not in said]
        extras["html"] = Markup(html)
    elif "explain" in options and solution is not None:
        extras["rules"] = [
            (str(rule.name), score_text(rule.score), [*map(str, rule.violations)])
            for rule in options["explain"](typed, solved)
        ]
