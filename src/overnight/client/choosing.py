"""Which model a batch's files are for, when none is named."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from overnight.client.inputs import open_source
from overnight.core.errors import BadInput, Fault, UsageError
from overnight.core.model import AnyModel
from overnight.core.source import Source

File = Path | Source


def choose_model(files: Sequence[File], models: Sequence[AnyModel]) -> AnyModel:
    """The one model that all these files are for."""
    model, checked = choose_while_reading(files, models)
    for _ in checked:
        pass
    return model


def choose_while_reading(
    files: Sequence[File], models: Sequence[AnyModel]
) -> tuple[AnyModel, Iterator[File]]:
    """The model of the first file that has one, and the files to submit to it.

    Each later file is read and checked as it is asked for, so none is read twice or held for long.
    Files of no known kind are passed on, to fail in the model's reader beside every other fault.
    """
    faults: list[Fault] = []
    for at, file in enumerate(files):
        try:
            model = _model_for(source := _opened(file), models)
        except BadInput as error:
            faults += error.faults
        else:
            later = _all_for(model, source.name, files[at + 1 :], models)
            return model, chain(files[:at], [source], later)
    raise BadInput(faults=faults)


def _all_for(
    model: AnyModel, first: str, files: Iterable[File], models: Sequence[AnyModel]
) -> Iterator[File]:
    for file in files:
        with suppress(BadInput):
            file = _opened(file)
            if (other := _model_for(file, models)) is not model:
                raise UsageError(
                    f"a batch has one model, but {first} is for {model.name}, "
                    f"{file.name} is for {other.name}: submit them separately"
                )
        yield file


def _opened(file: File) -> Source:
    if isinstance(file, Source):
        return file
    # A pipe can be read only once, and a file of no known kind is opened again by the reader.
    if file.exists() and not (file.is_file() or file.is_dir()):
        raise _unchosen("a pipe has no kind: name a model", str(file))
    return open_source(file, {})


def _model_for(source: Source, models: Sequence[AnyModel]) -> AnyModel:
    recognizing = [model for model in models if _recognizes(model, source)]
    reading = [model for model in models if source.format in model.options.get("readers", {})]
    # A composite that reads what a plain model reads is chosen only by name.
    candidates = recognizing or [model for model in reading if not model.parts] or reading
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        names = " or ".join(model.name for model in candidates)
        raise _unchosen(f"cannot tell which model it is for: choose {names}", source.name)
    if source.format == "json":
        raise _unchosen("no installed model recognizes this JSON: name a model", source.name)
    formats = sorted({"json", *(f for model in models for f in model.options.get("readers", {}))})
    cause = f"no installed model reads this kind of file (they read {', '.join(formats)})"
    raise _unchosen(f"{cause}: name a model", source.name)


def _recognizes(model: AnyModel, source: Source) -> bool:
    recognize = model.options.get("recognize")
    with suppress(Exception):
        return bool(recognize and recognize(source))
    return False


def _unchosen(cause: str, file: str) -> BadInput:
    return BadInput(cause, option="--model").in_file(file)
