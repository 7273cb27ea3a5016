"""Values of a declared type as bytes, for reading what another process sent.

Unlike a pickle, the bytes name no class: the reader's own type decides what is built, and anything
that does not fit it is refused. They are JSON, followed by the value's `bytes` as they are.
"""

from __future__ import annotations

import dataclasses
import json
import typing
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")

_LENGTH_BYTES = 8
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_from_json = json.JSONDecoder().raw_decode
_SCALARS: dict[object, tuple[type, ...]] = {
    NoneType: (NoneType,),
    bool: (bool,),
    int: (int,),
    float: (float, int),
    str: (str,),
    Any: (object,),
}


class Malformed(ValueError):
    """The bytes are no value of the type."""


class Packer(Generic[T]):
    """For plain types, enums, dataclasses, named tuples, and unions and collections of those.

    `Any` stands for plain JSON. `concrete` gives the classes behind a protocol.
    """

    def __init__(self, hint: Any, concrete: Mapping[Any, Any] = {}) -> None:
        self._form = _form_of(hint, concrete)

    def pack(self, value: T) -> bytes:
        blobs: list[bytes] = []
        text = _to_json(self._form.dump(value, blobs)).encode()
        return b"".join([len(text).to_bytes(_LENGTH_BYTES), text, *blobs])

    def unpack(self, data: bytes | bytearray | memoryview) -> T:
        view = memoryview(data)
        end = _LENGTH_BYTES + int.from_bytes(view[:_LENGTH_BYTES])
        try:
            plain = _from_json(str(view[_LENGTH_BYTES:end], "ascii"))[0]
            value: T = self._form.load(plain, _Blobs(view, end))
        except (ValueError, TypeError, LookupError, RecursionError) as error:
            raise Malformed(f"{error!s:.200}") from None
        return value


class _Blobs:
    def __init__(self, view: memoryview, start: int) -> None:
        self._view, self._at = view, start

    def take(self, size: int) -> bytes:
        start, self._at = self._at, self._at + size
        if not start <= self._at <= len(self._view):
            raise ValueError("it is cut short")
        return bytes(self._view[start : self._at])


class _Form(NamedTuple):
    """How one type is written and read."""

    # By these, a union tells which of its members a value is.
    classes: tuple[type, ...]
    dump: Callable[[Any, list[bytes]], Any]
    load: Callable[[Any, _Blobs], Any]
    is_scalar: bool = False


def _form_of(hint: Any, concrete: Mapping[Any, Any]) -> _Form:
    def inner(each: Any) -> _Form:
        return _form_of(each, concrete)

    hint = NoneType if hint is None else concrete.get(hint, hint)
    kind, members = typing.get_origin(hint) or hint, typing.get_args(hint)
    if classes := _SCALARS.get(hint):
        return _Form(classes, _unchanged, lambda plain, _: _checked(plain, classes), True)
    if hint is bytes:
        return _Form((bytes, bytearray), _add_blob, lambda size, blobs: blobs.take(size))
    if kind in (UnionType, typing.Union):
        return _union([*map(inner, members)])
    if kind in (dict, Mapping) and members[0] is str:
        return _mapping(inner(members[1]))
    if kind in (list, Sequence) or (kind is tuple and members[-1] is ...):
        return _sequence(inner(members[0]), tuple if kind is tuple else list)
    if kind is tuple:
        return _record(tuple, [*map(inner, members)], list, lambda *values: values)
    if issubclass(kind, Enum | str):
        return _Form((kind,), _unchanged, lambda plain, _: kind(_checked(plain, str)))
    if dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"):
        names = getattr(kind, "_fields", None) or [each.name for each in dataclasses.fields(kind)]
        hints = typing.get_type_hints(kind)
        fields = [inner(hints[name]) for name in names]
        return _record(kind, fields, lambda value: [getattr(value, name) for name in names], kind)
    raise TypeError(f"{hint} cannot be packed")


def _unchanged(value: Any, blobs: list[bytes]) -> Any:
    return value


def _checked(plain: Any, classes: type | tuple[type, ...]) -> Any:
    if not isinstance(plain, classes):
        raise TypeError(f"a {type(plain).__name__} is out of place")
    return plain


def _add_blob(value: bytes, blobs: list[bytes]) -> int:
    blobs.append(value)
    return len(value)


def _union(members: Sequence[_Form]) -> _Form:
    def dump(value: Any, blobs: list[bytes]) -> Any:
        for place, member in enumerate(members):
            if isinstance(value, member.classes):
                return place, member.dump(value, blobs)
        raise TypeError(f"a {type(value).__name__} cannot be sent here")

    def load(plain: Any, blobs: _Blobs) -> Any:
        place, value = plain
        return members[place].load(value, blobs)

    return _Form(tuple(each for member in members for each in member.classes), dump, load)


def _mapping(item: _Form) -> _Form:
    return _Form(
        (Mapping,),
        # A copy, since another thread may be adding to it.
        lambda value, blobs: {key: item.dump(each, blobs) for key, each in dict(value).items()},
        lambda plain, blobs: {k: item.load(v, blobs) for k, v in _checked(plain, dict).items()},
    )


def _sequence(item: _Form, build: type) -> _Form:
    return _Form(
        (list, tuple),
        lambda value, blobs: [item.dump(each, blobs) for each in value],
        lambda plain, blobs: build(item.load(each, blobs) for each in _checked(plain, list)),
    )


def _record(
    kind: type,
    fields: Sequence[_Form],
    split: Callable[[Any], list[Any]],
    build: Callable[..., Any],
) -> _Form:
    # Every job sends several records, so a field that JSON holds as it is costs no call.
    scalars = [(at, field.classes) for at, field in enumerate(fields) if field.is_scalar]
    others = [(at, field) for at, field in enumerate(fields) if not field.is_scalar]

    def dump(value: Any, blobs: list[bytes]) -> Any:
        values = split(value)
        for at, field in others:
            values[at] = field.dump(values[at], blobs)
        return values

    def load(values: Any, blobs: _Blobs) -> Any:
        if type(values) is not list or len(values) != len(fields):
            raise TypeError(f"this is no {kind.__name__}")
        for at, classes in scalars:
            if not isinstance(values[at], classes):
                raise TypeError(f"this is no {kind.__name__}")
        for at, field in others:
            values[at] = field.load(values[at], blobs)
        return build(*values)

    return _Form((kind,), dump, load)
