"""The user's source files as they were when first read, and importing from exactly those.

So what runs is what was digested, though a file is edited before a function imports it. Python's
own cache of bytecode would also miss an edit that keeps the size, within the same second.
"""

from __future__ import annotations

import linecache
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from overnight.versions.libraries import is_own

ANY_MODULE = "*.py"
# A file's identity and times, a folder's module names, or None for a missing file.
Stamp = Sequence[int | str] | None


@dataclass
class Sources:
    texts: dict[str, bytes] = field(default_factory=dict, repr=False)
    stamps: dict[str, Stamp] = field(default_factory=dict, repr=False)
    # By a model's file. A process that is given these sources must not look at the disk again.
    digests: dict[str, str] = field(default_factory=dict)
    # Once the model is loaded, any further file is only watched: a job may write it more than once.
    is_sealed: bool = False

    def has(self, file: str) -> bool:
        return file in self.texts

    def read(self, file: str) -> bytes:
        if (text := self.texts.get(file)) is None:
            self.watch(file)
            text = Path(file).read_bytes()
            if not self.is_sealed:
                self.texts[file] = text
        return text

    def watch(self, path: str) -> None:
        """A file, which need not exist, or the names of a folder's modules as `folder/*.py`."""
        if path not in self.stamps:
            self.stamps[path] = _stamp(path)

    def are_current(self) -> bool:
        """Whether nothing has changed on disk. It takes a microsecond or two for each file."""
        return all(_stamp(path) == stamp for path, stamp in self.stamps.items())

    def with_those_of(self, other: Sources) -> Sources:
        return Sources(
            other.texts | self.texts, other.stamps | self.stamps, other.digests | self.digests
        )

    def __reduce__(self) -> tuple[object, ...]:
        """A copy is for another process, which has its own model to load."""
        return Sources, (self.texts.copy(), self.stamps.copy(), self.digests.copy())


def _stamp(path: str) -> Stamp:
    if path.endswith(ANY_MODULE):
        return sorted(file.name for file in Path(path).parent.glob(ANY_MODULE))
    try:
        status = os.stat(path)  # noqa: PTH116  Every claim comes by here, and `Path` is slower.
    except OSError:
        return None
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


class Loader(SourceFileLoader):
    def __init__(self, name: str, file: str, sources: Sources) -> None:
        super().__init__(name, file)
        self._sources = sources

    def get_code(self, fullname: str) -> CodeType:
        text = self._sources.read(self.path)
        code = compile(text, self.path, "exec", dont_inherit=True)
        # A traceback quotes the lines that ran. With no time, the entry is never renewed.
        lines = [f"{line}\n" for line in decode_source(text).split("\n")]
        linecache.cache[self.path] = len(text), None, lines, self.path
        return code


class _Finder:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        # Another finder that asks all the others would ask this one again.
        self._sought: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in self._sought:
            return None
        self._sought.add(name)
        try:
            others = [f for f in sys.meta_path if hasattr(f, "find_spec") and f is not self]
            spec = next(filter(None, (f.find_spec(name, path, target) for f in others)), None)
        finally:
            self._sought.discard(name)
        if spec is None or spec.origin is None:
            spec = self._removed(name, path) or spec
        if spec and spec.has_location and spec.origin and is_own(spec.origin):
            self.sources.watch(spec.origin)
            if type(spec.loader) in (SourceFileLoader, Loader):
                spec.loader = Loader(name, spec.origin, self.sources)
        return spec

    def _removed(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        """A module that was read, and has since been deleted or renamed."""
        step = name.rpartition(".")[2]
        for folder in sys.path if path is None else path:
            stem = str(Path(folder, step).absolute())
            for file in (f"{stem}/__init__.py", f"{stem}.py"):
                if self.sources.has(file):
                    return spec_from_file_location(name, file, loader=SourceFileLoader(name, file))
        return None


@contextmanager
def pinned(sources: Sources | None = None) -> Iterator[Sources]:
    """In this block, the user's own modules are imported through `sources`.

    Without any, those of an enclosing block stand, or else new ones.
    """
    outer = (finder.sources for finder in sys.meta_path if isinstance(finder, _Finder))
    finder = _Finder(sources or next(outer, Sources()))
    sys.meta_path.insert(0, finder)
    try:
        yield finder.sources
    finally:
        sys.meta_path.remove(finder)
