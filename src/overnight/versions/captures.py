"""A model that is in no file, as in a notebook: taken from this process for its own workers.

A capture is a pickle of the model and of the notebook's functions, classes and values that it
uses. It goes down pipes to a local worker's slots, and is never stored or sent anywhere else.
"""

from __future__ import annotations

import dataclasses
import dis
import functools
import hashlib
import io
import linecache
import marshal
import pickle
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

from overnight.core.errors import UsageError
from overnight.core.units import show_size

if TYPE_CHECKING:
    from overnight.core.model import AnyModel

MAX_BYTES = 256 * 2**20
_MAIN = "__main__"
_CACHED = type(functools.cache(len))
_PLAIN = frozenset({str, bytes, int, float, bool, type(None), list, tuple, dict})
# What Python and pydantic derive from a class's definition. Some of it differs on every run.
_DERIVED = re.compile(
    r"__pydantic_(?!fields__)|_abc_|__(signature|slotnames|dict|weakref|doc|firstlineno)__"
)


@dataclass(frozen=True)
class Capture:
    body: bytes = field(repr=False)
    # The same for the same code and values, after a restart too. That of the pickle is not.
    digest: str
    # What it imports, or may. The user's own files among them count in its version.
    modules: Sequence[str]
    import_path: Sequence[str]
    # The text of those that its functions are in.
    cells: Sequence[str] = field(repr=False)

    @classmethod
    def of(cls, model: AnyModel) -> Capture:
        uses = _Uses(model)
        lines = {file: linecache.getlines(file) for file in uses.cells}
        _pickler(body := io.BytesIO()).dump((model, uses.values, lines))
        digest, cells = uses.digest.hexdigest(), ["".join(each) for each in lines.values()]
        return cls(body.getvalue(), digest, sorted(uses.modules), [*sys.path], cells)

    def load(self) -> AnyModel:
        """In a slot. The notebook's names become its `__main__`, where annotations find them."""
        sys.path[:] = dict.fromkeys([*self.import_path, *sys.path])
        sys.modules[_MAIN] = main = ModuleType(_MAIN)
        sent: tuple[AnyModel, dict[str, object], dict[str, list[str]]] = pickle.loads(self.body)
        model, values, lines = sent
        vars(main).update(values)
        # So that a traceback quotes the cells. With no time, an entry is never renewed.
        linecache.cache.update({file: (0, None, text, file) for file, text in lines.items()})
        return model


