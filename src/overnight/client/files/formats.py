"""A solution or a problem in the format that the user wants."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pydantic_core

from overnight.core.documents import parse_json
from overnight.core.errors import OvernightError, UsageError, printable, suggest
from overnight.core.files import FOLDER, from_json, holds_files
from overnight.core.model import AnyModel, Written


class WriterFailed(OvernightError):
    """A model's own writer raised. The solution is still in the ledger."""


@dataclass(frozen=True)
class Formats:
    """What a model writes. Without the model, that is only JSON."""

    model: str | None = None
    written: Sequence[str] = ("json",)
    answers_in: Mapping[str, str] = field(default_factory=dict)
    write_back_only: Sequence[str] = ()

    @classmethod
    def of(cls, model: AnyModel | None) -> Formats:
        if model is None:
            return cls()
        options = model.options
        folder = [FOLDER] if _gives_folders(model) else []
        return cls(
            model.name,
            list(dict.fromkeys([*folder, *options.get("writers", {}), "json"])),
            dict(options.get("answers_in", {})),
            list(options.get("write_back_only", ())),
        )

    def for_input(self, input_format: str) -> list[str]:
        own = self.answers_in.get(input_format, input_format)
        return [f for f in self.written if f == own or f not in self.write_back_only]

    def choose(self, input_format: str | None, wanted: str | None) -> str:
        """The format asked for, or else the input's own where that can be written."""
        formats = self.written if input_format is None else self.for_input(input_format)
        if wanted is None:
            own = self.answers_in.get(input_format or "", input_format or "")
            if FOLDER in formats and (own == "json" or own not in formats):
                return FOLDER
            return own if own in formats else "json"
        if (wanted := _normalized(wanted)) in formats:
            return wanted
        if self.model is None:
            raise UsageError(f"only the job's model can write {wanted}: name it with --model")
        if wanted in self.written:
            raise UsageError(
                f"model {self.model} writes {wanted} only for a problem that came in that format: "
                f"choose from {', '.join(sorted(formats))}"
            )
        cause = f"model {self.model} does not write '{wanted}'"
        raise UsageError(f"{cause}: {suggest(wanted, formats)}")


def formats_read(model: AnyModel) -> list[str]:
    """Besides JSON. A folder can come as a zip file."""
    formats = [*model.options.get("readers", {})]
    with suppress(UsageError):
        formats += ["zip"] * (model.problems.is_folder and "zip" not in formats)
    return formats


def _gives_folders(model: AnyModel) -> bool:
    try:
        return model.solutions.is_folder
    except UsageError:
        # Submitting refuses such an annotation. A server must still offer its other models.
        return False


def output_format(model: AnyModel | None, input_format: str | None, wanted: str | None) -> str:
    return Formats.of(model).choose(input_format, wanted)


def as_bytes(written: Written) -> bytes | dict[str, bytes]:
    def encoded(file: str | bytes) -> bytes:
        if not isinstance(file, str | bytes):
            raise TypeError(f"a file must be text or bytes, not {type(file).__name__}")
        return file.encode() if isinstance(file, str) else bytes(file)

    if isinstance(written, Mapping):
        return {f"{name}": encoded(file) for name, file in written.items()}
    return encoded(written)


def demo_format(model: AnyModel, wanted: str) -> str:
    formats = {"json", *model.options.get("problem_writers", {})}
    if (wanted := _normalized(wanted)) in formats:
        return wanted
    raise UsageError(f"{model.name} has no '{wanted}' demo: {suggest(wanted, formats)}")


def problem_written_as(model: AnyModel, problem: bytes, format: str) -> str | bytes:
    writer = model.options.get("problem_writers", {}).get(format)
    return writer(model.load_problem(problem, {})) if writer else indented_json(problem)


def _normalized(format: str) -> str:
    return format.lower().removeprefix(".")


def indented_json(body: bytes) -> bytes:
    return pydantic_core.to_json(pydantic_core.from_json(body), indent=2) + b"\n"


@dataclass
class StoredSolution:
    """A job's documents, parsed only if the model has something to do with them."""

    model: AnyModel | None
    problem: bytes
    solution: bytes
    params: Mapping[str, Any]

    def default_for(self, format: str) -> str:
        """A folder is written as one, though no model or no annotation said so beforehand."""
        return FOLDER if format == "json" and holds_files(self.solution) else format

    def written_as(self, format: str) -> Written:
        writer = self.model.options.get("writers", {}).get(format) if self.model else None
        if writer is None and format != FOLDER:
            return indented_json(self.solution)
        with _failures(f"write {format}"):
            return as_bytes(writer(*self.typed) if writer else from_json(parse_json(self.solution)))

    def remarks(self) -> Sequence[str]:
        remarks = self.model.options.get("remarks") if self.model else None
        with _failures("explain its result"):
            return [printable(str(each)) for each in remarks(*self.typed)] if remarks else ()

    @cached_property
    def typed(self) -> tuple[Any, Any]:
        assert self.model
        problem = self.model.load_problem(self.problem, self.params)
        return problem, self.model.solutions.load(self.solution)


@contextmanager
def _failures(purpose: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        cause = error if isinstance(error, OvernightError) else f"{type(error).__name__}: {error}"
        raise WriterFailed(f"the model could not {purpose}: {cause}") from error
