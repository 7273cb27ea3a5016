"""A solution or a problem in the format that the user wants."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pydantic_core

from overnight.core.errors import OvernightError, UsageError, suggest
from overnight.core.model import AnyModel, Written


class WriterFailed(OvernightError):
    """A model's own writer raised. The solution is still in the ledger."""


def output_formats(model: AnyModel | None, input_format: str | None = None) -> list[str]:
    """What a model writes: for a problem that came in `input_format`, or else for any."""
    options = model.options if model else {}
    formats = dict.fromkeys([*options.get("writers", {}), "json"])
    if input_format is None:
        return list(formats)
    own = _answer_to(model, input_format)
    return [f for f in formats if f == own or f not in options.get("write_back_only", ())]


def output_format(model: AnyModel | None, input_format: str | None, wanted: str | None) -> str:
    """The format asked for, or else the input's own where that can be written."""
    formats = output_formats(model, input_format)
    if wanted is None:
        return own if (own := _answer_to(model, input_format or "")) in formats else "json"
    if (wanted := _spelt(wanted)) in formats:
        return wanted
    if model is None:
        raise UsageError(f"only the job's model can write {wanted}: name it with --model")
    if wanted in output_formats(model):
        raise UsageError(
            f"model {model.name} writes {wanted} only for a problem that came in that format: "
            f"choose from {', '.join(sorted(formats))}"
        )
    raise UsageError(f"model {model.name} does not write '{wanted}': {suggest(wanted, formats)}")


def demo_format(model: AnyModel, wanted: str) -> str:
    formats = {"json", *model.options.get("problem_writers", {})}
    if (wanted := _spelt(wanted)) in formats:
        return wanted
    raise UsageError(f"{model.name} has no '{wanted}' demo: {suggest(wanted, formats)}")


def problem_written_as(model: AnyModel, problem: bytes, format: str) -> str | bytes:
    writer = model.options.get("problem_writers", {}).get(format)
    return writer(model.load_problem(problem, {})) if writer else indented_json(problem)


def _answer_to(model: AnyModel | None, input_format: str) -> str:
    answers = model.options.get("answers_in", {}) if model else {}
    return answers.get(input_format, input_format)


def _spelt(format: str) -> str:
    return format.lower().removeprefix(".")


def indented_json(body: bytes) -> bytes:
    return pydantic_core.to_json(pydantic_core.from_json(body), indent=2) + b"\n"


@dataclass
class Answer:
    """A job's documents, parsed only if the model has something to do with them."""

    model: AnyModel | None
    problem: bytes
    solution: bytes
    params: Mapping[str, Any]

    def written_as(self, format: str) -> Written:
        writer = self.model.options.get("writers", {}).get(format) if self.model else None
        if writer is None:
            return indented_json(self.solution)
        with _failures(f"write {format}"):
            written = writer(*self.typed)
            for file in written.values() if isinstance(written, Mapping) else [written]:
                if not isinstance(file, str | bytes):
                    raise TypeError(f"a file must be text or bytes, not {type(file).__name__}")
            return written

    def remarks(self) -> Sequence[str]:
        remarks = self.model.options.get("remarks") if self.model else None
        with _failures("explain its result"):
            return [*map(str, remarks(*self.typed))] if remarks else ()

    @cached_property
    def typed(self) -> tuple[Any, Any]:
        assert self.model
        problem = self.model.load_problem(self.problem, self.params)
        return problem, self.model.solutions.load(self.solution)


@contextmanager
def _failures(purpose: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, OvernightError) else f"{type(error).__name__}: {error}"
        raise WriterFailed(f"the model could not {purpose}: {cause}") from error