class _Uses:
    """Follows everything that a model refers to, and digests it without its cells' numbers."""

    def __init__(self, model: AnyModel) -> None:
        self.digest = hashlib.sha256()
        self.values: dict[str, object] = {}
        self.modules: set[str] = set()
        self.cells: set[str] = set()
        self._size = 0
        # By id. Each object is kept, so that no other gets its id.
        self._numbers: dict[int, tuple[int, object]] = {}
        self._pending = deque[tuple[str, object]]([("one of its options", model)])
        pickler = _pickler(SimpleNamespace(write=self._add), self._stand_in)
        while self._pending:
            self._what, value = self._pending.popleft()
            try:
                pickler.dump(value)
            except Exception as error:
                raise UsageError(
                    f"model {model.name} uses {self._what}, which cannot be sent to its workers "
                    f"({error}). Make it inside the model, or pass it as the problem"
                ) from None

    def _add(self, data: bytes) -> None:
        self._size += memoryview(data).nbytes
        if self._size > MAX_BYTES:
            raise ValueError(f"a model's values may have {show_size(MAX_BYTES)} in all")
        self.digest.update(data)

    def _stand_in(self, value: Any) -> object:
        """What is digested in place of a value, or None for its own pickle."""
        if type(value) in _PLAIN:
            return None
        if type(value) in (set, frozenset):
            # Their order changes with each start of Python.
            return [type(value).__name__, *sorted(value, key=repr)]
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return ["module", value.__name__]
        if isinstance(value, CodeType):
            self.cells.add(value.co_filename)
            names = value.co_names, value.co_varnames, value.co_freevars
            shape = value.co_argcount, value.co_kwonlyargcount, value.co_flags
            return [value.co_code, value.co_exceptiontable, value.co_consts, names, shape]
        if place := _place_in_file(value):
            self.modules.add(place[0])
            return list(place)
        if isinstance(value, type | FunctionType) or _is_wrapper(value):
            if not _is_local(value):
                self.modules.add(str(value.__module__))
                return None
            # Definitions refer to each other in circles, so each is described once, in its turn.
            if id(value) not in self._numbers:
                self._numbers[id(value)] = len(self._numbers), value
                self._pending.append((f"'{value.__qualname__}'", self._definition(value)))
            return self._numbers[id(value)][0]
        return None

    def _definition(self, value: Any) -> object:
        main, name = _main_names(), value.__name__
        if main.get(name) is value:
            self.values[name] = value
        annotations = getattr(value, "__annotations__", {})
        for word in re.findall(r"\w+", " ".join(map(str, annotations.values()))):
            if _may_be_a_type(main.get(word)):
                self._use(word, main)
        if isinstance(value, type):
            members = {key: each for key, each in vars(value).items() if not _DERIVED.match(key)}
            return value.__qualname__, value.__bases__, members
        if not isinstance(value, FunctionType):
            return type(value), value.__wrapped__
        self._use_globals(value)
        defaults = value.__defaults__, value.__kwdefaults__
        return (
            value.__qualname__,
            value.__code__,
            defaults,
            annotations,
            value.__closure__,
            vars(value),
        )

    def _use_globals(self, function: FunctionType) -> None:
        module = None
        for step in _instructions(function.__code__):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                self._use(step.argval, function.__globals__)
                found = function.__globals__[step.argval]
                module = found.__name__ if isinstance(found, ModuleType) else None
            elif step.opname == "IMPORT_NAME":
                self.modules.add(module := step.argval)
            elif module and step.opname == "IMPORT_FROM":
                self.modules.add(f"{module}.{step.argval}")
            elif module and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                self.modules.add(module := f"{module}.{step.argval}")
            elif not step.opname.startswith("STORE_"):
                module = None

    def _use(self, name: str, names: dict[str, Any]) -> None:
        if names is _main_names():
            if name in self.values:
                return
            self.values[name] = names[name]
        self._pending.append((f"'{name}'", (name, names[name])))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _may_be_a_type(value: object) -> bool:
    return isinstance(value, type | ModuleType) or (
        value is not None and type(value).__module__ in ("typing", "types")
    )


def _is_wrapper(value: object) -> bool:
    """As `functools.cache` and `numba.njit` make of a function."""
    return (
        callable(value) and {"__wrapped__", "__qualname__"} <= getattr(value, "__dict__", {}).keys()
    )


def _is_local(definition: Any) -> bool:
    return bool(definition.__module__ == _MAIN or "<" in definition.__qualname__)


def _place_in_file(value: object) -> tuple[str, str] | None:
    """The module and the name of a model that a slot can import."""
    from overnight.core.model import Model

    if isinstance(value, Model) and value.file:
        for name, module in list(sys.modules.items()):
            if (names := getattr(module, "__dict__", {})).get("__file__") == value.file:
                return next(((name, key) for key in names if names[key] is value), None)
    return None


def _pickler(file: Any, stand_in: Callable[[object], object] | None = None) -> Any:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        if stand_in:
            persistent_id = staticmethod(stand_in)

        def reducer_override(self, value: Any) -> Any:
            if place := _place_in_file(value):
                return _imported, place
            # cloudpickle would drop its cell's name, by which a traceback finds its lines.
            if isinstance(value, CodeType):
                return marshal.loads, (marshal.dumps(value),)
            # pydantic tells a field with no default by this very object.
            if value is dataclasses.MISSING:
                return _imported, ("dataclasses", "MISSING")
            # Its own way is by name, which would find nothing in a slot.
            if type(value) is _CACHED and _is_local(value):
                return _cached, (value.__wrapped__, value.cache_parameters())
            return super().reducer_override(value)

    pickler = Pickler(file)
    pickler.globals_ref[id(_main_names())] = _MainNames()
    return pickler


class _MainNames:
    """Stands for the globals of the notebook's functions."""

    def __reduce__(self) -> Any:
        return _main_names, ()


def _main_names() -> dict[str, Any]:
    return vars(sys.modules[_MAIN])


def _imported(module: str, name: str) -> object:
    return getattr(import_module(module), name)


def _cached(function: Callable[..., object], parameters: dict[str, Any]) -> object:
    return functools.lru_cache(**parameters)(function)
