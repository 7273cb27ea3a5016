"""The messages of OptaPlanner's ActiveMQ quickstart, whose solver a worker can stand in for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from overnight.brokers.contract import json_text
from overnight.core.errors import BadInput, JobError

PROBLEM = "timeTable"
# What its own solver reports for a problem that it can parse but not solve.
_JAVA_NAMES = {"BadInput": "java.lang.IllegalArgumentException"}


def read(request: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The problem, and what the response must repeat."""
    problem, problem_id = request[PROBLEM], request.get("problemId")
    if not isinstance(problem, dict):
        raise BadInput("should be an object", place=PROBLEM)
    if problem_id is not None and not (type(problem_id) is int and abs(problem_id) < 2**63):
        raise BadInput("should be a whole number or null", place="problemId")
    return problem, {"problemId": problem_id}


def job_name(echo: Mapping[str, Any]) -> str:
    return "problem" if echo["problemId"] is None else f"problem {echo['problemId']}"


def response(echo: Mapping[str, Any], solution: bytes | None, error: JobError | None) -> bytes:
    """SUCCESS means that there is a timetable, even one that breaks a hard rule."""
    if solution is not None:
        return json_text(
            {**echo, "responseStatus": "SUCCESS", "errorInfo": None}, timeTable=solution
        )
    error = error or JobError("Cancelled", "the job was cancelled")
    info = {
        "exceptionClassName": _JAVA_NAMES.get(error.type, error.type),
        "exceptionMessage": error.message,
    }
    return json_text({**echo, PROBLEM: None, "responseStatus": "FAILURE", "errorInfo": info})
