"""From files and Python values to checked problems."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import pydantic

from overnight import catalog
from overnight.client.files.job_buffer import JobBuffer
from overnight.client.files.job_names import MAX_JOB_NAME_LENGTH, Label, distinct_names
from overnight.client.files.packed import files_in_zip, without_gzip
from overnight.core.checks import MAX_DOCUMENT_BYTES, refuse_oversized
from overnight.core.documents import (
    Codec,
    bad_input,
    parse_json,
    refuse_changed_keys,
    refuse_repeated_keys,
)
from overnight.core.errors import BadInput, Fault, OvernightError, UsageError, printable
from overnight.core.files import FOLDER, Files
from overnight.core.model import AnyModel
from overnight.core.source import Source, without_gz
from overnight.ledger.jobs.submitting import NewJob
from overnight.versions.libraries import is_own

# Without the model, nothing tells whether its annotations will turn keys back from text.
_ANY_JSON: Codec[Any] = Codec(Any, keys_may_change=True)


class LocalSource(Source):
    """One whose name is a path on this machine, which no result may overwrite."""

    def companion(self, name: str) -> Source:
        """Looked for beside this file, and then in the current folder."""
        beside = Path(self.name).parent / name
        return open_source(beside if beside.exists() else Path(name), {})


class FolderSource(LocalSource):
    """Its data is the folder as JSON."""

    @property
    def format(self) -> str:
        return FOLDER


def input_format(model: AnyModel | None, file: Path | Source) -> str:
    if isinstance(file, FolderSource) or (isinstance(file, Path) and file.is_dir()):
        return FOLDER
    path = PurePath(file.name)
    return (path if _reads(model, "gz") else without_gz(path)).suffix.lower()[1:]


def _reads(model: AnyModel | None, format: str) -> bool:
    return bool(model and format in model.options.get("readers", {}))


def open_source(
    path: os.PathLike[str], params: Mapping[str, Any], *, folders: bool = False
) -> LocalSource:
    with faults_of(os.fspath(path)):
        try:
            if folders and Path(path).is_dir():
                if not (files := Files.read(path)):
                    raise BadInput("the folder is empty")
                return FolderSource(os.fspath(path), _ANY_JSON.dump(files), params)
            with Path(path).open("rb") as file:
                refuse_oversized(os.fstat(file.fileno()).st_size)
                # A pipe has no size.
                refuse_oversized(len(data := file.read(MAX_DOCUMENT_BYTES + 1)))
        except FileNotFoundError:
            raise BadInput("there is no such file") from None
        except IsADirectoryError:
            raise BadInput(
                f"this is a folder: name its files, as in {Path(path, '*.json')}, "
                "or name a model whose problem is annotated as overnight.Files"
            ) from None
        except OSError as error:
            inner = "" if error.filename in (None, str(Path(path))) else str(error.filename)
            raise BadInput(f"cannot be read: {error.strerror}", place=inner) from None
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
    except (Exception, SystemExit) as error:
        cause = f"cannot be read: {type(error).__name__}: {error}{_own_line(error)}"
        raise BadInput(cause).in_file(file) from error


def _own_line(error: BaseException) -> str:
    """Where the user's own code raised it, since the mistake may be there and not in the file."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if Path(frame.filename).is_absolute() and is_own(frame.filename):
            return f" (raised in {Path(frame.filename).name}, line {frame.lineno})"
    return ""


def read_problem(model: AnyModel | None, source: Source) -> bytes:
    """The file's problem as JSON, checked. Without the model, only that it is JSON."""
    readers = model.options.get("readers", {}) if model else {}
    with faults_of(source.name):
        refuse_oversized(len(source.data))
        if source.format == "gz" and "gz" not in readers:
            source = without_gzip(source)
        if not source.data.strip():
            raise BadInput("the file is empty")
        if isinstance(source, FolderSource):
            return _checked(model, source.data, source.params)
        if model and source.format in readers:
            body = model.problems.dump(readers[source.format](source))
        elif model and model.problems.is_folder and source.format != "json":
            if source.format != "zip":
                raise BadInput(f"model {model.name} takes a folder, or a zip file of one")
            return _checked(model, _ANY_JSON.dump(files_in_zip(source.data)), source.params)
        elif model and readers and source.format not in ("json", ""):
            formats = ", ".join(sorted({"json", *readers}))
            raise BadInput(f"model {model.name} reads {formats}, not {source.format}")
        elif not model and source.format not in ("json", "") and not _is_json(source):
            raise BadInput("not JSON, which is all that can be read without the model's code")
        else:
            refuse_oversized(len(body := source.text().encode()))
        _checked(model, body, source.params)
        if source.format == "json" or source.format not in readers:
            refuse_repeated_keys(source.data)
        return body


def _is_json(source: Source) -> bool:
    with suppress(BadInput):
        parse_json(source.text().encode())
        return True
    return False


