"""From files and Python values to checked problems."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pydantic

from overnight.core.documents import Codec, bad_input, parse_json
from overnight.core.errors import BadInput, Fault, OvernightError, UsageError, printable
from overnight.core.model import AnyModel
from overnight.core.source import MAX_DOCUMENT_BYTES, Source, refuse_oversized
from overnight.ledger.submissions import NewJob

MAX_JOB_NAME_LENGTH = 255
_ANY_JSON: Codec[Any] = Codec(Any)


class LocalSource(Source):
    """One whose name is a path on this machine, which no result may overwrite."""


def open_source(path: os.PathLike[str], params: Mapping[str, Any]) -> LocalSource:
    with faults_of(os.fspath(path)):
        try:
            with Path(path).open("rb") as file:
                refuse_oversized(os.fstat(file.fileno()).st_size)
                # A pipe has no size.
                refuse_oversized(len(data := file.read(MAX_DOCUMENT_BYTES + 1)))
        except FileNotFoundError:
            raise BadInput("there is no such file") from None
        except IsADirectoryError:
            raise BadInput(
                f"this is a folder: name its files, as in {Path(path, '*.json')}"
            ) from None
        except OSError as error:
            raise BadInput(f"cannot be read: {error.strerror}") from None
    return LocalSource(os.fspath(path), data, params)


@contextmanager
def faults_of(file: str) -> Iterator[None]:
    """Whatever a model's reader or validator raises is a fault of this file, not a traceback."""
    try:
        yield
    except BadInput as error:
        raise error.in_file(file) from None
    except pydantic.ValidationError as error:
        raise bad_input(error).in_file(file) from None
    except OvernightError:
        raise
    except Exception as error:
        raise BadInput(f"cannot be read: {type(error).__name__}: {error}").in_file(file) from error


def read_problem(model: AnyModel | None, source: Source) -> bytes:
    """The file's problem as JSON, checked. Without the model, only that it is JSON."""
    readers = model.options.get("readers", {}) if model else {}
    with faults_of(source.name):
        refuse_oversized(len(source.data))
        if not source.data.strip():
            raise BadInput("the file is empty")
        if model and source.format in readers:
            body = model.problems.dump(readers[source.format](source))
        elif model and readers and source.format not in ("json", ""):
            formats = ", ".join(sorted({"json", *readers}))
            raise BadInput(f"model {model.name} reads {formats}, not {source.format}")
        else:
            body = source.text().encode()
        return _checked(model, body, source.params)


def _checked(model: AnyModel | None, body: bytes, params: Mapping[str, Any]) -> bytes:
    if model:
        model.load_problem(body, params)
    else:
        parse_json(body)
    return body


def new_jobs(
    model: AnyModel | None,
    problems: Iterable[object] | Mapping[str, object],
    params: Mapping[str, Any],
) -> Iterator[NewJob]:
    """A job for each value, path or Source. The faults of all are raised together, at the end."""
    if isinstance(problems, str | bytes | os.PathLike | pydantic.BaseModel) or not isinstance(
        problems, Iterable
    ):
        raise UsageError("submit takes a list of problems: put a single one in a list")
    named: Iterable[tuple[object, object]]
    named = problems.items() if isinstance(problems, Mapping) else ((None, p) for p in problems)
    faults: list[Fault] = []
    for number, (name, problem) in enumerate(named, 1):
        try:
            yield _new_job(model, None if name is None else str(name), number, problem, params)
        except BadInput as error:
            faults += error.faults
    if faults:
        raise BadInput(faults=faults)


def _new_job(
    model: AnyModel | None,
    name: str | None,
    number: int,
    problem: object,
    params: Mapping[str, Any],
) -> NewJob:
    if isinstance(problem, os.PathLike):
        problem = open_source(problem, params)
    if isinstance(problem, Source):
        body = read_problem(model, replace(problem, params=params))
        is_local = isinstance(problem, LocalSource)
        path = printable(str(Path(problem.name).absolute())) if is_local else None
        return NewJob(_job_name(name or problem.stem), body, _job_name(problem.format), path)
    with faults_of(f"problem {name or number}"):
        body = _checked(model, (model.problems if model else _ANY_JSON).dump(problem), params)
    return NewJob(_job_name(name or str(number)), body)


def _job_name(text: str) -> str:
    return printable(text)[:MAX_JOB_NAME_LENGTH]
