"""Finds params that a model's code never looks up, if it declares none to check them against.

Reading the code tells at submission what running it would tell only in the morning. Where the code
does anything with its params that is not followed here, there is no warning.
"""

from __future__ import annotations

import ast
import inspect
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING

from overnight import catalog
from overnight.core.model import AnyModel
from overnight.versions import Sources
from overnight.versions.imports import files_behind
from overnight.versions.libraries import is_own

if TYPE_CHECKING:
    from overnight.worker.protocol import Code


def unread_params(model: AnyModel, code: Code, given: Collection[str]) -> Iterator[str]:
    """A warning for each."""
    family = catalog.with_parts(model).values()
    declared = {
        key for m in family if "params" in m.options for key in m.options["params"].model_fields
    }
    keys = [key for key in given if key not in declared]
    members = [member for member in family if "params" not in member.options]
    files = {member.file for member in members}
    if not keys or not all(file is None or is_own(file) for file in files):
        return
    found = {name: text for f in files if f for name, text in files_behind(f, Sources()).items()}
    texts: list[str | bytes] = []
    if capture := code.location.capture:
        found, texts = found | code.sources.texts, [*capture.cells]
    try:
        trees = [ast.parse(text) for text in [*texts, *found.values()]]
        hooks = [
            h for m in members for h in (m.options.get("configure"), m.options.get("start_from"))
        ]
        holders = {
            n for hook in hooks if hook for n in list(inspect.signature(hook).parameters)[1:]
        }
    except (SyntaxError, ValueError, RecursionError):
        return
    if all(texts) and trees and (read := _Lookups(trees, holders).keys) is not None:
        for key in (key for key in keys if key not in read):
            near = get_close_matches(key[:100], read, n=1)
            advice = f": did you mean '{near[0]}'?" if near else "."
            yield f"{model.name} may ignore the param '{key}', which its code never reads{advice}"


class _Lookups:
    """`holders` are names of variables that may hold the params. Scopes are not told apart."""

    def __init__(self, trees: list[ast.Module], holders: set[str]) -> None:
        nodes = [node for tree in trees for node in ast.walk(tree)]
        self._parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        # None if the code may read any.
        self.keys: set[str] | None = None
        # A command hands them all to its program.
        if any(isinstance(n, ast.Constant) and "{params}" in str(n.value) for n in nodes):
            return
        self._found: set[str] = set()
        self._waiting: list[ast.AST] = []
        self._uses: dict[str, list[ast.AST]] = {}
        for node in nodes:
            match node:
                case ast.Attribute(attr="params", ctx=ast.Load()):
                    self._waiting.append(node)
                case ast.Name(name, ast.Load()):
                    self._uses.setdefault(name, []).append(node)
        for name in holders:
            self._hold(name)
        while self._waiting:
            if not self._follow(self._waiting.pop()):
                return
        self.keys = self._found

    def _hold(self, name: str) -> None:
        self._waiting += self._uses.pop(name, ())

    def _follow(self, node: ast.AST) -> bool:
        """Whether it is known what becomes of the params in this expression."""
        parent = self._parents[node]
        match parent, self._parents.get(parent):
            case (
                (ast.Subscript(slice=ast.Constant(str(key))), _)
                | (ast.Attribute(attr="get" | "pop"), ast.Call(args=[ast.Constant(str(key)), *_]))
                | (ast.Compare(ast.Constant(str(key)), [ast.In() | ast.NotIn()]), _)
            ):
                self._found.add(key)
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)), _:
                self._hold(name)
            case ast.BinOp(op=ast.BitOr()) | ast.Call(ast.Name("dict")), _:
                self._waiting.append(parent)
            # As in `{**defaults, **run.params}`.
            case ast.Dict(keys, values), _ if any(
                v is node and not k for k, v in zip(keys, values, strict=True)
            ):
                self._waiting.append(parent)
            case ast.Call(ast.Name("print")) | ast.FormattedValue(), _:
                pass
            case _:
                return False
        return True