def _checked(model: AnyModel | None, body: bytes, params: Mapping[str, Any]) -> bytes:
    if model:
        model.check_problem(body, params)
    else:
        parse_json(body)
    return body


def new_jobs(
    model: AnyModel | None,
    problems: Iterable[object] | Mapping[str, object],
    params: Mapping[str, Any],
    settings: Sequence[Mapping[str, Any]] = ({},),
) -> Iterator[NewJob]:
    """A job for each value, path or Source. A bad one's job has its faults.

    It is read under each of the `settings`, since a reader sees the params. Those share its name.
    """
    if isinstance(
        problems, str | bytes | os.PathLike | pydantic.BaseModel | Files
    ) or not isinstance(problems, Iterable):
        raise UsageError("submit takes a list of problems: put a single one in a list")
    named: Iterable[tuple[object, object]]
    named = problems.items() if isinstance(problems, Mapping) else ((None, p) for p in problems)
    labels: list[Label] = []
    numbered = 0
    with JobBuffer() as waiting:
        for number, (name, problem) in enumerate(named, 1):
            for place, setting in enumerate(settings):
                job, label = _new_job(model, name, number, problem, {**params, **setting})
                job = replace(job, setting=setting) if setting else job
                # A number is final. Any other name depends on those that are still to come.
                if label is None and not labels:
                    numbered = number
                    yield job
                    continue
                waiting.add(job)
                if place == 0:
                    labels.append(label or Label.of_contents(job.name, job.problem))
        names = distinct_names(labels, map(str, range(1, numbered + 1))) if labels else []
        for job, name in zip(waiting, (name for name in names for _ in settings), strict=True):
            yield replace(job, name=name)


def writable_as(
    format: str, jobs: Iterable[NewJob], model: AnyModel, params: Mapping[str, Any]
) -> Iterator[NewJob]:
    check = model.options.get("check_writable", {}).get(format.lower().removeprefix("."))
    for job in jobs:
        try:
            with faults_of(job.name):
                if check and not job.faults:
                    check(model.load_problem(job.problem, {**params, **job.setting}))
        except BadInput as error:
            job = job.with_faults(error.faults)
        yield job


def refuse_bad(jobs: Iterable[NewJob]) -> Iterator[NewJob]:
    """Pass on the good ones, and then raise the faults of all the others together."""
    faults: list[Fault] = []
    last: tuple[Fault, ...] = ()
    for job in jobs:
        # One file's fault is said once, and not for each of its settings.
        if not (job.setting and job.faults == last):
            faults += job.faults
        last = job.faults or last
        if not job.faults:
            yield job
    if faults:
        raise BadInput(faults=faults)


def _new_job(
    model: AnyModel | None, key: object, number: int, problem: object, params: Mapping[str, Any]
) -> tuple[NewJob, Label | None]:
    """A job that has a label is still to be named."""
    name = "" if key is None else str(key)
    job = NewJob(name or str(number), b"")
    try:
        job = replace(job, problem=_problem_of(model, job.name, problem, params))
    except BadInput as error:
        job = job.with_faults(error.faults)
    if isinstance(problem, os.PathLike):
        kind = FolderSource if Path(problem).is_dir() else LocalSource
        problem = kind(os.fspath(problem), b"", params)
    if not isinstance(problem, Source):
        return job, Label.of_contents(name, job.problem) if name else None
    is_local = isinstance(problem, LocalSource)
    path = printable(str(Path(problem.name).absolute())) if is_local else None
    if name:
        label = Label.of_contents(name, job.problem)
    elif is_local:
        label = Label.of_path(problem.name)
    else:
        label = Label.of_upload(problem.name, job.problem)
    format = printable(input_format(model, problem))[:MAX_JOB_NAME_LENGTH]
    return replace(job, name=label.name, format=format, path=path), label


def _problem_of(
    model: AnyModel | None, name: str, given: object, params: Mapping[str, Any]
) -> bytes:
    if isinstance(given, os.PathLike):
        folders = model is None or model.problems.is_folder
        return read_problem(model, open_source(given, params, folders=folders))
    if isinstance(given, Source):
        return read_problem(model, replace(given, params=params))
    with faults_of(f"problem {name}"):
        return _checked(model, (model.problems if model else _ANY_JSON).dump(given), params)


def check_param_keys(model: AnyModel, given: Mapping[str, Any], stored: Mapping[str, Any]) -> None:
    """Params are stored as JSON, and only a declared type turns their keys back from text."""
    family = catalog.with_parts(model).values()
    typed = dict(stored)
    for member in (member for member in family if "params" in member.options):
        typed |= member.own_params(stored)
    try:
        refuse_changed_keys(dict(given), {key: typed[key] for key in given})
    except BadInput as error:
        raise UsageError(f"params: {error}") from None
