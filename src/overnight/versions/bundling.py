"""Choosing the files to publish, and laying them out so that their imports work anywhere."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from overnight.core.errors import UsageError
from overnight.versions.bundles import Bundle, File, Manifest, check_size
from overnight.versions.imports import files_behind, import_roots
from overnight.versions.libraries import is_own
from overnight.versions.sources import Sources

if TYPE_CHECKING:
    from overnight.core.model import AnyModel


def bundle(
    family: Iterable[AnyModel],
    entry: tuple[str, str, str],
    sources: Sources,
    include: Sequence[Path],
) -> tuple[Bundle, dict[str, int]]:
    """With each file's size. `entry` is the model's module, attribute and file.

    `sources` must have given the family its versions, so that those are of these very bytes.
    """
    module, attribute, file = entry
    own = [file, *(model.file for model in family if model.file and is_own(model.file))]
    texts = {found: sources.read(found) for each in own for found in files_behind(each, sources)}
    files = dict(_included(include))
    files |= {_normal(found): File(text) for found, text in texts.items()}
    roots = [_normal(root) for root in (_root_of(Path(file), module), *import_roots(texts))]
    # A function may put a folder on the import path that workers do not have.
    for path in map(_normal, texts):
        if not any(map(path.is_relative_to, roots)):
            roots.append(next(up for up in path.parents if not (up / "__init__.py").is_file()))
    roots = [root for root in roots if any(path.is_relative_to(root) for path in files)]
    # The files keep their places beside each other, for paths that are made from `__file__`.
    top = os.path.commonpath([*roots, *(path.parent for path in files)])

    def name(path: str | Path) -> str:
        return _normal(path).relative_to(top).as_posix()

    digests = {name(path): digest for path, digest in sources.digests.items() if path in texts}
    manifest = Manifest(module, attribute, name(file), [*dict.fromkeys(map(name, roots))], digests)
    named = {name(path): files[path] for path in sorted(files)}
    return Bundle.of(manifest, named), {name: len(file.data) for name, file in named.items()}


def _normal(path: str | Path) -> Path:
    """Without `..`, but with its links, which imports do not follow either."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _root_of(file: Path, module: str) -> Path:
    depth = module.count(".") + (file.name == "__init__.py")
    # A test runner may give a module a name that its folders do not have.
    return file.parents[min(depth, len(file.parents) - 1)]


def _included(paths: Sequence[Path]) -> Iterator[tuple[Path, File]]:
    count = size = 0
    try:
        for path in paths:
            for file in _files_in(path):
                status = file.stat()
                check_size(count := count + 1, size := size + status.st_size)
                yield _normal(file), File(file.read_bytes(), bool(status.st_mode & 0o100))
    except OSError as error:
        raise UsageError(f"cannot include {error.filename}: {error.strerror}") from None


def _files_in(path: Path) -> Iterator[Path]:
    """A folder's hidden files are left out, since `.env` and `.git` hold secrets."""
    if path.is_dir():
        for inner in sorted(path.iterdir()):
            if not inner.name.startswith(".") and inner.name != "__pycache__":
                yield from _files_in(inner)
    elif path.is_file() or not path.exists():
        yield path
    else:
        raise UsageError(f"cannot include {path}: it is neither a file nor a folder")
