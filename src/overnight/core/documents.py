"""Problems and solutions as JSON, typed by a model's annotations."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Generic, TypeVar

import pydantic
import pydantic_core

from overnight.core.errors import BadInput, Fault
from overnight.core.source import refuse_oversized

T = TypeVar("T")

MAX_DEPTH = 200  # pydantic's parser stops here.
_SYNTAX_ERROR = re.compile(r"(.*) at (line \d+ column \d+)", re.DOTALL)


class Codec(Generic[T]):
    def __init__(self, annotation: Any) -> None:
        self._adapter: pydantic.TypeAdapter[T] = pydantic.TypeAdapter(annotation)
        nodes = [node for _, node in _walk(self._adapter.core_schema, ()) if isinstance(node, dict)]
        if any(node.get("keys_schema", {}).get("type") == "tuple" for node in nodes):
            raise TypeError("the keys of a JSON object cannot be tuples")
        self._skips_fields = any(node.get("init") is False for node in nodes)

    def dump(self, value: object) -> bytes:
        if isinstance(value, Iterator):
            value = list(value)
        try:
            data = self._adapter.dump_json(
                value,  # type: ignore[arg-type]
                by_alias=True,
                round_trip=True,
                warnings=False,
                fallback=_from_numpy,
            )
        except pydantic_core.PydanticSerializationError as error:
            raise BadInput(f"cannot be written as JSON: {error}") from None
        # pydantic writes NaN and infinity as null, which would pass for a missing value.
        suspect = b"null" in data or _may_hold_constant(data)
        for path, number in _walk(value, ()) if suspect else ():
            if isinstance(number, float) and not math.isfinite(number):
                raise BadInput(f"JSON cannot hold the number {number}", place=_place(path))
        refuse_oversized(len(data))
        if self._skips_fields and (skipped := _skipped_fields(value)):
            read_back = _skipped_fields(self.load(data))
            for place in (place for place in skipped if skipped[place] != read_back.get(place)):
                raise BadInput("a field with init=False would be lost in JSON", place=place)
        return data

    def load(self, data: bytes) -> T:
        if _may_hold_constant(data):
            parse_json(data)
        try:
            return self._adapter.validate_json(data)
        except pydantic.ValidationError as error:
            raise bad_input(error) from None


def parse_json(data: bytes | str) -> Any:
    try:
        return pydantic_core.from_json(data, allow_inf_nan=False)
    except ValueError as error:
        raise BadInput(faults=[_syntax_fault(str(error))]) from None


def bad_input(error: pydantic.ValidationError) -> BadInput:
    """A validation error as faults, each at a place such as `lessons[3].teacher`."""
    faults = []
    for detail in error.errors(include_url=False):
        place, context = _place(detail["loc"]), detail.get("ctx", {})
        if detail["type"] == "json_invalid":
            faults.append(_syntax_fault(context["error"]))
        elif isinstance(raised := context.get("error"), BadInput):
            faults += [
                dataclasses.replace(fault, place=".".join(filter(None, (place, fault.place))))
                for fault in raised.faults
            ]
        elif isinstance(raised, Exception):
            faults.append(Fault(str(raised), place))
        elif detail["type"] == "missing":
            faults.append(Fault("this field is missing", place))
        else:
            cause = detail["msg"].removeprefix("Input ")
            faults.append(Fault(f"{cause}, not {_quote(detail['input'])}", place))
    return BadInput(faults=faults)


def _quote(value: object) -> str:
    if isinstance(value, Mapping | list):
        return "an object" if isinstance(value, Mapping) else "a list"
    return "null" if value is None else f"{value!r:.60}"


def _syntax_fault(message: str) -> Fault:
    match = _SYNTAX_ERROR.fullmatch(message)
    cause, place = match.groups() if match else (message, "")
    if "recursion limit" in cause:
        return Fault(f"nested more than {MAX_DEPTH} levels deep", place)
    return Fault(f"not JSON: {cause.replace('EOF', 'the file ends')}", place)


def _place(path: Iterable[object]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def _may_hold_constant(data: bytes) -> bool:
    return b"NaN" in data or b"Infinity" in data


def _from_numpy(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"JSON has no form for {type(value).__name__}")


def _skipped_fields(document: object) -> dict[str, bytes]:
    """Fields that reading leaves to `__post_init__`, which may or may not restore them."""
    return {
        _place((*path, field.name)): pydantic_core.to_json(
            getattr(node, field.name, None), fallback=_from_numpy
        )
        for path, node in _walk(document, ())
        if dataclasses.is_dataclass(node)
        for field in dataclasses.fields(node)
        if not field.init
    }


def _walk(value: Any, path: tuple[object, ...]) -> Iterator[tuple[tuple[object, ...], Any]]:
    """A value and all that is in it, but for text, whole numbers and None."""
    yield path, value
    children: Iterable[tuple[object, Any]] = ()
    if isinstance(value, float | type):
        return
    if isinstance(value, Mapping):
        children = value.items()
    elif isinstance(value, list | tuple | set | frozenset):
        children = enumerate(value)
    elif isinstance(value, pydantic.BaseModel):
        children = value
    elif dataclasses.is_dataclass(value):
        children = ((f.name, getattr(value, f.name, None)) for f in dataclasses.fields(value))
    elif hasattr(value, "tolist"):
        yield from _walk(value.tolist(), path)
    for step, child in children:
        if child is not None and not isinstance(child, str | int):
            yield from _walk(child, (*path, step))
