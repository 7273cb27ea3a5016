"""Writing and explaining solutions."""

from __future__ import annotations

from typing import Any

import pydantic_core

from overnight.client.files import export
from overnight.client.files.explanation import Explanation, explain_files
from overnight.client.files.formats import Answer, output_format
from overnight.client.files.inputs import faults_of, read_problem
from overnight.client.records import JobRecord
from overnight.core.documents import Codec
from overnight.core.model import Written
from overnight.core.source import Source
from overnight.web.http.bodies import RawBody
from overnight.web.http.errors import Refusal, blaming
from overnight.web.http.requests import Scoring
from overnight.web.processes.host import Host

_PLAIN: Codec[dict[str, Any]] = Codec(dict[str, Any])


def written(host: Host, job: JobRecord, wanted: str | None) -> tuple[str, Written]:
    """The format, and the file."""
    with blaming("format"):
        format = output_format(host.client.known_model(job.model), job.format, wanted)
    return format, _answer(host, job, "" if job.state.finished else " yet").written_as(format)


def rendered(host: Host, job: JobRecord, format: str) -> export.Rendering:
    output_format(host.client.known_model(job.model), job.format, format)
    return export.render(host.client, job, format)


def explained(host: Host, job: JobRecord) -> dict[str, Any]:
    answer = _answer(host, job, " to explain")
    if answer.model is None:
        cause = host.offer.failures.get(job.model)
        raise Refusal(409, cause or f"only workers have the model {job.model}")
    with faults_of(job.name):
        return _plain(Explanation.of(answer.model, *answer.typed))


def scored(host: Host, body: RawBody) -> dict[str, Any]:
    request = body.parse().read(Scoring)
    model, params = host.runnable(request.model), request.params or {}
    if model.objective is None:
        raise Refusal.of_field("model", f"{model.name} has no objective, so nothing to score")
    with blaming("params"):
        model.read_params(params)
    problem = Source("problem.json", pydantic_core.to_json(request.problem), params)
    with blaming("problem"):
        read_problem(model, problem)
    solution = None
    if request.solution is not None:
        solution = Source("solution.json", pydantic_core.to_json(request.solution), params)
    with blaming("solution"):
        return _plain(explain_files(model, problem, solution))


def _answer(host: Host, job: JobRecord, ending: str) -> Answer:
    if (answer := export.answer_of(host.client, job)) is None:
        raise Refusal(409, f"job {job.id} {job.state.verb}, and has no solution{ending}")
    return answer


def _plain(explanation: Explanation) -> dict[str, Any]:
    """A model may name its rules with a type of its own, which the server must not import."""
    return _PLAIN.round_trip(explanation.document())[1]
