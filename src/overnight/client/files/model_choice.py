"""Which model a batch's files are for, when none is named."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from overnight.client.files.formats import formats_read
from overnight.client.files.inputs import faults_of, open_source
from overnight.client.files.packed import without_gzip
from overnight.client.notices import some_names
from overnight.core.errors import BadInput, Fault, UsageError
from overnight.core.model import AnyModel
from overnight.core.source import Source

File = Path | Source

_CONFIDENT = 0.5


def choose_model(
    files: Sequence[File], models: Sequence[AnyModel], params: Mapping[str, Any] | None = None
) -> AnyModel:
    """The one model that all these files are for."""
    model, checked = choose_while_reading(files, models, params)
    for _ in checked:
        pass
    return model


def choose_while_reading(
    files: Sequence[File], models: Sequence[AnyModel], params: Mapping[str, Any] | None = None
) -> tuple[AnyModel, Iterator[File]]:
    """The model of the first file that has one, and the files to submit to it.

    Each later file is read and checked as it is asked for, so none is read twice or held for long.
    Files of no known kind are passed on, to fail in the model's reader beside every other fault.
    If no model is confident of any file, the likeliest gets them, and its reader names the faults.
    """
    faults: list[Fault] = []
    nearest = None
    for at, file in enumerate(files):
        try:
            model, confidence = _model_for(source := _opened(file, params), models)
        except BadInput as error:
            faults += error.faults
            continue
        if confidence >= _CONFIDENT:
            later = _all_for(model, source.name, files[at + 1 :], models, params)
            return model, chain(files[:at], [source], later)
        nearest = nearest or model
    if nearest:
        return nearest, iter(files)
    raise BadInput(faults=faults)


def _all_for(
    model: AnyModel,
    first: str,
    files: Iterable[File],
    models: Sequence[AnyModel],
    params: Mapping[str, Any] | None,
) -> Iterator[File]:
    for file in files:
        with suppress(BadInput):
            other, confidence = _model_for(file := _opened(file, params), models)
            if other is not model and confidence >= _CONFIDENT:
                raise UsageError(
                    f"a batch has one model, but {first} is for {model.name}, "
                    f"{file.name} is for {other.name}: submit them separately"
                )
        yield file


def _opened(file: File, params: Mapping[str, Any] | None) -> Source:
    if isinstance(file, Source):
        return replace(file, params=params) if params else file
    # A pipe can be read only once, and a file of no known kind is opened again by the reader.
    if file.exists() and not (file.is_file() or file.is_dir()):
        raise _no_model("a pipe has no kind: name a model", str(file))
    return open_source(file, params or {})


def _model_for(source: Source, models: Sequence[AnyModel]) -> tuple[AnyModel, float]:
    if not any("gz" in model.options.get("readers", {}) for model in models):
        with faults_of(source.name):
            source = without_gzip(source)
    if not source.data.strip():
        raise BadInput("the file is empty").in_file(source.name)
    confidence = {model: _confidence(model, source) for model in models}
    best = max(confidence.values(), default=0)
    candidates = [model for model in models if confidence[model] == best > 0]
    reading = [model for model in models if source.format in formats_read(model)]
    if best < _CONFIDENT:
        # A composite that reads what a plain model reads is chosen only by name.
        reading = [model for model in reading if not model.parts] or reading
        without_recognizer = [model for model in reading if "recognize" not in model.options]
        if without_recognizer or (len(reading) == 1 and not best):
            candidates, best = without_recognizer or reading, 1
    if len(candidates) == 1:
        return candidates[0], best
    if candidates:
        names = " or ".join(model.name for model in candidates)
        raise _no_model(f"cannot tell which model it is for: choose {names}", source.name)
    if not models:
        raise _no_model("no model here is chosen by the kind of file: name a model", source.name)
    none = f"none of the models at hand ({some_names([model.name for model in models])})"
    if reading or source.format == "json":
        kind = "JSON" if source.format == "json" else f".{source.format} file"
        raise _no_model(f"{none} recognizes this {kind}: name a model", source.name)
    formats = sorted({"json", *(f for model in models for f in formats_read(model))})
    cause = f"{none} reads this kind of file, only {', '.join(formats)}"
    raise _no_model(f"{cause}: name a model", source.name)


def _confidence(model: AnyModel, source: Source) -> float:
    recognize = model.options.get("recognize")
    with suppress(Exception, SystemExit):
        found = recognize and recognize(source)
        return found if isinstance(found, float) else float(bool(found))
    return 0


def _no_model(cause: str, file: str) -> BadInput:
    return BadInput(cause, option="--model").in_file(file)
